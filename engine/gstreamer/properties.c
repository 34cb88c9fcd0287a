#include "properties.h"

#include "instance.h"
#include "messages.h"

#include <pyrapipe/plugin.h>

static const GEnumValue backends[] = {{PYRA_BACKEND_AUTO, "CUDA where it starts", "auto"},
                                      {PYRA_BACKEND_CUDA, "CUDA, or fail", "cuda"},
                                      {PYRA_BACKEND_CPU, "The CPU", "cpu"},
                                      {0}};
static const GEnumValue isolations[] = {
    {PYRA_ISOLATION_DEFAULT, "A process for CUDA, none for the CPU", "default"},
    {PYRA_ISOLATION_PROCESS, "In a worker process", "process"},
    {PYRA_ISOLATION_NONE, "In this process", "none"},
    {0}};
static const GEnumValue filters[] = {{PYRA_FILTER_BINOMIAL5, "1 4 6 4 1", "binomial5"},
                                     {PYRA_FILTER_BINOMIAL3, "1 2 1", "binomial3"},
                                     {0}};

static const GEnumValue if_lates[] = {{PYRA_IF_LATE_EXACT, "is exact, and late", "exact"},
                                      {PYRA_IF_LATE_REDUCE, "gives way to a cheaper one", "reduce"},
                                      {0}};

static const GEnumValue patterns[] = {{PYRA_BAYER_NONE, "Grey frames are grey", "none"},
                                      {PYRA_BAYER_RGGB, "Red, green; green, blue", "rggb"},
                                      {PYRA_BAYER_BGGR, "Blue, green; green, red", "bggr"},
                                      {PYRA_BAYER_GRBG, "Green, red; blue, green", "grbg"},
                                      {PYRA_BAYER_GBRG, "Green, blue; red, green", "gbrg"},
                                      {0}};

/* Fields of pyra_config that are an int, a flag or an enum. */
static const struct setting {
    const char *name, *help;
    size_t offset;
    int max; /* of a number */
    gboolean is_flag;
    const char *enum_name;
    const GEnumValue *values;
} settings[] = {
#define NUMBER(field, limit) .offset = offsetof(pyra_config, field), .max = (limit)
#define FLAG(field) .offset = offsetof(pyra_config, field), .is_flag = TRUE
#define CHOICE(field, type, list)                                                                  \
    .offset = offsetof(pyra_config, field), .enum_name = (type), .values = (list)
    {"levels", "Levels of the pyramid; 0 leaves it to the effect", NUMBER(levels, PYRA_MAX_LEVELS)},
    {"filter", "The pyramid's filter", CHOICE(filter, "GstPyrapipeFilter", filters)},
    {"bits", "Significant low bits of 16-bit samples; 0 is the format's", NUMBER(bits, 16)},
    {"bayer", "Grey frames are a mosaic with this pattern",
     CHOICE(bayer, "GstPyrapipeBayer", patterns)},
    {"alpha", "Colour under transparent pixels affects no others", FLAG(has_alpha)},
    {"legal-range", "Clamp YUV to 16...235, and chroma to 16...240", FLAG(legal_range)},
    {"backend", "Where the work runs", CHOICE(backend, "GstPyrapipeBackend", backends)},
    {"device", "CUDA's index of the card", NUMBER(device, G_MAXINT)},
    {"threads", "Threads on the CPU; 0 is one for each core", NUMBER(threads, G_MAXINT)},
    {"isolation", "Which process does the work",
     CHOICE(isolation, "GstPyrapipeIsolation", isolations)},
    {"if-late", "A frame that takes longer than the frame rate allows",
     CHOICE(if_late, "GstPyrapipeIfLate", if_lates)},
    {"verify", "Compute every Nth frame twice and compare; 0 is none",
     NUMBER(verify_every, G_MAXINT)},
};

enum {
    PROPERTY_EFFECTS = 1,
    PROPERTY_PLUGIN,
    PROPERTY_STATS,
    PROPERTY_SHARE,
    PROPERTY_BLACK_LEVEL,
    PROPERTY_WHITE_BALANCE,
    FIRST_SETTING
};

static int *setting_field(GstPyrapipe *self, guint id)
{
    return (int *)((char *)&self->settings + settings[id - FIRST_SETTING].offset);
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    GstPyrapipe *self = (GstPyrapipe *)object;
    GST_OBJECT_LOCK(self);
    if (id == PROPERTY_EFFECTS) {
        const gchar *effects = g_value_get_string(value);
        g_free(self->effects);
        self->effects = g_strdup(effects ? effects : G_PARAM_SPEC_STRING(spec)->default_value);
        self->effects_changed = TRUE;
    } else if (id == PROPERTY_PLUGIN) {
        g_free(self->plugin);
        self->plugin = g_value_dup_string(value);
    } else if (id == PROPERTY_SHARE) {
        self->shares = g_value_get_boolean(value);
    } else if (id == PROPERTY_BLACK_LEVEL) {
        self->sensor_changed |= self->sensor.black_level != g_value_get_double(value);
        self->sensor.black_level = g_value_get_double(value);
    } else if (id == PROPERTY_WHITE_BALANCE) {
        self->sensor_changed |=
            g_strcmp0(self->sensor.white_balance, g_value_get_string(value)) != 0;
        g_free(self->sensor.white_balance);
        self->sensor.white_balance = g_value_dup_string(value);
    } else if (G_VALUE_HOLDS_BOOLEAN(value)) {
        *setting_field(self, id) = g_value_get_boolean(value);
    } else {
        *setting_field(self, id) =
            G_VALUE_HOLDS_ENUM(value) ? g_value_get_enum(value) : g_value_get_int(value);
    }
    GST_OBJECT_UNLOCK(self);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    (void)spec;
    GstPyrapipe *self = (GstPyrapipe *)object;
    if (id == PROPERTY_STATS) {
        g_rw_lock_reader_lock(&self->engine_lock);
        g_value_take_boxed(value, describe_stats(self->engine, self->frames_in_place));
        g_rw_lock_reader_unlock(&self->engine_lock);
        return;
    }
    GST_OBJECT_LOCK(self);
    if (id == PROPERTY_SHARE)
        g_value_set_boolean(value, self->shares);
    else if (id == PROPERTY_BLACK_LEVEL)
        g_value_set_double(value, self->sensor.black_level);
    else if (id == PROPERTY_WHITE_BALANCE)
        g_value_set_string(value, self->sensor.white_balance);
    else if (id < FIRST_SETTING)
        g_value_set_string(value, id == PROPERTY_EFFECTS ? self->effects : self->plugin);
    else if (G_VALUE_HOLDS_BOOLEAN(value))
        g_value_set_boolean(value, *setting_field(self, id));
    else if (G_VALUE_HOLDS_ENUM(value))
        g_value_set_enum(value, *setting_field(self, id));
    else
        g_value_set_int(value, *setting_field(self, id));
    GST_OBJECT_UNLOCK(self);
}

static gboolean inject(GstPyrapipe *self, const gchar *name)
{
    pyra_drill drill = PYRA_DRILL_KILL;
    while (pyra_drill_name(drill) && g_strcmp0(pyra_drill_name(drill), name) != 0)
        drill++;
    g_rw_lock_reader_lock(&self->engine_lock);
    const gboolean planned =
        self->engine && pyra_inject(self->engine, drill, 0, 0, NULL) == PYRA_OK;
    g_rw_lock_reader_unlock(&self->engine_lock);
    return planned;
}

static GParamSpec *describe_setting(const struct setting *setting, GParamFlags flags)
{
    if (setting->is_flag)
        return g_param_spec_boolean(setting->name, NULL, setting->help, FALSE, flags);
    if (!setting->values)
        return g_param_spec_int(setting->name, NULL, setting->help, 0, setting->max, 0, flags);
    const GType type = g_enum_register_static(setting->enum_name, setting->values);
    return g_param_spec_enum(setting->name, NULL, setting->help, type, 0, flags);
}

void install_properties(GObjectClass *object_class)
{
    object_class->set_property = set_property;
    object_class->get_property = get_property;
    const GParamFlags at_start = G_PARAM_READWRITE | GST_PARAM_MUTABLE_READY;
    const GParamFlags at_any_time = G_PARAM_READWRITE | GST_PARAM_MUTABLE_PLAYING;
    g_object_class_install_property(object_class, PROPERTY_EFFECTS,
                                    g_param_spec_string("effects", NULL,
                                                        "NAME[:key=value]..., a chain with spaces",
                                                        "detail", at_any_time | G_PARAM_CONSTRUCT));
    g_object_class_install_property(object_class, PROPERTY_PLUGIN,
                                    g_param_spec_string("plugin", NULL,
                                                        "An effect's file, or a folder of them",
                                                        NULL, at_start));
    g_object_class_install_property(object_class, PROPERTY_STATS,
                                    g_param_spec_boxed("stats", NULL,
                                                       "Counts, latency, health and readings",
                                                       GST_TYPE_STRUCTURE, G_PARAM_READABLE));
    g_object_class_install_property(
        object_class, PROPERTY_SHARE,
        g_param_spec_boolean("share", NULL, "Use the same workers as the pipeline's other elements",
                             TRUE, at_start | G_PARAM_CONSTRUCT));
    g_object_class_install_property(
        object_class, PROPERTY_BLACK_LEVEL,
        g_param_spec_double("black-level", NULL,
                            "The sample of a grey frame or mosaic that becomes 0", 0, G_MAXUINT16,
                            0, at_any_time));
    g_object_class_install_property(object_class, PROPERTY_WHITE_BALANCE,
                                    g_param_spec_string("white-balance", NULL,
                                                        "Gains for a mosaic, as R,G,B or R,B", NULL,
                                                        at_any_time));
    for (guint i = 0; i < G_N_ELEMENTS(settings); i++)
        g_object_class_install_property(object_class, FIRST_SETTING + i,
                                        describe_setting(&settings[i], at_start));

    g_signal_new_class_handler("inject", G_TYPE_FROM_CLASS(object_class),
                               G_SIGNAL_RUN_LAST | G_SIGNAL_ACTION, G_CALLBACK(inject), NULL, NULL,
                               NULL, G_TYPE_BOOLEAN, 1, G_TYPE_STRING);
}
