/* Developing on the CPU. Each function has its own copy of `how`, which no store can alias. */
#include "rows.h"
#include "value.h"

#include "../demosaic.h"

#define COLUMNS (PYRA_MOSAIC_SPAN - 4)
#define TILE_ROWS 16

static void correct(pyra_develop how, int begin, int end)
{
    for (int y = begin; y < end; y++)
        for (int x = 0; x < how.width; x += PYRA_DEVELOP_WIDTH)
            pyra_correct_group(&how, x, y);
}

/* `count` columns from x, and two on each side. */
PYRA_INLINE void read_mosaic(const pyra_develop *how, pyra_packing packing, int x, int count, int y,
                             float *restrict row)
{
    const uint8_t *from = (const uint8_t *)pyra_words_at(how->from, how->from_row_bytes,
                                                         pyra_mosaic_edge(y, how->height), 0);
    const int color = (y + 2 + how->red_y) % 2;
    const float gains[2] = {how->gains[color + how->red_x], how->gains[color + !how->red_x]};
    for (int i = 0; i < count; i += 2) {
        row[i + 2] = pyra_balance(how, pyra_mosaic_sample(packing, from, x + i), gains[0]);
        row[i + 3] = pyra_balance(how, pyra_mosaic_sample(packing, from, x + i + 1), gains[1]);
    }
    const int halo[] = {0, 1, count + 2, count + 3};
    for (int h = 0; h < 4; h++) {
        const int column = pyra_mosaic_edge(x + halo[h] - 2, how->width);
        row[halo[h]] =
            pyra_balance(how, pyra_mosaic_sample(packing, from, column), gains[halo[h] % 2]);
    }
}

PYRA_INLINE void filter_row(float (*rows)[PYRA_MOSAIC_SPAN], int count, int is_red_row, int red_x,
                            float (*restrict planes)[COLUMNS])
{
    for (int i = 0; i < count; i += 2) {
        float even[3], odd[3];
        pyra_demosaic_pixel(rows, i + 2, is_red_row, !red_x, even);
        pyra_demosaic_pixel(rows, i + 3, is_red_row, red_x, odd);
        for (int c = 0; c < 3; c++) {
            planes[c][i] = even[c];
            planes[c][i + 1] = odd[c];
        }
    }
}

static void write_row(const pyra_develop *how, float (*planes)[COLUMNS], int x, int count, int y)
{
    void *to =
        pyra_words_at(how->to, how->to_row_bytes, y, pyra_packed_bytes(how->to_packing, 3 * x));
    const float white = how->white;
    if (how->to_packing == PYRA_PACKING_BYTES) {
        for (int i = 0; i < count; i++)
            for (int c = 0; c < 3; c++)
                ((uint8_t *restrict)to)[3 * i + c] = (uint8_t)pyra_code_of(planes[c][i], white);
    } else {
        for (int i = 0; i < count; i++)
            for (int c = 0; c < 3; c++)
                ((uint16_t *restrict)to)[3 * i + c] = (uint16_t)pyra_code_of(planes[c][i], white);
    }
}

static void demosaic_tile(const pyra_develop *how, int x, int count, int top, int end)
{
    float rows[TILE_ROWS + 4][PYRA_MOSAIC_SPAN] = {{0}}, planes[3][COLUMNS] = {{0}};
    for (int y = top - 2; y < end + 2; y++) {
        if (how->from_packing == PYRA_PACKING_BYTES)
            read_mosaic(how, PYRA_PACKING_BYTES, x, count, y, rows[y - top + 2]);
        else
            read_mosaic(how, PYRA_PACKING_WORDS, x, count, y, rows[y - top + 2]);
    }
    for (int y = top; y < end; y++) {
        const int is_red_row = y % 2 == how->red_y;
        if (is_red_row && how->red_x)
            filter_row(rows + (y - top), count, 1, 1, planes);
        else if (is_red_row)
            filter_row(rows + (y - top), count, 1, 0, planes);
        else if (how->red_x)
            filter_row(rows + (y - top), count, 0, 1, planes);
        else
            filter_row(rows + (y - top), count, 0, 0, planes);
        write_row(how, planes, x, count, y);
    }
}

static void demosaic(pyra_develop how, int begin, int end)
{
    for (int top = begin; top < end; top += TILE_ROWS)
        for (int x = 0; x < how.width; x += COLUMNS)
            demosaic_tile(&how, x, pyra_index_within(how.width - x, 0, COLUMNS), top,
                          pyra_index_within(top + TILE_ROWS, 0, end));
}

const pyra_develop_rows PYRA_FOR_TIER(pyra_develop) = {correct, demosaic};
