#include "frame.h"

#include "text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

frame_info *frame_info_clone(const frame_info *info)
{
    const size_t origin_bytes = strlen(info->origin) + 1;
    frame_info *clone = malloc(sizeof *clone + origin_bytes + info->chunk_bytes);
    if (!clone)
        return NULL;
    uint8_t *tail = (uint8_t *)(clone + 1);
    *clone = *info;
    clone->origin = memcpy(tail, info->origin, origin_bytes);
    if (info->chunk_bytes > 0)
        clone->chunks = memcpy(tail + origin_bytes, info->chunks, info->chunk_bytes);
    return clone;
}

bool frame_shapes_equal(const frame_shape *a, const frame_shape *b)
{
    return a->width == b->width && a->height == b->height && a->format == b->format &&
           a->bits == b->bits && a->range == b->range && a->matrix == b->matrix;
}

const char *format_name(pyra_format format)
{
    return pyra_format_describe(format)->name;
}

pyra_status frame_set_size(frame_shape *shape, uint64_t width, uint64_t height, uint64_t max_pixels,
                           pyra_error *error)
{
    if (width < 1 || height < 1 || width > PYRA_MAX_SIDE || height > PYRA_MAX_SIDE)
        return IO_FAIL(error,
                       "%" PRIu64 "x%" PRIu64 " is outside the limit of 1 to %d pixels a side",
                       width, height, PYRA_MAX_SIDE);
    if (width * height > max_pixels)
        return IO_FAIL(error,
                       "%" PRIu64 "x%" PRIu64 " is past the limit of %" PRIu64
                       " pixels; --max-pixels %" PRIu64 " would allow it",
                       width, height, max_pixels, width * height);
    shape->width = (int)width;
    shape->height = (int)height;
    return PYRA_OK;
}

bool buffer_reserve(buffer *bytes, size_t capacity)
{
    if (capacity <= bytes->capacity)
        return true;
    capacity = MAX(capacity, bytes->capacity + bytes->capacity / 2);
    uint8_t *data = realloc(bytes->data, capacity);
    if (!data)
        return false;
    bytes->data = data;
    bytes->capacity = capacity;
    return true;
}

bool buffer_append(buffer *bytes, const void *data, size_t size)
{
    if (size == 0)
        return true;
    if (!buffer_reserve(bytes, bytes->size + size))
        return false;
    memcpy(bytes->data + bytes->size, data, size);
    bytes->size += size;
    return true;
}

void buffer_free(buffer *bytes)
{
    free(bytes->data);
    *bytes = (buffer){0};
}

bool buffer_hold_image(buffer *bytes, pyra_image *image, int width, int height, pyra_format format)
{
    const size_t size = pyra_image_wrap(image, sizeof *image, width, height, format, NULL);
    /* One huge frame must not stay with a run for months. */
    if (size > bytes->capacity || size < bytes->capacity / 4)
        buffer_free(bytes);
    if (!buffer_reserve(bytes, size))
        return false;
    bytes->size = pyra_image_wrap(image, sizeof *image, width, height, format, bytes->data);
    return true;
}
