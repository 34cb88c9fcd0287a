/* The GStreamer element: a video filter that is a client of the public API. */
#include "element.h"

#include "formats.h"

#define BLANKS " \t\n\v\f\r"

typedef GstVideoFilterClass GstPyrapipeClass;
GType gst_pyrapipe_get_type(void);
/* NOLINTNEXTLINE(performance-no-int-to-ptr): inside GLib's macro */
G_DEFINE_TYPE(GstPyrapipe, gst_pyrapipe, GST_TYPE_VIDEO_FILTER)

static void replace_engine(GstPyrapipe *self, pyra_engine *engine)
{
    g_rw_lock_writer_lock(&self->engine_lock);
    pyra_engine *old = self->engine;
    self->engine = engine;
    g_rw_lock_writer_unlock(&self->engine_lock);
    pyra_close(old);
}

/* Opens the engine for these frames and effects, or moves the open one to them. */
static pyra_status configure(GstPyrapipe *self, const GstVideoInfo *info, const gchar *effects,
                             pyra_error *error)
{
    GST_OBJECT_LOCK(self);
    pyra_config config = self->settings;
    g_autofree gchar *plugin = g_strdup(self->plugin);
    GST_OBJECT_UNLOCK(self);

    const char *const plugins[] = {plugin, NULL};
    config.size = sizeof config;
    config.effects = effects;
    config.plugins = plugins;
    config.on_event = post_event;
    config.user = self;
    describe_video(&config, info);
    if (self->engine)
        return pyra_reconfigure(self->engine, &config, error);

    pyra_engine *engine = NULL;
    const pyra_status status = pyra_open(&config, &engine, error);
    replace_engine(self, engine);
    return status;
}

/* The new value of the property, or NULL where it has not been set since the last call. */
static gchar *take_changed_effects(GstPyrapipe *self)
{
    GST_OBJECT_LOCK(self);
    gchar *effects = self->effects_changed ? g_strdup(self->effects) : NULL;
    self->effects_changed = FALSE;
    GST_OBJECT_UNLOCK(self);
    return effects;
}

static gboolean differ_only_in_values(const gchar *one, const gchar *other)
{
    while (*one && *one == *other) {
        const gboolean at_value = *one == '=';
        one += at_value ? strcspn(one, ":" BLANKS) : 1;
        other += at_value ? strcspn(other, ":" BLANKS) : 1;
    }
    return *one == *other;
}

/* Gives each step of the running chain the settings that it has in `effects`. */
static gboolean set_values(pyra_engine *engine, const gchar *effects)
{
    g_auto(GStrv) words = g_strsplit_set(effects, BLANKS, -1);
    int step = 0;
    for (gchar **word = words; *word; word++) {
        const gchar *settings = strchr(*word, ':');
        if (settings && pyra_set(engine, step, settings + 1, NULL) != PYRA_OK)
            return FALSE;
        step += **word != '\0';
    }
    return TRUE;
}

/* New values alone cost nothing and keep the effects' state. A mistake must not end a live
 * stream, so it is a warning and the old chain goes on. */
static void follow_effects(GstPyrapipe *self, const GstVideoInfo *info)
{
    gchar *effects = take_changed_effects(self);
    if (!effects)
        return;
    pyra_error error;
    if ((differ_only_in_values(effects, self->running_effects) &&
         set_values(self->engine, effects)) ||
        configure(self, info, effects, &error) == PYRA_OK) {
        g_free(self->running_effects);
        self->running_effects = effects;
        return;
    }
    set_values(self->engine, self->running_effects);
    GST_ELEMENT_WARNING(self, LIBRARY, SETTINGS, ("%s", error.message),
                        ("'%s' goes on running", self->running_effects));
    g_free(effects);
}

static gboolean set_info(GstVideoFilter *filter, GstCaps *input_caps, GstVideoInfo *input,
                         GstCaps *output_caps, GstVideoInfo *output)
{
    (void)input_caps, (void)output_caps, (void)output;
    GstPyrapipe *self = (GstPyrapipe *)filter;
    if (!self->engine) {
        g_free(self->running_effects);
        g_object_get(self, "effects", &self->running_effects, NULL);
    }
    pyra_error error;
    if (configure(self, input, self->running_effects, &error) == PYRA_OK)
        return TRUE;
    GST_ELEMENT_ERROR(self, LIBRARY, SETTINGS, ("%s", error.message), (NULL));
    return FALSE;
}

static GstFlowReturn transform_frame(GstVideoFilter *filter, GstVideoFrame *input,
                                     GstVideoFrame *output)
{
    GstPyrapipe *self = (GstPyrapipe *)filter;
    follow_effects(self, &filter->in_info);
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

static gboolean stop(GstBaseTransform *transform)
{
    replace_engine((GstPyrapipe *)transform, NULL);
    return TRUE;
}

static void finalize(GObject *object)
{
    GstPyrapipe *self = (GstPyrapipe *)object;
    g_free(self->effects);
    g_free(self->plugin);
    g_rw_lock_clear(&self->engine_lock);
    g_free(self->running_effects);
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
    GST_BASE_TRANSFORM_CLASS(filter_class)->stop = stop;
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
