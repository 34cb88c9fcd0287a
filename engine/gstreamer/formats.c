#include "formats.h"

#include "choices.h"

/* clang-format off */
#define MOSAICS(prefix, PATTERN) \
    {prefix, .engine = PYRA_FORMAT_BAYER_##PATTERN##8}, \
    {prefix "10le", .engine = PYRA_FORMAT_BAYER_##PATTERN##10}, \
    {prefix "12le", .engine = PYRA_FORMAT_BAYER_##PATTERN##12}, \
    {prefix "14le", .engine = PYRA_FORMAT_BAYER_##PATTERN##16, .bits = 14}, \
    {prefix "16le", .engine = PYRA_FORMAT_BAYER_##PATTERN##16}
/* clang-format on */

static const video_format formats[] = {
    {"I420", .engine = PYRA_FORMAT_YUV420P},
    {"NV12", .engine = PYRA_FORMAT_NV12},
    {"YUY2", .engine = PYRA_FORMAT_YUYV422},
    {"UYVY", .engine = PYRA_FORMAT_UYVY422},
    {"Y42B", .engine = PYRA_FORMAT_YUV422P},
    {"Y444", .engine = PYRA_FORMAT_YUV444P},
    {"P010_10LE", .engine = PYRA_FORMAT_P010},
    {"I420_10LE", .engine = PYRA_FORMAT_YUV420P10},
    {"I420_12LE", .engine = PYRA_FORMAT_YUV420P12},
    {"I422_10LE", .engine = PYRA_FORMAT_YUV422P10},
    {"I422_12LE", .engine = PYRA_FORMAT_YUV422P12},
    {"Y444_10LE", .engine = PYRA_FORMAT_YUV444P10},
    {"Y444_12LE", .engine = PYRA_FORMAT_YUV444P12},
    {"Y444_16LE", .engine = PYRA_FORMAT_YUV444P16},
    {"RGB", .engine = PYRA_FORMAT_RGB24},
    {"BGR", .engine = PYRA_FORMAT_BGR24},
    {"RGBA", .engine = PYRA_FORMAT_RGBA},
    {"BGRA", .engine = PYRA_FORMAT_BGRA},
    {"RGBx", .engine = PYRA_FORMAT_RGBA, .has_padding = TRUE},
    {"BGRx", .engine = PYRA_FORMAT_BGRA, .has_padding = TRUE},
    {"RGBA64_LE", .engine = PYRA_FORMAT_RGBA64},
    {"GRAY8", .engine = PYRA_FORMAT_GRAY},
    {"GRAY16_LE", .engine = PYRA_FORMAT_GRAY16},
    MOSAICS("bggr", BGGR),
    MOSAICS("rggb", RGGB),
    MOSAICS("grbg", GRBG),
    MOSAICS("gbrg", GBRG),
};

const video_format *format_at(size_t index)
{
    return index < G_N_ELEMENTS(formats) ? &formats[index] : NULL;
}

const video_format *format_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_strcmp0(formats[i].name, name) == 0)
            return &formats[i];
    return NULL;
}

gboolean format_is_mosaic(const video_format *format)
{
    return format->engine >= PYRA_FORMAT_BAYER_RGGB8;
}

gboolean format_has_alpha(const video_format *format)
{
    return pyra_format_describe(format->engine)->channels[3].step && !format->has_padding;
}

const char *format_media(const video_format *format)
{
    return format_is_mosaic(format) ? MOSAIC_MEDIA : RAW_MEDIA;
}

static GstStructure *all_of(const char *media)
{
    GstStructure *all = gst_structure_new(
        media, "width", GST_TYPE_INT_RANGE, 1, PYRA_MAX_SIDE, "height", GST_TYPE_INT_RANGE, 1,
        PYRA_MAX_SIDE, "framerate", GST_TYPE_FRACTION_RANGE, 0, 1, G_MAXINT, 1, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_equal(format_media(&formats[i]), media))
            choices_add(all, "format", formats[i].name);
    return all;
}

GstCaps *supported_caps(GstPadDirection pad)
{
    return gst_caps_new_full(all_of(RAW_MEDIA), pad == GST_PAD_SINK ? all_of(MOSAIC_MEDIA) : NULL,
                             NULL);
}

gboolean frames_from_caps(video_frames *frames, const GstCaps *caps)
{
    GstVideoInfo *info = &frames->info;
    if (!caps || !gst_caps_is_fixed(caps) || !gst_video_info_from_caps(info, caps))
        return FALSE;
    const GstStructure *fields = gst_caps_get_structure(caps, 0);
    frames->format = format_named(gst_structure_get_string(fields, "format"));
    if (!frames->format || !gst_structure_has_name(fields, format_media(frames->format)) ||
        info->width > PYRA_MAX_SIDE)
        return FALSE;
    if (!format_is_mosaic(frames->format))
        return TRUE;
    /* Unlike grey, a mosaic's rows are rounded up to four samples, not four bytes. */
    const int sample_bytes = pyra_format_describe(frames->format->engine)->sample_bytes;
    info->finfo = gst_video_format_get_info(sample_bytes == 1 ? GST_VIDEO_FORMAT_GRAY8
                                                              : GST_VIDEO_FORMAT_GRAY16_LE);
    info->stride[0] = GST_ROUND_UP_4(info->width) * sample_bytes;
    info->size = (gsize)info->stride[0] * (gsize)info->height;
    return TRUE;
}

gboolean frames_are_stored_alike(const video_frames *one, const video_frames *other)
{
    return one->format == other->format && one->info.width == other->info.width &&
           one->info.height == other->info.height;
}
