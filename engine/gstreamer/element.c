/* The GStreamer element: a video filter that is a client of the public API. */
#include "chain.h"
#include "devices.h"
#include "formats.h"
#include "properties.h"

typedef GstVideoFilterClass GstPyrapipeClass;
GType gst_pyrapipe_get_type(void);
/* NOLINTNEXTLINE(performance-no-int-to-ptr): inside GLib's macro */
G_DEFINE_TYPE(GstPyrapipe, gst_pyrapipe, GST_TYPE_VIDEO_FILTER)

static gboolean set_info(GstVideoFilter *filter, GstCaps *input_caps, GstVideoInfo *input,
                         GstCaps *output_caps, GstVideoInfo *output)
{
    (void)input_caps, (void)output_caps, (void)output;
    GstPyrapipe *self = (GstPyrapipe *)filter;
    pyra_error error;
    if (chain_follow_caps(self, input, &error) == PYRA_OK)
        return TRUE;
    GST_ELEMENT_ERROR(self, LIBRARY, SETTINGS, ("%s", error.message), (NULL));
    return FALSE;
}

static GstFlowReturn transform_frame(GstVideoFilter *filter, GstVideoFrame *input,
                                     GstVideoFrame *output)
{
    GstPyrapipe *self = (GstPyrapipe *)filter;
    chain_prepare_frame(self, &filter->in_info);
    if (chain_is_empty(self->running_effects))
        return gst_video_frame_copy(output, input) ? GST_FLOW_OK : GST_FLOW_ERROR;
    const pyra_image from = image_of_frame(input), to = image_of_frame(output);
    pyra_error error;
    const pyra_status status = pyra_process(self->engine, &from, &to, &error);
    if (status == PYRA_OK)
        return GST_FLOW_OK;
    if (status == PYRA_ERROR_DEVICE) { /* later frames may well succeed */
        GST_ELEMENT_WARNING(self, STREAM, FAILED, ("%s", error.message), (NULL));
        return GST_BASE_TRANSFORM_FLOW_DROPPED;
    }
    GST_ELEMENT_ERROR(self, STREAM, FAILED, ("%s", error.message), (NULL));
    return GST_FLOW_ERROR;
}

static gboolean sink_event(GstBaseTransform *transform, GstEvent *event)
{
    /* It comes in turn with the frames. A DISCONT flag would also mark each that a camera drops. */
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
        ((GstPyrapipe *)transform)->has_gap = TRUE;
    return GST_BASE_TRANSFORM_CLASS(gst_pyrapipe_parent_class)->sink_event(transform, event);
}

static gboolean start(GstBaseTransform *transform)
{
    devices_find_context((GstPyrapipe *)transform);
    return TRUE;
}

static gboolean stop(GstBaseTransform *transform)
{
    chain_stop((GstPyrapipe *)transform);
    return TRUE;
}

static void finalize(GObject *object)
{
    GstPyrapipe *self = (GstPyrapipe *)object;
    g_free(self->effects);
    g_free(self->plugin);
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
    g_autoptr(GstCaps) caps = supported_caps();
    gst_element_class_add_pad_template(
        element_class, gst_pad_template_new("sink", GST_PAD_SINK, GST_PAD_ALWAYS, caps));
    gst_element_class_add_pad_template(
        element_class, gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));

    install_properties(G_OBJECT_CLASS(filter_class));
    G_OBJECT_CLASS(filter_class)->finalize = finalize;
    GST_BASE_TRANSFORM_CLASS(filter_class)->start = start;
    GST_BASE_TRANSFORM_CLASS(filter_class)->stop = stop;
    GST_BASE_TRANSFORM_CLASS(filter_class)->sink_event = sink_event;
    filter_class->set_info = set_info;
    filter_class->transform_frame = transform_frame;
}

static gboolean register_element(GstPlugin *plugin)
{
    return gst_element_register(plugin, "pyrapipe", GST_RANK_NONE, gst_pyrapipe_get_type());
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, pyrapipe,
                  "Real-time Laplacian-pyramid effects", register_element, VERSION, "MIT/X11",
                  PACKAGE, PACKAGE)
