#include "chain.h"

#include "color.h"
#include "devices.h"
#include "lending.h"
#include "messages.h"

#define BLANKS " \t\n\v\f\r"
#define NEUTRAL_CHAIN "detail:gain=1" /* the engine converts and develops only around an effect */

static gboolean chain_is_empty(const gchar *effects)
{
    return effects[strspn(effects, BLANKS)] == '\0';
}

static void replace_engine(GstPyrapipe *self, pyra_engine *engine)
{
    g_rw_lock_writer_lock(&self->engine_lock);
    pyra_engine *old = self->engine;
    self->engine = engine;
    self->frames_in_place = 0;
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

static void describe_frames(pyra_config *config, const video_pair *frames)
{
    const video_frames *input = &frames->input;
    config->width = input->info.width;
    config->height = input->info.height;
    config->format = input->format->engine;
    config->output_format = frames->output.format->engine;
    config->bits = config->bits ? config->bits : input->format->bits;
    config->has_alpha = config->has_alpha && format_has_alpha(input->format);
    color_describe(config, frames);
}

static gboolean has_work(const pyra_config *config, const gchar *effects)
{
    return !chain_is_empty(effects) || config->format != config->output_format || config->bayer ||
           config->black_level > 0;
}

/* Opens the engine for these frames and effects, or moves the open one to them. */
static pyra_status configure(GstPyrapipe *self, const video_pair *frames, const gchar *effects,
                             const sensor_settings *sensor, pyra_error *error)
{
    GST_OBJECT_LOCK(self);
    pyra_config config = self->settings;
    g_autofree gchar *plugin = g_strdup(self->plugin);
    GST_OBJECT_UNLOCK(self);

    describe_frames(&config, frames);
    pyra_status status = sensor_describe(&config, sensor, error);
    if (status != PYRA_OK)
        return status;
    if (!has_work(&config, effects)) {
        self->is_bypassed = self->has_gap = TRUE;
        return PYRA_OK;
    }
    const char *const plugins[] = {plugin, NULL};
    config.size = sizeof config;
    config.effects = chain_is_empty(effects) ? NEUTRAL_CHAIN : effects;
    config.levels = chain_is_empty(effects) ? 1 : config.levels;
    config.plugins = plugins;
    config.keep_state = !self->has_gap;
    config.on_event = post_event;
    config.user = self;
    const GstVideoInfo *info = &frames->input.info;
    /* Frames go through one at a time, so each has one period. */
    if (config.if_late == PYRA_IF_LATE_REDUCE && info->fps_n > 0)
        config.deadline_ns =
            (int64_t)gst_util_uint64_scale_int(GST_SECOND, info->fps_d, info->fps_n);
    status = check_fits_a_filter(&config, error);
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
    if (status == PYRA_OK) {
        self->is_bypassed = self->has_gap = FALSE;
        lending_end(self);
    }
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

/* The properties have the running values again, unless they have been set once more since. */
static void take_back_sensor(GstPyrapipe *self)
{
    GST_OBJECT_LOCK(self);
    const gboolean is_latest = !self->sensor_changed;
    if (is_latest)
        sensor_assign(&self->sensor, &self->running_sensor);
    GST_OBJECT_UNLOCK(self);
    if (is_latest) {
        g_object_notify(G_OBJECT(self), "black-level");
        g_object_notify(G_OBJECT(self), "white-balance");
    }
}

/* Returns whether the properties have been set since the last call, and only then copies them. */
static gboolean take_changed_sensor(GstPyrapipe *self, sensor_settings *sensor)
{
    GST_OBJECT_LOCK(self);
    const gboolean has_changed = self->sensor_changed;
    self->sensor_changed = FALSE;
    if (has_changed)
        sensor_assign(sensor, &self->sensor);
    GST_OBJECT_UNLOCK(self);
    return has_changed;
}

/* Returns whether the engine has moved to these frames, with new values for the sensor. */
static gboolean follow_sensor(GstPyrapipe *self, const video_pair *frames)
{
    sensor_settings sensor = {0};
    if (!take_changed_sensor(self, &sensor))
        return FALSE;
    pyra_error error;
    const gboolean has_moved =
        configure(self, frames, self->running_effects, &sensor, &error) == PYRA_OK;
    if (has_moved) {
        sensor_assign(&self->running_sensor, &sensor);
    } else {
        take_back_sensor(self);
        GST_ELEMENT_WARNING(self, LIBRARY, SETTINGS, ("%s", error.message),
                            ("the black level and the white balance stay as they were"));
    }
    sensor_clear(&sensor);
    return has_moved;
}

static pyra_status start_chain(GstPyrapipe *self, const video_pair *frames, pyra_error *error)
{
    GST_OBJECT_LOCK(self);
    g_autofree gchar *effects = g_strdup(self->effects);
    sensor_assign(&self->running_sensor, &self->sensor);
    self->effects_changed = self->sensor_changed = FALSE;
    GST_OBJECT_UNLOCK(self);
    const pyra_status status = configure(self, frames, effects, &self->running_sensor, error);
    if (status == PYRA_OK)
        self->running_effects = g_steal_pointer(&effects);
    return status;
}

pyra_status chain_follow_caps(GstPyrapipe *self, const video_pair *frames, pyra_error *error)
{
    warn_without_rate(self, &frames->input.info);
    pyra_status status = PYRA_OK;
    if (!self->running_effects)
        status = start_chain(self, frames, error);
    else if (!follow_sensor(self, frames)) /* new values may be meant for the new frames */
        status = configure(self, frames, self->running_effects, &self->running_sensor, error);
    if (status == PYRA_OK)
        self->frames = *frames;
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

static void follow_effects(GstPyrapipe *self)
{
    g_autofree gchar *effects = take_changed_effects(self);
    if (!effects)
        return;
    /* New values alone need no new plan. */
    const gboolean keeps_plan = differ_only_in_values(effects, self->running_effects);
    pyra_error error;
    if ((keeps_plan && set_values(self->engine, effects)) ||
        configure(self, &self->frames, effects, &self->running_sensor, &error) == PYRA_OK) {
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

void chain_prepare_frame(GstPyrapipe *self)
{
    follow_effects(self);
    follow_sensor(self, &self->frames);
    pyra_error error;
    if (self->has_gap && !self->is_bypassed &&
        configure(self, &self->frames, self->running_effects, &self->running_sensor, &error) !=
            PYRA_OK) {
        self->has_gap = FALSE;
        GST_ELEMENT_WARNING(self, LIBRARY, FAILED, ("%s", error.message),
                            ("the effects keep their state from before the seek"));
    }
}

void chain_stop(GstPyrapipe *self)
{
    replace_engine(self, NULL);
    lending_end(self);
    g_clear_pointer(&self->offered, arena_unref);
    g_clear_pointer(&self->running_effects, g_free);
    sensor_clear(&self->running_sensor);
    self->frames = (video_pair){0};
    self->owes_pool = FALSE;
}
