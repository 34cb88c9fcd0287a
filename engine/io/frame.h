/* What is known of a frame besides its pixels, and memory to keep pixels in. */
#ifndef ENGINE_IO_FRAME_H
#define ENGINE_IO_FRAME_H

#include <pyrapipe/image.h>

#include <stdbool.h>

typedef enum container { CONTAINER_NONE, CONTAINER_PNG, CONTAINER_Y4M, CONTAINER_RAW } container;

typedef struct frame_shape {
    int width, height;
    pyra_format format;
    int bits; /* 0: the format's */
    pyra_range range;
    pyra_matrix matrix;
} frame_shape;

typedef struct ratio {
    uint32_t num, den; /* 0: unknown */
} ratio;

typedef enum siting { SITING_JPEG, SITING_MPEG2, SITING_PALDV } siting;

typedef struct video_tags {
    ratio rate, aspect;
    char interlacing; /* as in Y4M; 0: not given */
    siting siting;
} video_tags;

#define NO_NUMBER INT64_C(-1)

typedef struct frame_info {
    frame_shape shape;
    int extra_count; /* images after the first, which have its size */
    pyra_format extra_formats[PYRA_MAX_INPUTS - 1];

    const char *origin;     /* the file or stream, for messages */
    container container;    /* of its stream; none for a file of its own, or the test scene */
    bool is_named;          /* `origin` is a file of its own */
    bool is_live;           /* it arrives in its own time */
    bool is_encore;         /* a loop has come round to it again */
    int64_t number;         /* in its file name, or NO_NUMBER */
    uint64_t stream_frames; /* as the length of its file suggests; 0: unknown */

    video_tags video;
    const uint8_t *chunks; /* whole PNG chunks that go with the picture */
    size_t chunk_bytes;
} frame_info;

/* A copy with its own strings and chunks, in one block for free(). */
frame_info *frame_info_clone(const frame_info *info);

bool frame_shapes_equal(const frame_shape *a, const frame_shape *b);
const char *format_name(pyra_format format);

/* Sets the size of `shape`, if that is within the limits. */
pyra_status frame_set_size(frame_shape *shape, uint64_t width, uint64_t height, uint64_t max_pixels,
                           pyra_error *error);

typedef struct buffer {
    uint8_t *data;
    size_t size, capacity;
} buffer;

/* Makes room for `capacity` bytes in all. */
bool buffer_reserve(buffer *bytes, size_t capacity);
bool buffer_append(buffer *bytes, const void *data, size_t size);
void buffer_free(buffer *bytes);

/* Makes `image` a packed one in `bytes`. */
bool buffer_hold_image(buffer *bytes, pyra_image *image, int width, int height, pyra_format format);

static inline uint8_t *image_row(const pyra_image *image, int plane, int y)
{
    return (uint8_t *)image->data[plane] + y * image->stride_bytes[plane];
}

#endif
