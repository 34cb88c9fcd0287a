/* Status codes, pixel formats and images: the vocabulary that the other headers share. */
#ifndef PYRAPIPE_IMAGE_H
#define PYRAPIPE_IMAGE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PYRA_API __attribute__((visibility("default")))

#define PYRA_MAX_SIDE 32768 /* pixels */
#define PYRA_MAX_PLANES 4
#define PYRA_MAX_INPUTS 9 /* images that make one output frame */
#define PYRA_MAX_STEPS 8  /* effects in a chain */

#define PYRA_STATUS_LIST(X)                                                                        \
    X(PYRA_OK, 0, "success")                                                                       \
    X(PYRA_AGAIN, 1, "not now; try again")                                                         \
    X(PYRA_END, 2, "nothing more will come")                                                       \
    X(PYRA_ERROR_ARGUMENT, -1, "wrong argument, setting, effect or parameter")                     \
    X(PYRA_ERROR_STATE, -2, "call out of order")                                                   \
    X(PYRA_ERROR_LIMIT, -3, "past a limit")                                                        \
    X(PYRA_ERROR_MEMORY, -4, "out of memory")                                                      \
    X(PYRA_ERROR_SYSTEM, -5, "a system call failed")                                               \
    X(PYRA_ERROR_PLUGIN, -6, "unusable plugin")                                                    \
    X(PYRA_ERROR_BACKEND, -7, "the back end cannot start")                                         \
    X(PYRA_ERROR_DEVICE, -8, "the back end failed while running")

/* Errors are negative. */
typedef enum pyra_status {
#define PYRA_STATUS_ENUMERATOR(name, value, text) name = (value),
    PYRA_STATUS_LIST(PYRA_STATUS_ENUMERATOR)
#undef PYRA_STATUS_ENUMERATOR
} pyra_status;

/* Owned by the caller, and written when a call returns an error. Any call accepts NULL. */
typedef struct pyra_error {
    char message[1024];
} pyra_error;

PYRA_API const char *pyra_status_name(pyra_status status);
PYRA_API const char *pyra_status_text(pyra_status status);

/* Laid out as ffmpeg's formats of the same names, with little-endian samples. */
typedef enum pyra_format {
    PYRA_FORMAT_NONE,
    PYRA_FORMAT_GRAY,
    PYRA_FORMAT_GRAY16,
    PYRA_FORMAT_GRAYF32,
    PYRA_FORMAT_RGB24,
    PYRA_FORMAT_RGBA,
    PYRA_FORMAT_RGB48,
    PYRA_FORMAT_RGBA64,
    PYRA_FORMAT_GRAY10,
    PYRA_FORMAT_GRAY12,
    PYRA_FORMAT_YA8,
    PYRA_FORMAT_YA16,
    PYRA_FORMAT_BGR24,
    PYRA_FORMAT_BGRA,
    PYRA_FORMAT_NV12,
    PYRA_FORMAT_P010,
    PYRA_FORMAT_YUYV422,
    PYRA_FORMAT_UYVY422,
    PYRA_FORMAT_YUV420P,
    PYRA_FORMAT_YUV420P10,
    PYRA_FORMAT_YUV420P12,
    PYRA_FORMAT_YUV420P16,
    PYRA_FORMAT_YUV422P,
    PYRA_FORMAT_YUV422P10,
    PYRA_FORMAT_YUV422P12,
    PYRA_FORMAT_YUV422P16,
    PYRA_FORMAT_YUV444P,
    PYRA_FORMAT_YUV444P10,
    PYRA_FORMAT_YUV444P12,
    PYRA_FORMAT_YUV444P16,
    PYRA_FORMAT_GRAY14,

    /* Raw formats, as sensors give them, are only read. Each row starts on a byte. */
    PYRA_FORMAT_FIRST_RAW = 256,
    PYRA_FORMAT_MONO10P = PYRA_FORMAT_FIRST_RAW, /* these three are GenICam's */
    PYRA_FORMAT_MONO12P,
    PYRA_FORMAT_MONO12PACKED,
    PYRA_FORMAT_Y10P, /* these two are V4L2's and MIPI's */
    PYRA_FORMAT_Y12P,
    /* Mosaics, stored as gray, gray10, gray12, gray16, and the five above. */
    PYRA_FORMAT_BAYER_RGGB8,
    PYRA_FORMAT_BAYER_RGGB10,
    PYRA_FORMAT_BAYER_RGGB12,
    PYRA_FORMAT_BAYER_RGGB16,
    PYRA_FORMAT_BAYER_RGGB10P,
    PYRA_FORMAT_BAYER_RGGB12P,
    PYRA_FORMAT_BAYER_RGGB12PACKED,
    PYRA_FORMAT_BAYER_RGGB10_MIPI,
    PYRA_FORMAT_BAYER_RGGB12_MIPI,
    PYRA_FORMAT_BAYER_BGGR8,
    PYRA_FORMAT_BAYER_BGGR10,
    PYRA_FORMAT_BAYER_BGGR12,
    PYRA_FORMAT_BAYER_BGGR16,
    PYRA_FORMAT_BAYER_BGGR10P,
    PYRA_FORMAT_BAYER_BGGR12P,
    PYRA_FORMAT_BAYER_BGGR12PACKED,
    PYRA_FORMAT_BAYER_BGGR10_MIPI,
    PYRA_FORMAT_BAYER_BGGR12_MIPI,
    PYRA_FORMAT_BAYER_GRBG8,
    PYRA_FORMAT_BAYER_GRBG10,
    PYRA_FORMAT_BAYER_GRBG12,
    PYRA_FORMAT_BAYER_GRBG16,
    PYRA_FORMAT_BAYER_GRBG10P,
    PYRA_FORMAT_BAYER_GRBG12P,
    PYRA_FORMAT_BAYER_GRBG12PACKED,
    PYRA_FORMAT_BAYER_GRBG10_MIPI,
    PYRA_FORMAT_BAYER_GRBG12_MIPI,
    PYRA_FORMAT_BAYER_GBRG8,
    PYRA_FORMAT_BAYER_GBRG10,
    PYRA_FORMAT_BAYER_GBRG12,
    PYRA_FORMAT_BAYER_GBRG16,
    PYRA_FORMAT_BAYER_GBRG10P,
    PYRA_FORMAT_BAYER_GBRG12P,
    PYRA_FORMAT_BAYER_GBRG12PACKED,
    PYRA_FORMAT_BAYER_GBRG10_MIPI,
    PYRA_FORMAT_BAYER_GBRG12_MIPI
} pyra_format;

/* The colours of a mosaic's first two samples, and of the two below them. */
typedef enum pyra_bayer {
    PYRA_BAYER_NONE,
    PYRA_BAYER_RGGB,
    PYRA_BAYER_BGGR,
    PYRA_BAYER_GRBG,
    PYRA_BAYER_GBRG
} pyra_bayer;

typedef enum pyra_model { PYRA_MODEL_GRAY, PYRA_MODEL_RGB, PYRA_MODEL_YUV } pyra_model;

/* Of YUV samples. Grey and RGB are always full range. */
typedef enum pyra_range { PYRA_RANGE_UNKNOWN, PYRA_RANGE_LIMITED, PYRA_RANGE_FULL } pyra_range;

typedef enum pyra_matrix {
    PYRA_MATRIX_UNKNOWN,
    PYRA_MATRIX_BT601,
    PYRA_MATRIX_BT709,
    PYRA_MATRIX_BT2020
} pyra_matrix;

/* Sample x of a channel is sample `offset + x * step` of a row of `plane`. Step 0: no channel. */
typedef struct pyra_channel_info {
    uint8_t plane, offset, step;
} pyra_channel_info;

typedef struct pyra_format_info {
    const char *name;
    pyra_model model;
    uint8_t sample_bytes; /* 1, 2, or 4 for float */
    uint8_t bits;         /* significant ones */
    uint8_t low_padding_bits;
    uint8_t plane_count;
    uint8_t chroma_shift_x, chroma_shift_y; /* log2 of the subsampling */
    pyra_channel_info channels[4];          /* R G B or Y U V or grey alone, then alpha */
} pyra_format_info;

/* NULL for no format. Formats are numbered without gaps from 1, and raw ones from
 * PYRA_FORMAT_FIRST_RAW. A mosaic is described as grey, and packed samples as bytes with no
 * channel.
 */
PYRA_API const pyra_format_info *pyra_format_describe(pyra_format format);

/* Takes any letter case, with or without "le". PYRA_FORMAT_NONE for an unknown name. */
PYRA_API pyra_format pyra_format_from_name(const char *name);

/* The default output for such frames: gray10 or gray12 for packed grey, rgb24 or rgb48 for a
 * mosaic, and else `format`. `bayer` is as in pyra_config. */
PYRA_API pyra_format pyra_format_developed(pyra_format format, pyra_bayer bayer);

/* The extent of one plane without padding; 0 where the format has no such plane. */
PYRA_API size_t pyra_plane_row_bytes(pyra_format format, int plane, int width);
PYRA_API int pyra_plane_rows(pyra_format format, int plane, int height);

/* Pixels in host memory, at any alignment. A negative stride means bottom-up rows. It never grows,
 * so one that the library lends can be copied. */
typedef struct pyra_image {
    size_t size; /* sizeof(pyra_image) */
    int width, height;
    pyra_format format;
    void *data[PYRA_MAX_PLANES]; /* the top row of each plane */
    ptrdiff_t stride_bytes[PYRA_MAX_PLANES];
} pyra_image;

/* Describes packed planes that follow each other from `data`. Returns their length in bytes, or 0
 * for a wrong size or format. With NULL for `data`, it only measures. */
PYRA_API size_t pyra_image_wrap(pyra_image *image, size_t image_size, int width, int height,
                                pyra_format format, void *data);

/* Copies between images of one size and format. Padding is neither read nor written. */
PYRA_API pyra_status pyra_image_copy(const pyra_image *to, const pyra_image *from,
                                     pyra_error *error);

#ifdef __cplusplus
}
#endif
#endif
