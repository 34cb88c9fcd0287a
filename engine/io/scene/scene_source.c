/* The landscape and the ball are painted once, in the frame's own format. A frame is then one pass
 * that adds noise from a table, which costs about as much as a copy. */
#include "scene_source.h"

#include "bytes.h"
#include "format_names.h"
#include "landscape.h"
#include "text.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Offsets into the noise are whole pixels of any format, so alpha always meets zeros. */
enum { NOISE_PERIOD_SAMPLES = 12, NOISE_OFFSETS = 1021 };

static const float noise_peak = 0.008F; /* triangular, so a deviation of 0.0033 */

typedef struct scene_source {
    io_source base;
    io_frame_info info;
    const pyra_format_info *format;
    io_bytes noise;
    pyra_image backdrop, ball;
    uint64_t frame;
} scene_source;

static uint32_t scramble(uint64_t value)
{
    value = (value + 1) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint32_t)((value ^ value >> 29) * UINT64_C(0xbf58476d1ce4e5b9) >> 32);
}

static float full_scale(const scene_source *self)
{
    const int bits = self->info.shape.bits ? SMALLER(self->info.shape.bits, self->format->bits)
                                           : self->format->bits;
    return self->format->sample_bytes == 4 ? 1 : (float)((1 << bits) - 1);
}

/* In steps of the format, so that a sum with noise stays in range whatever the rounding. */
static float noise_swing(const scene_source *self)
{
    const float swing = 2 * noise_peak * full_scale(self);
    return self->format->sample_bytes == 4 ? swing : rintf(swing);
}

static void store(const scene_source *self, uint8_t *row, size_t index, float value)
{
    if (self->format->sample_bytes == 4)
        ((float *)row)[index] = value;
    else if (self->format->sample_bytes == 2)
        ((uint16_t *)row)[index] = (uint16_t)(lrintf(value) << self->format->low_padding_bits);
    else
        row[index] = (uint8_t)lrintf(value);
}

static float component(const scene_source *self, color pixel, int channel)
{
    static const float red_weights[] = {0.299F, 0.299F, 0.2126F, 0.2627F};
    static const float blue_weights[] = {0.114F, 0.114F, 0.0722F, 0.0593F};
    if (self->format->model == PYRA_MODEL_RGB)
        return channel == 0 ? pixel.r : channel == 1 ? pixel.g : pixel.b;
    const float red = red_weights[self->info.shape.matrix],
                blue = blue_weights[self->info.shape.matrix];
    const float luma = red * pixel.r + (1 - red - blue) * pixel.g + blue * pixel.b;
    const bool is_limited = self->info.shape.range == PYRA_RANGE_LIMITED;
    if (channel == 0)
        return is_limited ? (16 + 219 * luma) / 255 : luma;
    const float chroma =
        channel == 1 ? (pixel.b - luma) / (1 - blue) : (pixel.r - luma) / (1 - red);
    return 0.5F + chroma * (is_limited ? 112.0F / 255 : 0.5F);
}

/* Noise is never negative, so the picture lies half a swing lower. */
static void paint_row(const scene_source *self, const pyra_image *image, int y, const color *pixels)
{
    const float scale = full_scale(self), swing = noise_swing(self);
    for (int c = 0; c < 4; c++) {
        const pyra_channel_info channel = self->format->channels[c];
        const bool is_chroma = c == 1 || c == 2;
        const int shift_x = is_chroma ? self->format->chroma_shift_x : 0;
        const int shift_y = is_chroma ? self->format->chroma_shift_y : 0;
        if (channel.step == 0 || y % (1 << shift_y) != 0)
            continue;
        uint8_t *row = image_row(image, channel.plane, y >> shift_y);
        for (int x = 0; x < image->width; x += 1 << shift_x) {
            const float value = component(self, pixels[x], c) * scale - swing / 2;
            store(self, row, channel.offset + (size_t)(x >> shift_x) * channel.step,
                  c == 3 ? scale : SMALLER(LARGER(value, 0), scale - swing));
        }
    }
}

/* `view` is NULL for the ball. The image's first plane is for free(). */
static bool paint(const scene_source *self, pyra_image *image, int width, int height,
                  const landscape *view)
{
    const pyra_format format = self->info.shape.format;
    /* Cleared, as packed 4:2:2 of odd width has a spare sample. */
    void *pixels = calloc(1, pyra_image_wrap(image, sizeof *image, width, height, format, NULL));
    pyra_image_wrap(image, sizeof *image, width, height, format, pixels);
    color *row = pixels ? calloc((size_t)width, sizeof *row) : NULL;
    if (!row)
        return false;
    for (int y = 0; y < height; y++) {
        view ? landscape_row(view, y, row) : ball_row(width, y, row);
        paint_row(self, image, y, row);
    }
    free(row);
    return true;
}

static bool make_noise(scene_source *self)
{
    const size_t sample_bytes = self->format->sample_bytes;
    const size_t count =
        (size_t)(self->info.shape.width + 1) * 4 + (size_t)NOISE_OFFSETS * NOISE_PERIOD_SAMPLES;
    if (!bytes_reserve(&self->noise, count * sample_bytes))
        return false;
    const pyra_channel_info alpha = self->format->channels[3];
    for (size_t i = 0; i < count; i++) {
        const uint32_t dice = scramble(i);
        const float share = (float)((dice & 0xffff) + (dice >> 16)) / (2 * 0xffff);
        const bool is_alpha = alpha.step > 0 && i % alpha.step == alpha.offset;
        store(self, self->noise.data, i, is_alpha ? 0 : share * noise_swing(self));
    }
    return true;
}

#define ADD_SAMPLES(type)                                                                          \
    for (size_t i = 0; i < bytes / sizeof(type); i++)                                              \
    ((type *)to)[i] = (type)(((const type *)picture)[i] + ((const type *)noise)[i])

static void add_noise(int sample_bytes, uint8_t *restrict to, const uint8_t *restrict picture,
                      const uint8_t *restrict noise, size_t bytes)
{
    if (sample_bytes == 4)
        ADD_SAMPLES(float);
    else if (sample_bytes == 2)
        ADD_SAMPLES(uint16_t);
    else
        ADD_SAMPLES(uint8_t);
}

/* Draws columns `from` to `to` of row `y` of a picture whose corner is at (left, top). */
static void draw_span(const scene_source *self, const pyra_image *image, const pyra_image *picture,
                      int left, int top, int y, int from, int to)
{
    for (int plane = 0; plane < self->format->plane_count; plane++) {
        const int shift = plane > 0 ? self->format->chroma_shift_y : 0;
        if (y % (1 << shift) != 0)
            continue;
        const size_t start = pyra_plane_row_bytes(image->format, plane, from);
        const size_t end = pyra_plane_row_bytes(image->format, plane, to);
        const size_t draw =
            scramble((self->frame * PYRA_MAX_SIDE + (uint64_t)y) * 4 + (uint64_t)plane);
        add_noise(self->format->sample_bytes,
                  image_row(image, plane, (top + y) >> shift) +
                      pyra_plane_row_bytes(image->format, plane, left) + start,
                  image_row(picture, plane, y >> shift) + start,
                  self->noise.data +
                      draw % NOISE_OFFSETS * NOISE_PERIOD_SAMPLES * self->format->sample_bytes,
                  end - start);
    }
}

static void draw_ball(const scene_source *self, const pyra_image *image)
{
    const int diameter = self->ball.width;
    const int mask_x = -(1 << self->format->chroma_shift_x),
              mask_y = -(1 << self->format->chroma_shift_y);
    const double phase = 2 * M_PI * (double)(self->frame % 600) / 600;
    const int left = (int)((image->width - diameter) * (0.5 + 0.45 * sin(phase - 0.6))) & mask_x;
    const int top = (int)((image->height - diameter) * (0.4 + 0.3 * sin(2 * phase - 0.9))) & mask_y;
    const double radius = diameter / 2.0;
    for (int y = 0; y < diameter; y++) {
        const double rise = y + 0.5 - radius;
        const int margin = (int)lrint(radius - sqrt(radius * radius - rise * rise)) & mask_x;
        draw_span(self, image, &self->ball, left, top, y, margin, diameter - margin);
    }
}

static pyra_status peek(io_source *base, const io_frame_info **info, pyra_error *error)
{
    (void)error;
    *info = &((scene_source *)base)->info;
    return PYRA_OK;
}

static pyra_status read_frame(io_source *base, const pyra_image *const *images, pyra_error *error)
{
    (void)error;
    scene_source *self = (scene_source *)base;
    if (images) {
        for (int y = 0; y < self->backdrop.height; y++)
            draw_span(self, images[0], &self->backdrop, 0, 0, y, 0, self->backdrop.width);
        draw_ball(self, images[0]);
    }
    self->frame++;
    return PYRA_OK;
}

static void close_source(io_source *base)
{
    scene_source *self = (scene_source *)base;
    free(self->backdrop.data[0]);
    free(self->ball.data[0]);
    bytes_free(&self->noise);
    free(self);
}

pyra_status scene_parse(const char *text, io_shape *shape, pyra_error *error)
{
    const char *rest = text + strlen(SCENE_PREFIX);
    uint64_t width = 0, height = 0;
    if (!text_take_size(&rest, &width, &height) || (*rest && *rest != ':'))
        return IO_REFUSE(error, "%s: expected test:WxH[:FORMAT], such as test:1920x1080:rgb24",
                         text);
    if (format_parse(*rest ? rest + 1 : "gray16", &shape->format, error) != PYRA_OK ||
        shape_set_size(shape, width, height, UINT64_MAX, error) != PYRA_OK)
        return IO_REFUSE(error, "%s: %s", text, error->message);
    if (!pyra_format_describe(shape->format)->channels[0].step)
        return IO_REFUSE(error, "%s: the test scene has no packed formats", text);
    return PYRA_OK;
}

pyra_status scene_source_open(const io_shape *shape, const char *origin, io_source **opened,
                              pyra_error *error)
{
    scene_source *self = calloc(1, sizeof *self);
    if (!self)
        return IO_NO_MEMORY(error);
    self->base = (io_source){peek, read_frame, close_source};
    self->info = (io_frame_info){.shape = *shape, .origin = origin, .number = NO_NUMBER};
    self->info.video.aspect = (io_ratio){1, 1};
    self->format = pyra_format_describe(shape->format);
    const bool is_yuv = self->format->model == PYRA_MODEL_YUV;
    self->info.shape.range = !is_yuv        ? PYRA_RANGE_UNKNOWN
                             : shape->range ? shape->range
                                            : PYRA_RANGE_LIMITED;
    self->info.shape.matrix = !is_yuv         ? PYRA_MATRIX_UNKNOWN
                              : shape->matrix ? shape->matrix
                                              : PYRA_MATRIX_BT709;
    const int diameter = SMALLER(shape->width, shape->height) / 12 * 2;
    landscape *view = landscape_make(shape->width, shape->height);
    const bool is_painted = view &&
                            paint(self, &self->backdrop, shape->width, shape->height, view) &&
                            (diameter == 0 || paint(self, &self->ball, diameter, diameter, NULL));
    free(view);
    if (!is_painted || !make_noise(self)) {
        close_source(&self->base);
        return IO_FAIL(error, "%s: out of memory", origin);
    }
    *opened = &self->base;
    return PYRA_OK;
}
