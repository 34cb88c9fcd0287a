/* Between stored samples and rows of floats. Changing the sample type and (de)interleaving are
 * separate passes through the cache, so that a few plain loops, which vectorise, serve every
 * format.
 */
#include "pairs.h"
#include "rows.h"

#include <float.h>
#include <math.h>
#include <string.h>

static ptrdiff_t padded(int width)
{
    return (width + PYRA_ROW_ALIGN_PIXELS - 1) & -PYRA_ROW_ALIGN_PIXELS;
}

static size_t row_start_bytes(const pyra_channel_map *channel, int y)
{
    return pyra_plane_start(channel) + (size_t)(y >> channel->shift_y) * channel->row_bytes;
}

static ptrdiff_t first_sample(const pyra_pixel_map *map, const pyra_channel_map *channel)
{
    return (ptrdiff_t)(channel->offset_bytes - pyra_plane_start(channel)) / map->sample_bytes;
}

static void copy_finite(const float *restrict in, ptrdiff_t count, float *restrict out)
{
    for (ptrdiff_t i = 0; i < count; i++)
        out[i] = fabsf(in[i]) <= FLT_MAX ? in[i] : 0;
}

static void decode(const pyra_pixel_map *map, const void *restrict samples, ptrdiff_t count,
                   float *restrict out)
{
    const float scale = map->scale;
    const int shift = map->low_padding_bits;
    if (map->sample_bytes == 1)
        for (ptrdiff_t i = 0; i < count; i++)
            out[i] = (float)((const uint8_t *)samples)[i] * scale;
    else if (map->sample_bytes == 2)
        for (ptrdiff_t i = 0; i < count; i++)
            out[i] = (float)(((const uint16_t *)samples)[i] >> shift) * scale;
    else
        copy_finite(samples, count, out);
}

static void decode_every_other_byte(const uint16_t *restrict pairs, int which, float scale,
                                    ptrdiff_t count, float *restrict out)
{
    for (ptrdiff_t i = 0; i < count; i++)
        out[i] = (float)(pairs[i] >> 8 * which & 0xff) * scale;
}

typedef uint8_t byte_codes __attribute__((vector_size(PYRA_LANES)));

PYRA_INLINE pyra_words quantize(const float *in, float max, int shift)
{
    return __builtin_convertvector(pyra_quantize(pyra_load(in), max) << shift, pyra_words);
}

/* Integers are written in whole vectors, which the alignment of rows has room for. */
static void encode(const pyra_pixel_map *map, const float *in, ptrdiff_t count, void *samples)
{
    const float max = map->max_value;
    const int shift = map->low_padding_bits;
    if (map->sample_bytes == 1)
        for (ptrdiff_t i = 0; i < count; i += PYRA_LANES)
            *(byte_codes *)((uint8_t *)samples + i) =
                __builtin_convertvector(quantize(in + i, max, 0), byte_codes);
    else if (map->sample_bytes == 2)
        for (ptrdiff_t i = 0; i < count; i += PYRA_LANES)
            *(pyra_words *)((uint16_t *)samples + i) = quantize(in + i, max, shift);
    else
        copy_finite(in, count, samples);
}

PYRA_INLINE void pick_every(ptrdiff_t step, const float *restrict in, ptrdiff_t count,
                            float *restrict out)
{
    for (ptrdiff_t x = 0; x < count; x++)
        out[x] = in[x * step];
}

static void deinterleave(ptrdiff_t step, const float *in, ptrdiff_t count, float *out)
{
    if (step == 2)
        pick_every(2, in, count, out);
    else if (step == 3)
        pick_every(3, in, count, out);
    else
        pick_every(4, in, count, out);
}

PYRA_INLINE void weave(ptrdiff_t ways, const float *const in[4], ptrdiff_t count,
                       float *restrict out)
{
    const float *a = in[0], *b = in[1], *c = in[2], *d = in[3];
    for (ptrdiff_t x = 0; x < count; x++) {
        out[x * ways] = a[x];
        out[x * ways + 1] = b[x];
        if (ways > 2)
            out[x * ways + 2] = c[x];
        if (ways > 3)
            out[x * ways + 3] = d[x];
    }
}

static void interleave(ptrdiff_t ways, const float *const in[4], ptrdiff_t count, float *out)
{
    if (ways == 2)
        weave(2, in, count, out);
    else if (ways == 3)
        weave(3, in, count, out);
    else
        weave(4, in, count, out);
}

static void unpack(const pyra_frame_row *row, const void *frame, int first, int last, float *out)
{
    const pyra_pixel_map *map = row->map;
    float *const mixed = row->scratch, *const half = row->scratch + 4 * row->pitch;
    size_t start_of_mixed = SIZE_MAX;
    for (int c = first; c <= last; c++, out += row->pitch) {
        const pyra_channel_map *channel = &map->channels[c];
        const size_t start = row_start_bytes(channel, row->y);
        const char *samples = (const char *)frame + start;
        const ptrdiff_t count = padded(row->width) >> channel->shift_x;
        const ptrdiff_t step = channel->step_bytes / map->sample_bytes;
        float *to = channel->shift_x ? half : out;
        if (step == 1) {
            decode(map, samples, count, to);
        } else if (step == 2 && map->sample_bytes == 1) {
            decode_every_other_byte((const uint16_t *)samples, (int)first_sample(map, channel),
                                    map->scale, count, to);
        } else {
            if (start != start_of_mixed)
                decode(map, samples, count * step, mixed);
            start_of_mixed = start;
            deinterleave(step, mixed + first_sample(map, channel), count, to);
        }
        if (channel->shift_x)
            interleave(2, (const float *[4]){half, half}, count, out);
    }
}

/* Averages pairs of pixels into `mean`, or into what the row above left there. */
static void subsample(float *restrict in, int width, int with_row_above, float *restrict mean)
{
    in[width] = in[width - 1];
    const ptrdiff_t count = padded(width) / 2;
    if (with_row_above)
        for (ptrdiff_t x = 0; x < count; x++)
            mean[x] = 0.5f * mean[x] + 0.25f * (in[2 * x] + in[2 * x + 1]);
    else
        for (ptrdiff_t x = 0; x < count; x++)
            mean[x] = 0.5f * (in[2 * x] + in[2 * x + 1]);
}

/* Writes the plane that holds channel `lead`, if that is its first channel. */
static void pack_plane(const pyra_frame_row *row, const float *const channels[4], int lead,
                       void *frame)
{
    const pyra_pixel_map *map = row->map;
    const pyra_channel_map *leader = &map->channels[lead];
    const float *slots[4] = {0};
    int members = 0;
    for (int c = 0; c < 4; c++) {
        if (!channels[c] || pyra_plane_start(&map->channels[c]) != pyra_plane_start(leader))
            continue;
        if (c < lead)
            return;
        slots[first_sample(map, &map->channels[c])] = channels[c];
        members++;
    }

    const ptrdiff_t ways = leader->step_bytes / map->sample_bytes;
    const ptrdiff_t count = padded(row->width) >> leader->shift_x;
    if (members > ways) { /* packed 4:2:2: luma alternates with chroma, which itself alternates */
        float *chroma = row->scratch + 4 * row->pitch;
        interleave(2, (const float *[4]){channels[1], channels[2]}, count / 2, chroma);
        slots[1 - first_sample(map, leader)] = chroma;
    }
    if (ways > 1)
        interleave(ways, slots, count, row->scratch);
    encode(map, ways > 1 ? row->scratch : channels[lead], count * ways,
           (char *)frame + row_start_bytes(leader, row->y));
}

/* One channel of a plane that has others, which stay as they are. */
static void pack_alone(const pyra_frame_row *row, const float *channel, void *frame)
{
    const pyra_channel_map *place = &row->map->channels[0];
    const ptrdiff_t width = row->width, step_bytes = place->step_bytes;
    char *to = (char *)frame + place->offset_bytes + (size_t)row->y * place->row_bytes;
    const char *codes = (const char *)row->scratch;
    encode(row->map, channel, padded(row->width), row->scratch);
    if (row->map->sample_bytes == 1)
        for (ptrdiff_t x = 0; x < width; x++)
            to[x * step_bytes] = codes[x];
    else
        for (ptrdiff_t x = 0; x < width; x++)
            memcpy(to + x * step_bytes, codes + 2 * x, 2);
}

static void pack(const pyra_frame_row *row, float *const channels[4], void *frame)
{
    const pyra_pixel_map *map = row->map;
    if (map->model == PYRA_MODEL_GRAY && !map->has_alpha &&
        map->channels[0].step_bytes > map->sample_bytes) {
        pack_alone(row, channels[0], frame);
        return;
    }
    const pyra_channel_map *chroma = &map->channels[1];
    const float *ready[4] = {channels[0], NULL, NULL, map->has_alpha ? channels[PYRA_ALPHA] : NULL};
    for (int c = 1; c < 3 && map->model != PYRA_MODEL_GRAY; c++) {
        float *mean = row->scratch + (5 + c) * row->pitch;
        if (chroma->shift_x)
            subsample(channels[c], row->width, chroma->shift_y && row->y % 2, mean);
        if (!chroma->shift_y || row->y % 2 || row->y == row->height - 1)
            ready[c] = chroma->shift_x ? mean : channels[c];
    }
    if (chroma->shift_x) /* packed 4:2:2 stores luma for the pixel after an odd width */
        channels[0][row->width] = channels[0][row->width - 1];
    for (int c = 0; c < 4; c++)
        if (ready[c])
            pack_plane(row, ready, c, frame);
}

static void transform(const pyra_color_transform *shared, float *const in[3], int width,
                      float *const out[3])
{
    const pyra_color_transform matrix = *shared;
    for (ptrdiff_t x = 0; x < width; x += PYRA_LANES) {
        const pyra_value a = pyra_load(in[0] + x), b = pyra_load(in[1] + x),
                         c = pyra_load(in[2] + x);
        for (int to = 0; to < 3; to++)
            pyra_store(out[to] + x, PYRA_TRANSFORM(matrix.rows[to], a, b, c));
    }
}

const pyra_convert_rows PYRA_FOR_TIER(pyra_converters) = {unpack, pack, transform};
