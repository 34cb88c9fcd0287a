/* The GStreamer element: a video filter that is a client of the public API. */
#include "chain.h"
#include "devices.h"
#include "lending.h"
#include "mapping.h"
#include "negotiation.h"
#include "properties.h"

typedef GstVideoFilterClass GstPyrapipeClass;
GType gst_pyrapipe_get_type(void);
/* NOLINTNEXTLINE(performance-no-int-to-ptr): inside GLib's macro */
G_DEFINE_TYPE(GstPyrapipe, gst_pyrapipe, GST_TYPE_VIDEO_FILTER)
#define PARENT GST_BASE_TRANSFORM_CLASS(gst_pyrapipe_parent_class)

static pyra_config settings_of(GstBaseTransform *transform)
{
    GST_OBJECT_LOCK(transform);
    const pyra_config settings = ((GstPyrapipe *)transform)->settings;
    GST_OBJECT_UNLOCK(transform);
    return settings;
}

static GstCaps *transform_caps(GstBaseTransform *transform, GstPadDirection pad, GstCaps *caps,
                               GstCaps *filter)
{
    const pyra_config settings = settings_of(transform);
    /* The filter alone would not do, because a decoder's is wider than what it can make. */
    g_autoptr(GstCaps) upstream =
        pad == GST_PAD_SRC && filter ? gst_pad_peer_query_caps(transform->sinkpad, filter) : NULL;
    g_autoptr(GstCaps) offer = negotiation_offer(&settings, pad, caps, upstream);
    return filter ? gst_caps_intersect_full(filter, offer, GST_CAPS_INTERSECT_FIRST)
                  : g_steal_pointer(&offer);
}

/* As much of `input` as this element could also give, and downstream would take. */
static GstCaps *kept_downstream(GstBaseTransform *transform, GstCaps *input)
{
    g_autoptr(GstCaps) kept = transform_caps(transform, GST_PAD_SINK, input, input);
    return gst_caps_is_empty(kept) ? g_steal_pointer(&kept)
                                   : gst_pad_peer_query_caps(transform->srcpad, kept);
}

static GstCaps *fixate_caps(GstBaseTransform *transform, GstPadDirection pad, GstCaps *caps,
                            GstCaps *others)
{
    if (pad != GST_PAD_SINK)
        return PARENT->fixate_caps(transform, pad, caps, others);
    const pyra_config settings = settings_of(transform);
    g_autoptr(GstCaps) allowed = others;
    /* With nothing downstream the base class proposes the input's caps, even a mosaic's. */
    if (!gst_pad_is_linked(transform->srcpad))
        gst_caps_take(&allowed, negotiation_offer(&settings, pad, caps, NULL));
    /* Another pyrapipe downstream has taken this one for a converter. The last should convert. */
    else if (!gst_caps_can_intersect(caps, allowed))
        allowed = gst_caps_merge(allowed, kept_downstream(transform, caps));
    return negotiation_pick(&settings, caps, allowed);
}

static gboolean set_caps(GstBaseTransform *transform, GstCaps *input, GstCaps *output)
{
    video_pair frames;
    if (!frames_from_caps(&frames.input, input) || !frames_from_caps(&frames.output, output))
        return FALSE;
    pyra_error error;
    if (chain_follow_caps((GstPyrapipe *)transform, &frames, &error) == PYRA_OK)
        return TRUE;
    GST_ELEMENT_ERROR(transform, LIBRARY, SETTINGS, ("%s", error.message), (NULL));
    return FALSE;
}

static gboolean propose_allocation(GstBaseTransform *transform, GstQuery *decided, GstQuery *query)
{
    GstCaps *caps = NULL;
    video_frames frames;
    gst_query_parse_allocation(query, &caps, NULL);
    if (!frames_from_caps(&frames, caps))
        return FALSE;
    lending_propose((GstPyrapipe *)transform, query, &frames);
    /* The video filter adds an ordinary pool where there is none, but knows no mosaic's size. */
    if (!format_is_mosaic(frames.format) && !PARENT->propose_allocation(transform, decided, query))
        return FALSE;
    if (gst_query_get_n_allocation_params(query) == 0)
        gst_query_add_allocation_param(query, NULL, &(GstAllocationParams){.align = 15});
    if (!gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL))
        gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL);
    return TRUE;
}

static gboolean answer_query(GstBaseTransform *transform, GstPadDirection pad, GstQuery *query)
{
    GstPyrapipe *self = (GstPyrapipe *)transform;
    if (!PARENT->query(transform, pad, query))
        return FALSE;
    if (pad != GST_PAD_SRC || GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
        return TRUE;
    gboolean is_live = FALSE;
    GstClockTime least = 0, most = 0;
    gst_query_parse_latency(query, &is_live, &least, &most);
    GST_OBJECT_LOCK(self);
    self->is_live = is_live;
    const GstClockTime own = self->latency.reported;
    GST_OBJECT_UNLOCK(self);
    gst_query_set_latency(query, is_live, least + own,
                          GST_CLOCK_TIME_IS_VALID(most) ? most + own : most);
    return TRUE;
}

static void note_frame_time(GstPyrapipe *self, GstClockTime time)
{
    GST_OBJECT_LOCK(self);
    const gboolean is_news = latency_add(&self->latency, time) && self->is_live;
    GST_OBJECT_UNLOCK(self);
    if (is_news)
        gst_element_post_message(GST_ELEMENT(self), gst_message_new_latency(GST_OBJECT(self)));
}

static GstFlowReturn process(GstPyrapipe *self, const pyra_image *input, const pyra_image *output)
{
    const gboolean is_in_place = !self->is_bypassed && lending_prepare(self, input);
    pyra_error error;
    const GstClockTime start = gst_util_get_timestamp();
    const pyra_status status = self->is_bypassed
                                   ? pyra_image_copy(output, input, &error)
                                   : pyra_process(self->engine, input, output, &error);
    if (status == PYRA_OK) {
        self->frames_in_place += (guint64)is_in_place;
        note_frame_time(self, gst_util_get_timestamp() - start);
        return GST_FLOW_OK;
    }
    if (status == PYRA_ERROR_DEVICE) { /* later frames may well succeed */
        GST_ELEMENT_WARNING(self, STREAM, FAILED, ("%s", error.message), (NULL));
        return GST_BASE_TRANSFORM_FLOW_DROPPED;
    }
    GST_ELEMENT_ERROR(self, STREAM, FAILED, ("%s", error.message), (NULL));
    return GST_FLOW_ERROR;
}

static GstFlowReturn drop_unusable(GstPyrapipe *self, GstBuffer *buffer, const video_frames *frames)
{
    GST_ELEMENT_WARNING(self, STREAM, FORMAT,
                        ("a buffer of %" G_GSIZE_FORMAT " bytes cannot be mapped as %dx%d %s",
                         gst_buffer_get_size(buffer), frames->info.width, frames->info.height,
                         frames->format->name),
                        ("the frame is dropped"));
    return GST_BASE_TRANSFORM_FLOW_DROPPED;
}

static GstFlowReturn transform_buffer(GstBaseTransform *transform, GstBuffer *input,
                                      GstBuffer *output)
{
    GstPyrapipe *self = (GstPyrapipe *)transform;
    chain_prepare_frame(self);
    mapped_frame from, to;
    if (!frame_map(&from, &self->frames.input, input, GST_MAP_READ))
        return drop_unusable(self, input, &self->frames.input);
    if (!frame_map(&to, &self->frames.output, output, GST_MAP_WRITE)) {
        frame_unmap(&from);
        return drop_unusable(self, output, &self->frames.output);
    }
    const GstFlowReturn result = process(self, &from.image, &to.image);
    frame_unmap(&to);
    frame_unmap(&from);
    return result;
}

static gboolean sink_event(GstBaseTransform *transform, GstEvent *event)
{
    /* It comes in turn with the frames. A DISCONT flag would also mark each that a camera drops. */
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
        ((GstPyrapipe *)transform)->has_gap = TRUE;
    return PARENT->sink_event(transform, event);
}

static gboolean start(GstBaseTransform *transform)
{
    devices_find_context((GstPyrapipe *)transform);
    return TRUE;
}

static gboolean stop(GstBaseTransform *transform)
{
    GstPyrapipe *self = (GstPyrapipe *)transform;
    chain_stop(self);
    GST_OBJECT_LOCK(self);
    self->latency = (latency_gauge){0};
    self->is_live = FALSE;
    GST_OBJECT_UNLOCK(self);
    return TRUE;
}

static void finalize(GObject *object)
{
    GstPyrapipe *self = (GstPyrapipe *)object;
    g_free(self->effects);
    g_free(self->plugin);
    sensor_clear(&self->sensor);
    g_rw_lock_clear(&self->engine_lock);
    G_OBJECT_CLASS(gst_pyrapipe_parent_class)->finalize(object);
}

static void gst_pyrapipe_init(GstPyrapipe *self)
{
    g_rw_lock_init(&self->engine_lock);
    /* A video filter drops frames that are late downstream. Here the user must ask for that. */
    gst_base_transform_set_qos_enabled(GST_BASE_TRANSFORM(self), FALSE);
}

static void gst_pyrapipe_class_init(GstPyrapipeClass *filter_class)
{
    GstElementClass *element_class = GST_ELEMENT_CLASS(filter_class);
    gst_element_class_set_static_metadata(
        element_class, "pyrapipe", "Filter/Effect/Video",
        "Laplacian-pyramid detail, denoising and tone mapping on CUDA or the CPU",
        "The pyrapipe authors");
    g_autoptr(GstCaps) inputs = supported_caps(GST_PAD_SINK);
    g_autoptr(GstCaps) outputs = supported_caps(GST_PAD_SRC);
    gst_element_class_add_pad_template(
        element_class, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, inputs));
    gst_element_class_add_pad_template(
        element_class, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, outputs));

    install_properties(G_OBJECT_CLASS(filter_class));
    G_OBJECT_CLASS(filter_class)->finalize = finalize;
    GstBaseTransformClass *transform_class = GST_BASE_TRANSFORM_CLASS(filter_class);
    transform_class->start = start;
    transform_class->stop = stop;
    transform_class->sink_event = sink_event;
    transform_class->query = answer_query;
    transform_class->transform_caps = transform_caps;
    transform_class->fixate_caps = fixate_caps;
    transform_class->propose_allocation = propose_allocation;
    /* The video filter's own two cannot map a mosaic. */
    transform_class->set_caps = set_caps;
    transform_class->transform = transform_buffer;
}

static gboolean register_element(GstPlugin *plugin)
{
    return gst_element_register(plugin, "pyrapipe", GST_RANK_NONE, gst_pyrapipe_get_type());
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, pyrapipe,
                  "Real-time Laplacian-pyramid effects", register_element, VERSION, "MIT/X11",
                  PACKAGE, PACKAGE)
