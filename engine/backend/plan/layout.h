/* How an image lies in the engine's buffers. Host and device share it, so a frame is one copy. */
#ifndef ENGINE_BACKEND_PLAN_LAYOUT_H
#define ENGINE_BACKEND_PLAN_LAYOUT_H

#include "pixel_map.h"

typedef struct image_layout {
    int width, height;
    pyra_format format;
    int bits;
    size_t plane_offset_bytes[PYRA_MAX_PLANES]; /* from the start of the buffer */
    size_t stride_bytes[PYRA_MAX_PLANES];
    size_t end_bytes;
} image_layout;

/* Places an image at `offset_bytes` of a buffer. */
image_layout layout_place(int width, int height, pyra_format format, int bits, size_t offset_bytes);

/* The image that `layout` describes in `buffer`. */
pyra_image layout_image(const image_layout *layout, void *buffer);

pyra_pixel_map layout_pixel_map(const image_layout *layout);

/* Makes the map show channel 0 alone, as grey. */
void layout_keep_luma(pyra_pixel_map *map);

/* One channel as a grey image, taken at every 2^shift samples. */
pyra_pixel_map layout_channel_alone(const pyra_pixel_map *map, int channel, int shift_x,
                                    int shift_y);

/* Planar floats, which carry a frame from one effect to the next. The shifts are chroma's. Returns
 * the buffer's length. */
size_t layout_float_map(int width, int height, pyra_model model, int has_alpha, int shift_x,
                        int shift_y, pyra_pixel_map *map);

typedef struct layout_bit {
    size_t offset_bytes;
    uint8_t mask;
} layout_bit;

/* A bit of the first plane, outside the padding, for a drill to flip. */
layout_bit layout_pick_bit(const image_layout *layout, uint64_t seed);

/* Of samples, since a device writes what it likes between rows. No tolerance compares bits. */
size_t layout_count_differences(const image_layout *layout, const uint8_t *a, const uint8_t *b,
                                double tolerance);

#endif
