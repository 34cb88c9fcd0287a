/* What is known of a frame besides its pixels. */
#ifndef ENGINE_IO_COMMON_FRAME_INFO_H
#define ENGINE_IO_COMMON_FRAME_INFO_H

#include <pyrapipe/image.h>

#include <stdbool.h>

typedef enum io_container {
    CONTAINER_NONE,
    CONTAINER_PNG,
    CONTAINER_Y4M,
    CONTAINER_RAW,
    CONTAINER_TIFF
} io_container;

typedef struct io_shape {
    int width, height;
    pyra_format format;
    int bits; /* 0: the format's */
    pyra_range range;
    pyra_matrix matrix;
} io_shape;

typedef struct io_ratio {
    uint32_t num, den; /* 0: unknown */
} io_ratio;

typedef enum io_siting { SITING_JPEG, SITING_MPEG2, SITING_PALDV } io_siting;

typedef struct io_video_tags {
    io_ratio rate, aspect;
    char interlacing; /* as in Y4M; 0: not given */
    io_siting siting;
} io_video_tags;

/* What a page of a TIFF file said, so that one is written alike. */
typedef struct io_tiff_tags {
    bool is_tiff;
    bool is_signed;        /* its samples have been raised by half their range */
    bool is_premultiplied; /* its colours have been divided by alpha */
    bool is_padded;        /* its fourth channel is not said to be alpha */
    uint16_t resolution_unit;
    io_ratio resolution[2];
} io_tiff_tags;

#define NO_NUMBER INT64_C(-1)

typedef struct io_frame_info {
    io_shape shape;
    int extra_count; /* images after the first, which have its size */
    pyra_format extra_formats[PYRA_MAX_INPUTS - 1];
    bool declares_alpha[PYRA_MAX_INPUTS]; /* each image's file says so; else it may be padding */

    const char *origin;     /* the file or stream, for messages */
    io_container container; /* of its stream, PNG for any images; none for a file of its own */
    bool is_named;          /* `origin` is a file of its own, or a stack's */
    bool is_live;           /* it arrives in its own time */
    bool is_encore;         /* a loop has come round to it again */
    int64_t number;         /* in its file name, or NO_NUMBER */
    uint64_t page;          /* in a stack, from 1; else 0 */
    int64_t arrived_ns;     /* of a live frame, on the monotonic clock */
    uint64_t stream_frames; /* as the length of its file suggests; 0: unknown */

    /* Tell the watched files that it is made of from any others, across runs. Often there are none.
     */
    uint64_t file_keys[PYRA_MAX_INPUTS];
    int file_key_count;

    io_video_tags video;
    io_tiff_tags tiff;
    const uint8_t *chunks; /* whole PNG chunks that go with the picture */
    size_t chunk_bytes;
} io_frame_info;

/* A copy with its own strings and chunks, in one block for free(). */
io_frame_info *frame_info_clone(const io_frame_info *info);

bool shapes_equal(const io_shape *a, const io_shape *b);
const char *format_name(pyra_format format);

typedef struct io_size_limit {
    uint64_t max_pixels;
    int width, height;    /* the only size that will do; 0: any */
    bool *has_other_size; /* NULL, or where to say that this was the reason */
} io_size_limit;

pyra_status shape_admit(uint64_t width, uint64_t height, const io_size_limit *limit,
                        pyra_error *error);

/* Sets the size of `shape`, if that is within the limits. */
pyra_status shape_set_size(io_shape *shape, uint64_t width, uint64_t height, uint64_t max_pixels,
                           pyra_error *error);

#endif
