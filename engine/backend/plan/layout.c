#include "layout.h"

#include "sizes.h"

#include <math.h>
#include <string.h>

image_layout layout_place(int width, int height, pyra_format format, int bits, size_t offset_bytes)
{
    image_layout layout = {.width = width, .height = height, .format = format, .bits = bits};
    const int padded_width = (int)round_up((size_t)width, PYRA_ROW_ALIGN_PIXELS);
    layout.end_bytes = round_up(offset_bytes, PYRA_ROW_ALIGN_BYTES);
    for (int plane = 0; plane < pyra_format_describe(format)->plane_count; plane++) {
        layout.plane_offset_bytes[plane] = layout.end_bytes;
        layout.stride_bytes[plane] =
            round_up(pyra_plane_row_bytes(format, plane, padded_width), PYRA_ROW_ALIGN_BYTES);
        layout.end_bytes +=
            layout.stride_bytes[plane] * (size_t)pyra_plane_rows(format, plane, height);
    }
    return layout;
}

pyra_image layout_image(const image_layout *layout, void *buffer)
{
    pyra_image image = {.size = sizeof image,
                        .width = layout->width,
                        .height = layout->height,
                        .format = layout->format};
    for (int plane = 0; plane < pyra_format_describe(layout->format)->plane_count; plane++) {
        image.data[plane] = (char *)buffer + layout->plane_offset_bytes[plane];
        image.stride_bytes[plane] = (ptrdiff_t)layout->stride_bytes[plane];
    }
    return image;
}

void layout_keep_luma(pyra_pixel_map *map)
{
    map->model = PYRA_MODEL_GRAY;
    map->channels[1] = map->channels[2] = map->channels[0];
}

pyra_pixel_map layout_channel_alone(const pyra_pixel_map *map, int channel, int shift_x,
                                    int shift_y)
{
    const pyra_channel_map *place = &map->channels[channel];
    pyra_pixel_map alone = *map;
    alone.channels[0] = (pyra_channel_map){.offset_bytes = place->offset_bytes,
                                           .row_bytes = place->row_bytes << shift_y,
                                           .step_bytes = (uint8_t)(place->step_bytes << shift_x)};
    alone.has_alpha = 0;
    layout_keep_luma(&alone);
    return alone;
}

pyra_pixel_map layout_pixel_map(const image_layout *layout)
{
    const pyra_format_info *info = pyra_format_describe(layout->format);
    const float max_value = info->sample_bytes == 4 ? 1 : (float)((1ULL << layout->bits) - 1);
    pyra_pixel_map map = {.max_value = max_value,
                          .scale = 1 / max_value,
                          .sample_bytes = info->sample_bytes,
                          .low_padding_bits = info->low_padding_bits,
                          .model = (uint8_t)info->model,
                          .has_alpha = info->channels[PYRA_ALPHA].step != 0};
    for (int c = 0; c < 4; c++) {
        const pyra_channel_info *channel = &info->channels[c];
        const int is_chroma = c == 1 || c == 2;
        map.channels[c] =
            (pyra_channel_map){.offset_bytes = layout->plane_offset_bytes[channel->plane] +
                                               (size_t)channel->offset * info->sample_bytes,
                               .row_bytes = (uint32_t)layout->stride_bytes[channel->plane],
                               .step_bytes = (uint8_t)(channel->step * info->sample_bytes),
                               .shift_x = is_chroma ? info->chroma_shift_x : 0,
                               .shift_y = is_chroma ? info->chroma_shift_y : 0};
    }
    if (info->model == PYRA_MODEL_GRAY)
        layout_keep_luma(&map);
    return map;
}

size_t layout_float_map(int width, int height, pyra_model model, int has_alpha, int shift_x,
                        int shift_y, pyra_pixel_map *map)
{
    image_layout plane = layout_place(width, height, PYRA_FORMAT_GRAYF32, 32, 0);
    *map = layout_pixel_map(&plane);
    map->model = (uint8_t)model;
    map->has_alpha = (uint8_t)has_alpha;
    for (int c = 1; c < 4; c++) {
        if (c == PYRA_ALPHA ? !has_alpha : model == PYRA_MODEL_GRAY)
            continue;
        const int across = c == PYRA_ALPHA ? 0 : shift_x, down = c == PYRA_ALPHA ? 0 : shift_y;
        plane = layout_place(pyra_level_side(width, across), pyra_level_side(height, down),
                             PYRA_FORMAT_GRAYF32, 32, plane.end_bytes);
        map->channels[c] = layout_pixel_map(&plane).channels[0];
        map->channels[c].shift_x = (uint8_t)across;
        map->channels[c].shift_y = (uint8_t)down;
    }
    return plane.end_bytes;
}

layout_bit layout_pick_bit(const image_layout *layout, uint64_t seed)
{
    const uint64_t mixed = (seed + 1) * UINT64_C(0x9e3779b97f4a7c15);
    const size_t row_bytes = pyra_plane_row_bytes(layout->format, 0, layout->width);
    const size_t y = (mixed >> 44) % (size_t)layout->height, x = (mixed >> 20) % row_bytes;
    return (layout_bit){layout->plane_offset_bytes[0] + y * layout->stride_bytes[0] + x,
                        (uint8_t)(1 << (mixed >> 17) % 8)};
}

static double sample_at(const uint8_t *bytes, size_t sample_bytes)
{
    float real = 0;
    uint16_t whole = 0;
    memcpy(sample_bytes == 4 ? (void *)&real : &whole, bytes, sample_bytes);
    return sample_bytes == 4 ? (double)real : whole;
}

size_t layout_count_differences(const image_layout *layout, const uint8_t *a, const uint8_t *b,
                                double tolerance)
{
    const size_t sample_bytes = pyra_format_describe(layout->format)->sample_bytes;
    size_t differences = 0;
    for (int plane = 0; plane < PYRA_MAX_PLANES; plane++) {
        const size_t row_bytes = pyra_plane_row_bytes(layout->format, plane, layout->width);
        for (int y = 0; y < pyra_plane_rows(layout->format, plane, layout->height); y++) {
            const size_t row =
                layout->plane_offset_bytes[plane] + (size_t)y * layout->stride_bytes[plane];
            if (memcmp(a + row, b + row, row_bytes) == 0)
                continue;
            for (size_t at = row; at < row + row_bytes; at += sample_bytes) {
                const double gap =
                    sample_at(a + at, sample_bytes) - sample_at(b + at, sample_bytes);
                differences += tolerance > 0 ? !(fabs(gap) <= tolerance)
                                             : memcmp(a + at, b + at, sample_bytes) != 0;
            }
        }
    }
    return differences;
}
