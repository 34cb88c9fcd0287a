#include "chain.h"

#include "devices.h"
#include "formats.h"
#include "messages.h"

#define BLANKS " \t\n\v\f\r"

gboolean chain_is_empty(const gchar *effects)
{
    return effects[strspn(effects, BLANKS)] == '\0';
}

static void replace_engine(GstPyrapipe *self, pyra_engine *engine)
{
    g_rw_lock_writer_lock(&self->engine_lock);
    pyra_engine *old = self->engine;
    self->engine = engine;
    g_rw_lock_writer_unlock(&self->engine_lock);
    pyra_close(old);
}

/* The engine runs chains that a filter cannot, and would give up the old chain's state for them. */
static pyra_status check_fits_a_filter(const pyra_config *config, pyra_error *error)
{
    pyra_catalog *catalog = NULL;
    pyra_chain_info chain = {.size = sizeof chain};
    pyra_status status = pyra_catalog_open(config->plugins, &catalog, error);
    if (status == PYRA_OK)
        status = pyra_catalog_check(catalog, config->effects, &chain, error);
    pyra_catalog_close(catalog);
    const char *misfit = chain.min_inputs > 1 ? "needs several inputs"
                         : chain.takes_sheet  ? "takes a sheet of levels"
                         : chain.gives_sheet  ? "gives a sheet of levels"
                                              : NULL;
    if (status != PYRA_OK || !misfit)
        return status;
    g_snprintf(error->message, sizeof error->message,
               "'%.200s' %s, but this element turns one picture into another", config->effects,
               misfit);
    return PYRA_ERROR_ARGUMENT;
}

/* Opens the engine for these frames and effects, or moves the open one to them. */
static pyra_status configure(GstPyrapipe *self, const GstVideoInfo *info, const gchar *effects,
                             pyra_error *error)
{
    if (chain_is_empty(effects)) {
        self->has_gap = TRUE;
        return PYRA_OK;
    }
    GST_OBJECT_LOCK(self);
    pyra_config config = self->settings;
    g_autofree gchar *plugin = g_strdup(self->plugin);
    GST_OBJECT_UNLOCK(self);

    const char *const plugins[] = {plugin, NULL};
    config.size = sizeof config;
    config.effects = effects;
    config.plugins = plugins;
    config.keep_state = !self->has_gap;
    config.on_event = post_event;
    config.user = self;
    describe_video(&config, info);
    /* Frames go through one at a time, so each has one period. */
    if (config.if_late == PYRA_IF_LATE_REDUCE && info->fps_n > 0)
        config.deadline_ns =
            (int64_t)gst_util_uint64_scale_int(GST_SECOND, info->fps_d, info->fps_n);
    pyra_status status = check_fits_a_filter(&config, error);
    /* An open engine keeps its deadline. */
    if (status == PYRA_OK && self->engine && config.deadline_ns == self->deadline_ns) {
        status = pyra_reconfigure(self->engine, &config, error);
    } else if (status == PYRA_OK) {
        pyra_engine *engine = NULL;
        status = devices_open_engine(self, config, &engine, error);
        if (status == PYRA_OK) {
            replace_engine(self, engine);
            self->deadline_ns = config.deadline_ns;
        }
    }
    if (status == PYRA_OK)
        self->has_gap = FALSE;
    return status;
}

static void warn_without_rate(GstPyrapipe *self, const GstVideoInfo *info)
{
    GST_OBJECT_LOCK(self);
    const gboolean reduces = self->settings.if_late == PYRA_IF_LATE_REDUCE;
    GST_OBJECT_UNLOCK(self);
    if (reduces && info->fps_n <= 0)
        GST_ELEMENT_WARNING(
            self, LIBRARY, SETTINGS,
            ("if-late=reduce needs a frame rate in the caps, so every frame stays exact"),
            ("videorate or capssetter can give them one"));
}

pyra_status chain_follow_caps(GstPyrapipe *self, const GstVideoInfo *info, pyra_error *error)
{
    warn_without_rate(self, info);
    if (self->running_effects)
        return configure(self, info, self->running_effects, error);
    g_autofree gchar *effects = NULL;
    g_object_get(self, "effects", &effects, NULL);
    const pyra_status status = configure(self, info, effects, error);
    if (status == PYRA_OK)
        self->running_effects = g_steal_pointer(&effects);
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

/* The property names the running chain again, unless it has been set once more since. */
static void take_back_effects(GstPyrapipe *self)
{
    GST_OBJECT_LOCK(self);
    const gboolean is_latest = !self->effects_changed;
    if (is_latest) {
        g_free(self->effects);
        self->effects = g_strdup(self->running_effects);
    }
    GST_OBJECT_UNLOCK(self);
    if (is_latest)
        g_object_notify(G_OBJECT(self), "effects");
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

static void follow_property(GstPyrapipe *self, const GstVideoInfo *info)
{
    g_autofree gchar *effects = take_changed_effects(self);
    if (!effects)
        return;
    /* New values alone need no new plan. */
    const gboolean keeps_plan = differ_only_in_values(effects, self->running_effects);
    pyra_error error;
    if ((keeps_plan && set_values(self->engine, effects)) ||
        configure(self, info, effects, &error) == PYRA_OK) {
        g_free(self->running_effects);
        self->running_effects = g_steal_pointer(&effects);
        return;
    }
    if (keeps_plan) /* the steps before the mistake have taken theirs */
        set_values(self->engine, self->running_effects);
    take_back_effects(self);
    GST_ELEMENT_WARNING(self, LIBRARY, SETTINGS, ("%s", error.message),
                        ("'%s' goes on running", self->running_effects));
}

void chain_prepare_frame(GstPyrapipe *self, const GstVideoInfo *info)
{
    follow_property(self, info);
    pyra_error error;
    if (self->has_gap && configure(self, info, self->running_effects, &error) != PYRA_OK) {
        self->has_gap = FALSE;
        GST_ELEMENT_WARNING(self, LIBRARY, FAILED, ("%s", error.message),
                            ("the effects keep their state from before the seek"));
    }
}

void chain_stop(GstPyrapipe *self)
{
    replace_engine(self, NULL);
    g_clear_pointer(&self->running_effects, g_free);
}
