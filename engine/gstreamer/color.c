#include "color.h"

#include "choices.h"

static pyra_range engine_range(const GstVideoColorimetry *color)
{
    return color->range == GST_VIDEO_COLOR_RANGE_0_255    ? PYRA_RANGE_FULL
           : color->range == GST_VIDEO_COLOR_RANGE_16_235 ? PYRA_RANGE_LIMITED
                                                          : PYRA_RANGE_UNKNOWN;
}

static pyra_matrix engine_matrix(const GstVideoColorimetry *color)
{
    return color->matrix == GST_VIDEO_COLOR_MATRIX_BT601    ? PYRA_MATRIX_BT601
           : color->matrix == GST_VIDEO_COLOR_MATRIX_BT709  ? PYRA_MATRIX_BT709
           : color->matrix == GST_VIDEO_COLOR_MATRIX_BT2020 ? PYRA_MATRIX_BT2020
                                                            : PYRA_MATRIX_UNKNOWN;
}

/* As other elements read it: what is absent or wrong becomes the default for the height. */
static GstVideoColorimetry read_color(const video_format *format, int height, const char *text)
{
    g_autoptr(GstCaps) caps =
        gst_caps_new_simple(RAW_MEDIA, "format", G_TYPE_STRING, format->name, "width", G_TYPE_INT,
                            1, "height", G_TYPE_INT, height, NULL);
    if (text)
        gst_caps_set_simple(caps, "colorimetry", G_TYPE_STRING, text, NULL);
    GstVideoInfo info;
    gst_video_info_init(&info);
    gst_video_info_from_caps(&info, caps);
    return info.colorimetry;
}

gboolean color_converts(const video_format *format, const char *colorimetry, pyra_model other)
{
    const pyra_model own = pyra_format_describe(format->engine)->model;
    /* Grey is a sensor's counts, whatever range its driver names. */
    if (!colorimetry || own == other || own == PYRA_MODEL_GRAY)
        return TRUE;
    const GstVideoColorimetry color = read_color(format, 1, colorimetry);
    if (own == PYRA_MODEL_RGB)
        return engine_range(&color) != PYRA_RANGE_LIMITED;
    return engine_range(&color) && (other == PYRA_MODEL_GRAY || engine_matrix(&color));
}

/* The engine changes the range and the matrix, but neither the curve nor the primaries. */
static GstVideoColorimetry converted_color(const video_format *to, const GstVideoInfo *input)
{
    GstVideoColorimetry color = read_color(to, input->height, NULL);
    if (input->colorimetry.transfer != GST_VIDEO_TRANSFER_UNKNOWN)
        color.transfer = input->colorimetry.transfer;
    if (input->colorimetry.primaries != GST_VIDEO_COLOR_PRIMARIES_UNKNOWN)
        color.primaries = input->colorimetry.primaries;
    return color;
}

static gboolean fixate_colorimetry(GstStructure *output, const video_format *to,
                                   const video_frames *input, pyra_model model)
{
    const GstVideoInfo *info = &input->info;
    const pyra_model target = pyra_format_describe(to->engine)->model;
    const gboolean keeps_samples =
        pyra_format_describe(input->format->engine)->model == model && target == model;
    const GstVideoColorimetry best = keeps_samples ? info->colorimetry : converted_color(to, info);
    g_autofree gchar *chosen = gst_video_colorimetry_to_string(&best);
    if (chosen && !choices_allow(output, "colorimetry", chosen))
        g_clear_pointer(&chosen, g_free);
    /* Downstream may name another curve or other primaries, as it may to videoconvert. */
    const char *asked = NULL;
    for (guint i = 0; !chosen && (asked = choice_at(output, "colorimetry", i)); i++) {
        const GstVideoColorimetry color = read_color(to, info->height, asked);
        const gboolean is_true =
            target != PYRA_MODEL_YUV ? !color.range || color.range == best.range
            : keeps_samples          ? color.range == best.range && color.matrix == best.matrix
                                     : color_converts(to, asked, model);
        if (is_true)
            chosen = g_strdup(asked);
    }
    if (chosen)
        gst_structure_set(output, "colorimetry", G_TYPE_STRING, chosen, NULL);
    return chosen || !gst_structure_has_field(output, "colorimetry");
}

/* Chroma that the engine subsamples is a mean, and so lies between its pixels. */
static void fixate_chroma_site(GstStructure *output, const video_format *to,
                               const video_frames *input)
{
    if (!pyra_format_describe(to->engine)->chroma_shift_x)
        return;
    const gboolean stays = pyra_format_describe(input->format->engine)->chroma_shift_x;
    g_autofree gchar *site = gst_video_chroma_site_to_string(stays ? input->info.chroma_site
                                                                   : GST_VIDEO_CHROMA_SITE_JPEG);
    if (site && choices_allow(output, "chroma-site", site))
        gst_structure_set(output, "chroma-site", G_TYPE_STRING, site, NULL);
}

gboolean color_fixate(GstStructure *output, const video_format *to, const video_frames *input,
                      pyra_model model)
{
    fixate_chroma_site(output, to, input);
    return fixate_colorimetry(output, to, input, model);
}

void color_describe(pyra_config *config, const video_pair *frames)
{
    const GstVideoInfo *info =
        GST_VIDEO_INFO_IS_YUV(&frames->input.info) ? &frames->input.info : &frames->output.info;
    if (!GST_VIDEO_INFO_IS_YUV(info))
        return;
    config->range = engine_range(&info->colorimetry);
    config->matrix = engine_matrix(&info->colorimetry);
}
