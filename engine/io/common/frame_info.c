#include "frame_info.h"

#include "text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

io_frame_info *frame_info_clone(const io_frame_info *info)
{
    const size_t origin_bytes = strlen(info->origin) + 1;
    io_frame_info *clone = malloc(sizeof *clone + origin_bytes + info->chunk_bytes);
    if (!clone)
        return NULL;
    uint8_t *tail = (uint8_t *)(clone + 1);
    *clone = *info;
    clone->origin = memcpy(tail, info->origin, origin_bytes);
    if (info->chunk_bytes > 0)
        clone->chunks = memcpy(tail + origin_bytes, info->chunks, info->chunk_bytes);
    return clone;
}

bool shapes_equal(const io_shape *a, const io_shape *b)
{
    return a->width == b->width && a->height == b->height && a->format == b->format &&
           a->bits == b->bits && a->range == b->range && a->matrix == b->matrix;
}

const char *format_name(pyra_format format)
{
    return pyra_format_describe(format)->name;
}

pyra_status shape_admit(uint64_t width, uint64_t height, const io_size_limit *limit,
                        pyra_error *error)
{
    const bool is_other =
        limit->width > 0 && (width != (uint64_t)limit->width || height != (uint64_t)limit->height);
    if (limit->has_other_size)
        *limit->has_other_size = is_other;
    if (is_other)
        return IO_FAIL(error, "it is %" PRIu64 "x%" PRIu64 ", and must be %dx%d", width, height,
                       limit->width, limit->height);
    if (width < 1 || height < 1 || width > PYRA_MAX_SIDE || height > PYRA_MAX_SIDE)
        return IO_FAIL(error,
                       "%" PRIu64 "x%" PRIu64 " is outside the limit of 1 to %d pixels a side",
                       width, height, PYRA_MAX_SIDE);
    if (width * height > limit->max_pixels)
        return IO_FAIL(error,
                       "%" PRIu64 "x%" PRIu64 " is past the limit of %" PRIu64
                       " pixels; --max-pixels %" PRIu64 " would allow it",
                       width, height, limit->max_pixels, width * height);
    return PYRA_OK;
}

pyra_status shape_set_size(io_shape *shape, uint64_t width, uint64_t height, uint64_t max_pixels,
                           pyra_error *error)
{
    IO_TRY(shape_admit(width, height, &(io_size_limit){.max_pixels = max_pixels}, error));
    shape->width = (int)width;
    shape->height = (int)height;
    return PYRA_OK;
}
