/* Demosaicing on a card: a thread has a group of pixels and their surroundings in registers. */
#pragma once

#include "checks.h"

#include "../demosaic.h"

/* Columns x - 2 to x + 9, balanced. */
PYRA_INLINE void pyra_read_mosaic(const pyra_develop *how, pyra_packing packing, int x, int y,
                                  float even_gain, float odd_gain, float row[PYRA_MOSAIC_SPAN])
{
    const uint8_t *from = (const uint8_t *)pyra_words_at(how->from, how->from_row_bytes,
                                                         pyra_mosaic_edge(y, how->height), 0);
    __attribute__((aligned(16))) pyra_word words[PYRA_DEVELOP_WIDTH / 2];
    pyra_load_group(words, from + (ptrdiff_t)pyra_packed_bytes(packing, 1) * x,
                    pyra_packed_bytes(packing, PYRA_DEVELOP_WIDTH), 0);
    PYRA_UNROLLED
    for (int i = 0; i < PYRA_MOSAIC_SPAN; i++) {
        const int column = pyra_mosaic_edge(x + i - 2, how->width);
        if (i >= 2 && i < PYRA_DEVELOP_WIDTH + 2)
            row[i] = pyra_unpack(packing, words, (uint32_t)i - 2);
        else
            row[i] = pyra_mosaic_sample(packing, from, column);
        row[i] = pyra_balance(how, row[i], i % 2 ? odd_gain : even_gain);
    }
}

/* For a group that the picture ends in, after `inside` columns. A test for equality would become an
 * index, and take the row out of a GPU's registers. */
PYRA_INLINE void pyra_reflect_mosaic(float row[PYRA_MOSAIC_SPAN], int inside)
{
    PYRA_UNROLLED
    for (int i = 3; i < PYRA_DEVELOP_WIDTH + 2; i++)
        row[i] = i < inside + 2 ? row[i] : i > 3 && (i + inside) % 2 ? row[i - 4] : row[i - 2];
}

/* The packings and `red_x` are those of `how`, as constants. */
PYRA_INLINE void pyra_demosaic_as(const pyra_develop *how, pyra_packing from, pyra_packing to,
                                  int red_x, int x, int top)
{
    float rows[PYRA_DEMOSAIC_ROWS + 4][PYRA_MOSAIC_SPAN];
    PYRA_UNROLLED
    for (int j = 0; j < PYRA_DEMOSAIC_ROWS + 4; j++)
        pyra_read_mosaic(how, from, x, top + j - 2, how->gains[j % 2 + red_x],
                         how->gains[j % 2 + !red_x], rows[j]);
    if (how->width - x < PYRA_DEVELOP_WIDTH) {
        PYRA_UNROLLED
        for (int j = 0; j < PYRA_DEMOSAIC_ROWS + 4; j++)
            pyra_reflect_mosaic(rows[j], how->width - x);
    }
    PYRA_UNROLLED
    for (int j = 0; j < PYRA_DEMOSAIC_ROWS; j++) {
        float rgb[3 * PYRA_DEVELOP_WIDTH];
        PYRA_UNROLLED
        for (int i = 0; i < PYRA_DEVELOP_WIDTH; i++)
            pyra_demosaic_pixel(rows + j, i + 2, j % 2 == 0, i % 2 == red_x, &rgb[3 * (size_t)i]);
        if (top + j >= 0 && top + j < how->height)
            pyra_store_codes(
                pyra_words_at(how->to, how->to_row_bytes, top + j, pyra_packed_bytes(to, 3) * x),
                rgb, 3 * PYRA_DEVELOP_WIDTH, to, how->white);
    }
}

PYRA_INLINE void pyra_demosaic_with(const pyra_develop *how, int red_x, int x, int top)
{
    if (how->to_packing == PYRA_PACKING_BYTES)
        pyra_demosaic_as(how, PYRA_PACKING_BYTES, PYRA_PACKING_BYTES, red_x, x, top);
    else if (how->from_packing == PYRA_PACKING_BYTES)
        pyra_demosaic_as(how, PYRA_PACKING_BYTES, PYRA_PACKING_WORDS, red_x, x, top);
    else
        pyra_demosaic_as(how, PYRA_PACKING_WORDS, PYRA_PACKING_WORDS, red_x, x, top);
}

PYRA_INLINE void pyra_demosaic_group(const pyra_develop *how, int x, int group_down)
{
    const int top = group_down * PYRA_DEMOSAIC_ROWS - how->red_y;
    if (how->red_x)
        pyra_demosaic_with(how, 1, x, top);
    else
        pyra_demosaic_with(how, 0, x, top);
}
