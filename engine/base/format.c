/* The one table of pixel formats. */
#include "format.h"

#include "sizes.h"

#include <string.h>
#include <strings.h>

/* clang-format off */
#define GRAY(name, bytes, bits) {name, PYRA_MODEL_GRAY, bytes, bits, 0, 1, 0, 0, {{0, 0, 1}}}
#define GRAY_ALPHA(name, bytes) \
    {name, PYRA_MODEL_GRAY, bytes, 8 * (bytes), 0, 1, 0, 0, {{0, 0, 2}, [3] = {0, 1, 2}}}
#define RGB(name, bytes, red, step) \
    {name, PYRA_MODEL_RGB, bytes, 8 * (bytes), 0, 1, 0, 0, \
     {{0, red, step}, {0, 1, step}, {0, 2 - (red), step}, {0, 3, (step) == 4 ? 4 : 0}}}
#define SEMIPLANAR(name, bytes, bits) \
    {name, PYRA_MODEL_YUV, bytes, bits, 8 * (bytes) - (bits), 2, 1, 1, \
     {{0, 0, 1}, {1, 0, 2}, {1, 1, 2}}}
#define PACKED_422(name, y, u) \
    {name, PYRA_MODEL_YUV, 1, 8, 0, 1, 1, 0, {{0, y, 2}, {0, u, 4}, {0, (u) + 2, 4}}}
#define PLANAR(name, bits, shift_x, shift_y) \
    {name, PYRA_MODEL_YUV, ((bits) + 7) / 8, bits, 0, 3, shift_x, shift_y, \
     {{0, 0, 1}, {1, 0, 1}, {2, 0, 1}}}
#define PACKED(name, bits, packing, pattern) \
    {{name, PYRA_MODEL_GRAY, 1, bits, 0, 1, 0, 0, {{0}}}, NULL, PYRA_PACKING_##packing, \
     PYRA_BAYER_##pattern}
#define MOSAIC(lower, pair, pattern, bytes, bits, packing) \
    {GRAY("bayer_" lower #bits, bytes, bits), "Bayer" pair #bits, PYRA_PACKING_##packing, \
     PYRA_BAYER_##pattern}
#define MOSAICS(lower, pair, pattern) \
    MOSAIC(lower, pair, pattern, 1, 8, BYTES), MOSAIC(lower, pair, pattern, 2, 10, WORDS), \
    MOSAIC(lower, pair, pattern, 2, 12, WORDS), MOSAIC(lower, pair, pattern, 2, 16, WORDS), \
    PACKED("Bayer" pair "10p", 10, LOW_FIRST10, pattern), \
    PACKED("Bayer" pair "12p", 12, LOW_FIRST12, pattern), \
    PACKED("Bayer" pair "12Packed", 12, GIGE12, pattern), \
    PACKED("S" #pattern "10P", 10, MIPI10, pattern), PACKED("S" #pattern "12P", 12, MIPI12, pattern)
/* clang-format on */

static const pyra_format_info formats[] = {
    [PYRA_FORMAT_GRAY] = GRAY("gray", 1, 8),
    [PYRA_FORMAT_GRAY10] = GRAY("gray10", 2, 10),
    [PYRA_FORMAT_GRAY12] = GRAY("gray12", 2, 12),
    [PYRA_FORMAT_GRAY14] = GRAY("gray14", 2, 14),
    [PYRA_FORMAT_GRAY16] = GRAY("gray16", 2, 16),
    [PYRA_FORMAT_GRAYF32] = GRAY("grayf32", 4, 32),
    [PYRA_FORMAT_YA8] = GRAY_ALPHA("ya8", 1),
    [PYRA_FORMAT_YA16] = GRAY_ALPHA("ya16", 2),
    [PYRA_FORMAT_RGB24] = RGB("rgb24", 1, 0, 3),
    [PYRA_FORMAT_BGR24] = RGB("bgr24", 1, 2, 3),
    [PYRA_FORMAT_RGBA] = RGB("rgba", 1, 0, 4),
    [PYRA_FORMAT_BGRA] = RGB("bgra", 1, 2, 4),
    [PYRA_FORMAT_RGB48] = RGB("rgb48", 2, 0, 3),
    [PYRA_FORMAT_RGBA64] = RGB("rgba64", 2, 0, 4),
    [PYRA_FORMAT_NV12] = SEMIPLANAR("nv12", 1, 8),
    [PYRA_FORMAT_P010] = SEMIPLANAR("p010", 2, 10),
    [PYRA_FORMAT_YUYV422] = PACKED_422("yuyv422", 0, 1),
    [PYRA_FORMAT_UYVY422] = PACKED_422("uyvy422", 1, 0),
    [PYRA_FORMAT_YUV420P] = PLANAR("yuv420p", 8, 1, 1),
    [PYRA_FORMAT_YUV420P10] = PLANAR("yuv420p10", 10, 1, 1),
    [PYRA_FORMAT_YUV420P12] = PLANAR("yuv420p12", 12, 1, 1),
    [PYRA_FORMAT_YUV420P16] = PLANAR("yuv420p16", 16, 1, 1),
    [PYRA_FORMAT_YUV422P] = PLANAR("yuv422p", 8, 1, 0),
    [PYRA_FORMAT_YUV422P10] = PLANAR("yuv422p10", 10, 1, 0),
    [PYRA_FORMAT_YUV422P12] = PLANAR("yuv422p12", 12, 1, 0),
    [PYRA_FORMAT_YUV422P16] = PLANAR("yuv422p16", 16, 1, 0),
    [PYRA_FORMAT_YUV444P] = PLANAR("yuv444p", 8, 0, 0),
    [PYRA_FORMAT_YUV444P10] = PLANAR("yuv444p10", 10, 0, 0),
    [PYRA_FORMAT_YUV444P12] = PLANAR("yuv444p12", 12, 0, 0),
    [PYRA_FORMAT_YUV444P16] = PLANAR("yuv444p16", 16, 0, 0),
};

typedef struct raw_format {
    pyra_format_info info;
    const char *alias;
    pyra_packing packing;
    pyra_bayer bayer;
} raw_format;

/* In the order of pyra_format. */
static const raw_format raw_formats[] = {
    PACKED("Mono10p", 10, LOW_FIRST10, NONE),
    PACKED("Mono12p", 12, LOW_FIRST12, NONE),
    PACKED("Mono12Packed", 12, GIGE12, NONE),
    PACKED("Y10P", 10, MIPI10, NONE),
    PACKED("Y12P", 12, MIPI12, NONE),
    MOSAICS("rggb", "RG", RGGB),
    MOSAICS("bggr", "BG", BGGR),
    MOSAICS("grbg", "GR", GRBG),
    MOSAICS("gbrg", "GB", GBRG),
};

static const raw_format *as_raw(pyra_format format)
{
    const size_t index = (size_t)format - PYRA_FORMAT_FIRST_RAW;
    return index < COUNT_OF(raw_formats) ? &raw_formats[index] : NULL;
}

const pyra_format_info *pyra_format_describe(pyra_format format)
{
    if (as_raw(format))
        return &as_raw(format)->info;
    return format != PYRA_FORMAT_NONE && (size_t)format < COUNT_OF(formats) ? &formats[format]
                                                                            : NULL;
}

pyra_packing format_packing(pyra_format format)
{
    return as_raw(format) ? as_raw(format)->packing
                          : (pyra_packing)(PYRA_PACKING_BYTES + formats[format].sample_bytes / 2);
}

pyra_bayer format_bayer(pyra_format format)
{
    return as_raw(format) ? as_raw(format)->bayer : PYRA_BAYER_NONE;
}

pyra_format pyra_format_developed(pyra_format format, pyra_bayer bayer)
{
    const pyra_format_info *info = pyra_format_describe(format);
    if (!info || !format_has_one_channel(format))
        return format;
    if (bayer || format_bayer(format))
        return info->bits == 8 ? PYRA_FORMAT_RGB24 : PYRA_FORMAT_RGB48;
    return !as_raw(format) ? format : info->bits == 10 ? PYRA_FORMAT_GRAY10 : PYRA_FORMAT_GRAY12;
}

static bool is_name(const char *name, const char *known)
{
    return known && strncasecmp(name, known, strlen(known)) == 0 &&
           (name[strlen(known)] == '\0' || strcasecmp(name + strlen(known), "le") == 0);
}

pyra_format pyra_format_from_name(const char *name)
{
    if (!name)
        return PYRA_FORMAT_NONE;
    if (strcasecmp(name, "gray8") == 0) /* ffmpeg takes both */
        return PYRA_FORMAT_GRAY;
    for (size_t format = 1; format < COUNT_OF(formats); format++)
        if (is_name(name, formats[format].name))
            return (pyra_format)format;
    for (size_t i = 0; i < COUNT_OF(raw_formats); i++)
        if (is_name(name, raw_formats[i].info.name) || is_name(name, raw_formats[i].alias))
            return (pyra_format)(PYRA_FORMAT_FIRST_RAW + i);
    return PYRA_FORMAT_NONE;
}

size_t pyra_plane_row_bytes(pyra_format format, int plane, int width)
{
    const pyra_format_info *info = pyra_format_describe(format);
    if (as_raw(format))
        return plane == 0 && width > 0 && width <= PYRA_MAX_SIDE
                   ? (size_t)pyra_packed_bytes(as_raw(format)->packing, width)
                   : 0;
    size_t row_samples = 0;
    for (int c = 0; info && width > 0 && c < 4; c++) {
        const int shift = c == 1 || c == 2 ? info->chroma_shift_x : 0;
        const size_t span = divide_up((size_t)width, (size_t)1 << shift) * info->channels[c].step;
        if (info->channels[c].plane == plane)
            row_samples = LARGER(row_samples, span);
    }
    return info ? row_samples * info->sample_bytes : 0;
}

int pyra_plane_rows(pyra_format format, int plane, int height)
{
    const pyra_format_info *info = pyra_format_describe(format);
    if (!info || plane < 0 || plane >= info->plane_count || height < 1)
        return 0;
    return plane == 0 ? height : ((height - 1) >> info->chroma_shift_y) + 1;
}
