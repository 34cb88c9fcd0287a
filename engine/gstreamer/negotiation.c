#include "negotiation.h"

#include "choices.h"
#include "color.h"

static const pyra_format_info *describe(const video_format *format)
{
    return pyra_format_describe(format->engine);
}

static gboolean is_developed(const pyra_config *settings, const video_format *input)
{
    return format_is_mosaic(input) || settings->bayer;
}

static pyra_model picture_model(const pyra_config *settings, const video_format *input)
{
    return is_developed(settings, input) ? PYRA_MODEL_RGB : describe(input)->model;
}

/* A converter upstream must not be invited to pass on frames that the settings do not fit. */
static gboolean fits_settings(const pyra_config *settings, const video_format *input)
{
    const pyra_format_info *info = describe(input);
    const gboolean may_have_fewer = info->sample_bytes == 2 && !info->low_padding_bits;
    return (!settings->bayer || info->model == PYRA_MODEL_GRAY) &&
           (!settings->bits || settings->bits == info->bits ||
            (may_have_fewer && settings->bits < info->bits));
}

static gboolean converts(const pyra_config *settings, const video_format *from,
                         const video_format *to)
{
    /* The engine would pass the padding on as alpha. */
    if (format_is_mosaic(to) || (from->has_padding && format_has_alpha(to)))
        return FALSE;
    return fits_settings(settings, from) && (from != to || is_developed(settings, from));
}

/* One structure of the given caps, and the pad that it is on. */
typedef struct side {
    const pyra_config *settings;
    const GstStructure *fields;
    gboolean is_input;
} side;

/* Whether `other` can be on the other pad, with the same colorimetry or with one of its own. */
static gboolean reaches(const side *known, const video_format *other, gboolean keeps_color)
{
    const pyra_config *settings = known->settings;
    const char *colorimetry = gst_structure_get_string(known->fields, "colorimetry");
    const video_format *own = NULL;
    for (size_t i = 0; (own = format_at(i)); i++) {
        const video_format *from = known->is_input ? own : other;
        const video_format *to = known->is_input ? other : own;
        const pyra_model source = picture_model(settings, from), target = describe(to)->model;
        if (keeps_color == (source == target && !is_developed(settings, from)) &&
            converts(settings, from, to) &&
            gst_structure_has_name(known->fields, format_media(own)) &&
            choices_allow(known->fields, "format", own->name) &&
            color_converts(own, colorimetry, known->is_input ? target : source))
            return TRUE;
    }
    return FALSE;
}

static GstCaps *add_conversions(GstCaps *offer, const side *known, const char *media,
                                gboolean keeps_color)
{
    g_autoptr(GstStructure) fields = gst_structure_copy(known->fields);
    gst_structure_set_name(fields, media);
    gst_structure_remove_fields(fields, "format", "chroma-site", NULL);
    if (!keeps_color)
        gst_structure_remove_field(fields, "colorimetry");
    const video_format *other = NULL;
    for (size_t i = 0; (other = format_at(i)); i++)
        if (g_str_equal(format_media(other), media) && reaches(known, other, keeps_color))
            choices_add(fields, "format", other->name);
    if (!gst_structure_has_field(fields, "format"))
        return offer;
    return gst_caps_merge_structure(offer, g_steal_pointer(&fields));
}

/* Whether frames that upstream can make would need no conversion here. */
static gboolean can_be_kept(const pyra_config *settings, GstCaps *same, GstCaps *upstream)
{
    g_autoptr(GstCaps) common = gst_caps_intersect(same, upstream);
    const video_format *format = NULL;
    for (guint i = 0; i < gst_caps_get_size(common); i++) {
        const GstStructure *fields = gst_caps_get_structure(common, i);
        for (guint j = 0; (format = format_named(choice_at(fields, "format", j))); j++)
            if (fits_settings(settings, format))
                return TRUE;
    }
    return FALSE;
}

GstCaps *negotiation_offer(const pyra_config *settings, GstPadDirection pad, const GstCaps *caps,
                           GstCaps *upstream)
{
    g_autoptr(GstCaps) supported = supported_caps(pad);
    g_autoptr(GstCaps) given =
        gst_caps_intersect_full((GstCaps *)caps, supported, GST_CAPS_INTERSECT_FIRST);
    GstCaps *offer = gst_caps_new_empty();
    for (guint i = 0; !settings->bayer && i < gst_caps_get_size(given); i++) {
        const GstStructure *fields = gst_caps_get_structure(given, i);
        if (gst_structure_has_name(fields, RAW_MEDIA))
            gst_caps_append_structure(offer, gst_structure_copy(fields));
    }
    /* videoconvert ignores the order of an offer, and may pick what cannot be converted after all:
     * caps have no way to say "any matrix but this". So it is shown no conversions. */
    const gboolean is_enough = upstream && can_be_kept(settings, offer, upstream);
    for (guint i = 0; !is_enough && i < gst_caps_get_size(given); i++) {
        const side known = {settings, gst_caps_get_structure(given, i), pad == GST_PAD_SINK};
        offer = add_conversions(offer, &known, RAW_MEDIA, TRUE);
        offer = add_conversions(offer, &known, RAW_MEDIA, FALSE);
        offer = add_conversions(offer, &known, MOSAIC_MEDIA, FALSE);
    }
    return offer;
}

/* Lower is better. */
static guint64 cost_of(const pyra_config *settings, const video_format *from,
                       const video_format *to)
{
    const pyra_format_info *source = describe(from), *target = describe(to);
    const pyra_model model = picture_model(settings, from);
    const int bits = settings->bits ? settings->bits : from->bits ? from->bits : source->bits;
    const int source_shifts =
        model == PYRA_MODEL_GRAY ? 2 : source->chroma_shift_x + source->chroma_shift_y;
    const int target_shifts = target->chroma_shift_x + target->chroma_shift_y;
    /* What is lost and then what is wasted, the gravest first. */
    const int faults[] = {
        model != PYRA_MODEL_GRAY && target->model == PYRA_MODEL_GRAY,
        format_has_alpha(from) && !format_has_alpha(to),
        bits - target->bits,
        target_shifts - source_shifts,
        model != target->model,
        target->bits - bits,
        source_shifts - target_shifts,
        format_has_alpha(to) && !format_has_alpha(from),
    };
    guint64 cost = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        cost = cost << 8 | (guint64)MAX(faults[i], 0);
    return cost;
}

/* What the input leaves unsaid has its usual meaning, not the first of downstream's range. */
static void fixate_the_rest(GstStructure *fields)
{
    if (gst_structure_has_field(fields, "pixel-aspect-ratio"))
        gst_structure_fixate_field_nearest_fraction(fields, "pixel-aspect-ratio", 1, 1);
    if (gst_structure_has_field(fields, "interlace-mode"))
        gst_structure_fixate_field_string(fields, "interlace-mode", "progressive");
    if (gst_structure_has_field(fields, "multiview-mode"))
        gst_structure_fixate_field_string(fields, "multiview-mode", "mono");
    gst_structure_fixate(fields);
}

GstCaps *negotiation_pick(const pyra_config *settings, GstCaps *input, const GstCaps *allowed)
{
    video_frames from;
    if (!frames_from_caps(&from, input))
        return gst_caps_new_empty();
    if (!is_developed(settings, from.format) && gst_caps_can_intersect(input, allowed)) {
        /* The template adds a frame rate to caps that lack one. */
        g_autoptr(GstCaps) supported = supported_caps(GST_PAD_SRC);
        return gst_caps_fixate(gst_caps_intersect(input, supported));
    }

    GstStructure *best = NULL;
    guint64 least = G_MAXUINT64;
    for (guint i = 0; i < gst_caps_get_size(allowed); i++) {
        const GstStructure *fields = gst_caps_get_structure(allowed, i);
        const video_format *to = NULL;
        for (guint j = 0; (to = format_named(choice_at(fields, "format", j))); j++) {
            const guint64 cost = cost_of(settings, from.format, to);
            if (cost >= least)
                continue;
            g_autoptr(GstStructure) output = gst_structure_copy(fields);
            gst_structure_set(output, "format", G_TYPE_STRING, to->name, NULL);
            if (!color_fixate(output, to, &from, picture_model(settings, from.format)))
                continue;
            gst_clear_structure(&best);
            best = g_steal_pointer(&output);
            least = cost;
        }
    }
    if (!best)
        return gst_caps_new_empty();
    fixate_the_rest(best);
    return gst_caps_new_full(best, NULL);
}
