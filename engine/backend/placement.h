/* Whether a caller's images can be used where they are. */
#ifndef ENGINE_BACKEND_PLACEMENT_H
#define ENGINE_BACKEND_PLACEMENT_H

#include "layout.h"

#include <stdbool.h>

/* As the layouts would in a buffer at `address`. */
static inline bool images_lie_at(const pyra_image *const *images, const image_layout *layouts,
                                 int count, uint64_t address)
{
    for (int i = 0; i < count; i++)
        for (int plane = 0; plane < pyra_format_describe(layouts[i].format)->plane_count; plane++)
            if ((uintptr_t)images[i]->data[plane] !=
                    address + layouts[i].plane_offset_bytes[plane] ||
                (size_t)images[i]->stride_bytes[plane] != layouts[i].stride_bytes[plane])
                return false;
    return true;
}

/* Whether a buffer of that length has nothing but their pixels. */
static inline bool layouts_fill(const image_layout *layouts, int count, size_t bytes)
{
    for (const image_layout *layout = layouts; layout < layouts + count; layout++)
        for (int plane = 0; plane < pyra_format_describe(layout->format)->plane_count; plane++)
            bytes -= pyra_plane_row_bytes(layout->format, plane, layout->width) *
                     (size_t)pyra_plane_rows(layout->format, plane, layout->height);
    return bytes == 0;
}

#endif
