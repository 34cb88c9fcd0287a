#include "calibration.h"

#include "failure.h"
#include "format.h"
#include "image_check.h"
#include "sizes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One row of the frames at a time. */
typedef struct folding {
    const calibration_shape *shape;
    calibration_frames frames;
    uint8_t *table;
    float *dark, *response; /* which is 0 for a defect */
    float *marks;
    pyra_word *aligned;
    double sums[3], counts[3]; /* of the good responses of each colour */
} folding;

calibration_shape calibration_shape_for(const image_layout *input, pyra_bayer bayer, float black)
{
    const pyra_table_form form =
        input->bits <= PYRA_NARROW_SAMPLE_BITS ? PYRA_TABLE_NARROW : PYRA_TABLE_WIDE;
    const size_t entries = round_up((size_t)input->width, PYRA_ROW_ALIGN_PIXELS);
    return (calibration_shape){input->width,
                               input->height,
                               bayer,
                               black,
                               layout_pixel_map(input).max_value,
                               form,
                               (uint32_t)(entries * form * sizeof(pyra_word))};
}

static pyra_status check_frame(const calibration_shape *shape, const pyra_image *image,
                               const char *role, pyra_error *error)
{
    if (!image)
        return PYRA_OK;
    RETURN_IF_FAILED(image_check(image, role, error));
    if (image->width != shape->width || image->height != shape->height)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "the %s image is %dx%d, and the frames are %dx%d",
                    role, image->width, image->height, shape->width, shape->height);
    if (!format_has_one_channel(image->format))
        return FAIL(error, PYRA_ERROR_ARGUMENT, "the %s image is %s, and must be grey or a mosaic",
                    role, pyra_format_describe(image->format)->name);
    return PYRA_OK;
}

static void read_samples(const folding *self, const pyra_image *image, int y, float absent,
                         float *samples)
{
    const uint32_t width = (uint32_t)self->shape->width;
    if (!image) {
        for (uint32_t x = 0; x < width; x++)
            samples[x] = absent;
        return;
    }
    const pyra_packing packing = format_packing(image->format);
    memcpy(self->aligned, (const uint8_t *)image->data[0] + y * image->stride_bytes[0],
           pyra_plane_row_bytes(image->format, 0, image->width));
    for (uint32_t x = 0; x < width; x++)
        samples[x] = pyra_unpack(packing, self->aligned, x);
}

static void read_row(const folding *self, int y)
{
    read_samples(self, self->frames.dark, y, self->shape->black, self->dark);
    read_samples(self, self->frames.flat, y, 0, self->response);
    read_samples(self, self->frames.defects, y, 0, self->marks);
    for (int x = 0; x < self->shape->width; x++) {
        const float response = self->frames.flat ? self->response[x] - self->dark[x] : 1;
        const bool is_good =
            self->marks[x] == 0 && response > 0 && isfinite(response) && isfinite(self->dark[x]);
        self->response[x] = is_good ? response : 0;
    }
}

static int color_at(const calibration_shape *shape, int x, int y)
{
    return shape->bayer ? (x + bayer_red_x(shape->bayer)) % 2 + (y + bayer_red_y(shape->bayer)) % 2
                        : 0;
}

static pyra_status add_up(folding *self, pyra_error *error)
{
    const calibration_shape *shape = self->shape;
    const bool has_codes = shape->white > 1 || shape->form == PYRA_TABLE_NARROW; /* not floats */
    for (int y = 0; y < shape->height; y++) {
        read_row(self, y);
        for (int x = 0; x < shape->width; x++) {
            if (self->response[x] == 0)
                continue;
            if (has_codes && self->dark[x] > shape->white)
                return FAIL(error, PYRA_ERROR_ARGUMENT,
                            "the dark image reaches %g, and the frames' samples only %g",
                            (double)self->dark[x], (double)shape->white);
            self->sums[color_at(shape, x, y)] += (double)self->response[x];
            self->counts[color_at(shape, x, y)]++;
        }
    }
    if (self->counts[0] + self->counts[1] + self->counts[2] == 0)
        return FAIL(error, PYRA_ERROR_ARGUMENT,
                    "no pixel is good: each is marked as a defect, or is no brighter in the flat "
                    "image than in the dark one");
    return PYRA_OK;
}

static pyra_word *table_row(const folding *self, int y)
{
    return (pyra_word *)(self->table + (size_t)y * self->shape->row_bytes);
}

static void put_words(const folding *self, int x, int y, uint32_t dark, uint32_t gain)
{
    pyra_word *entry = table_row(self, y) + (size_t)x * self->shape->form;
    if (self->shape->form == PYRA_TABLE_WIDE) {
        entry[0] = dark;
        entry[1] = gain;
    } else {
        entry[0] = dark << PYRA_GAIN_BITS | gain;
    }
}

static void put_good(const folding *self, int x, int y, float dark, float gain)
{
    const uint32_t least = pyra_word_of(PYRA_LEAST_GAIN), half = 1U << (PYRA_GAIN_SHIFT - 1);
    if (self->shape->form == PYRA_TABLE_WIDE) {
        put_words(self, x, y, pyra_word_of(dark), LARGER(pyra_word_of(gain), 1));
        return;
    }
    const uint32_t steps = (LARGER(pyra_word_of(gain), least) - least + half) >> PYRA_GAIN_SHIFT;
    put_words(self, x, y, (uint32_t)(LARGER(dark, 0) * PYRA_DARK_STEPS + 0.5f),
              SMALLER(LARGER(steps, 1), PYRA_GAIN_MASK));
}

static void write_entries(const folding *self)
{
    const calibration_shape *shape = self->shape;
    float means[3];
    for (int c = 0; c < 3; c++)
        means[c] = (float)(self->sums[c] / LARGER(self->counts[c], 1));
    for (int y = 0; y < shape->height; y++) {
        read_row(self, y);
        for (int x = 0; x < shape->width; x++) {
            if (self->response[x] == 0)
                put_words(self, x, y, 0, 0);
            else
                put_good(self, x, y, self->dark[x],
                         means[color_at(shape, x, y)] / self->response[x]);
        }
        for (int x = shape->width; x % PYRA_ROW_ALIGN_PIXELS; x++)
            put_good(self, x, y, 0, 1);
    }
}

static bool is_defect(const folding *self, int x, int y)
{
    return pyra_entry_at(self->shape->form, table_row(self, y), x).is_defect;
}

static uint32_t find_neighbours(const folding *self, int x, int y)
{
    const calibration_shape *shape = self->shape;
    for (int reach = 1; reach <= PYRA_MAX_REACH; reach++) {
        uint32_t good = 0;
        for (int direction = 0; direction < 8; direction++) {
            const int column = x + reach * pyra_direction_x(direction);
            const int row = y + reach * pyra_direction_y(direction);
            if (column >= 0 && column < shape->width && row >= 0 && row < shape->height &&
                color_at(shape, column, row) == color_at(shape, x, y) &&
                !is_defect(self, column, row))
                good |= 1U << direction;
        }
        if (good)
            return (uint32_t)reach << 8 | good;
    }
    return 0;
}

static pyra_status fold(folding *self, pyra_error *error)
{
    RETURN_IF_FAILED(add_up(self, error));
    write_entries(self);
    for (int y = 0; y < self->shape->height; y++)
        for (int x = 0; x < self->shape->width; x++)
            if (is_defect(self, x, y))
                put_words(self, x, y, find_neighbours(self, x, y), 0);
    return PYRA_OK;
}

pyra_status calibration_fold(const calibration_shape *shape, calibration_frames frames, void *table,
                             pyra_error *error)
{
    RETURN_IF_FAILED(check_frame(shape, frames.dark, "dark", error));
    RETURN_IF_FAILED(check_frame(shape, frames.flat, "flat", error));
    RETURN_IF_FAILED(check_frame(shape, frames.defects, "defects", error));
    const size_t count = round_up((size_t)shape->width, PYRA_ROW_ALIGN_PIXELS);
    float *rows = calloc(4 * count, sizeof *rows);
    if (!rows)
        return FAIL_MEMORY(error, 4 * count * sizeof *rows, "the calibration");
    folding self = {.shape = shape,
                    .frames = frames,
                    .table = table,
                    .dark = rows,
                    .response = rows + count,
                    .marks = rows + 2 * count,
                    .aligned = (pyra_word *)(rows + 3 * count)};
    const pyra_status status = fold(&self, error);
    free(rows);
    return status;
}
