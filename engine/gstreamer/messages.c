#include "messages.h"

static const char *kind_name(pyra_event_kind kind)
{
    switch (kind) {
    case PYRA_EVENT_BACKEND:
        return "backend";
    case PYRA_EVENT_INCIDENT:
        return "incident";
    case PYRA_EVENT_HEALTH:
        return "health";
    default: /* the element is not paced, and posts a failed frame as a warning */
        return NULL;
    }
}

void post_event(void *element, const pyra_event *event)
{
    const char *kind = kind_name(event->kind);
    if (!kind)
        return;
    g_autofree gchar *text = g_utf8_make_valid(event->message, -1);
    GstStructure *fields = gst_structure_new_empty("pyrapipe");
    gst_structure_set(fields, "kind", G_TYPE_STRING, kind, NULL);
    gst_structure_set(fields, "message", G_TYPE_STRING, text, NULL);
    gst_structure_set(fields, "health", G_TYPE_STRING, pyra_health_name(event->health), NULL);
    gst_structure_set(fields, "frame", G_TYPE_UINT64, event->frame_number, NULL);
    gst_structure_set(fields, "resume-ns", G_TYPE_INT64, event->resume_ns, NULL);
    gst_element_post_message(element, gst_message_new_element(element, fields));
}

/* Neither name can hold a dot, so these fields meet no others. */
static void add_readings(GstStructure *fields, pyra_engine *engine)
{
    pyra_reading_info info = {.size = sizeof info};
    for (int i = 0; pyra_reading_query(engine, i, &info, NULL) == PYRA_OK; i++) {
        double value = 0;
        if (pyra_get_reading(engine, NULL, info.step, info.name, &value, NULL) != PYRA_OK)
            return;
        g_autofree gchar *first = g_strdup_printf("%s.%s", info.effect, info.name);
        g_autofree gchar *later = g_strdup_printf("%s.%d", first, info.step);
        gst_structure_set(fields, gst_structure_has_field(fields, first) ? later : first,
                          G_TYPE_DOUBLE, value, NULL);
    }
}

GstStructure *describe_stats(pyra_engine *engine, guint64 frames_in_place)
{
    pyra_stats stats = {.size = sizeof stats};
    GstStructure *fields = gst_structure_new_empty("pyrapipe-stats");
    if (!engine || pyra_get_stats(engine, &stats, NULL) != PYRA_OK)
        return fields;
    const struct {
        const char *name;
        guint64 value;
    } counts[] = {
        {"frames-out", stats.frames_out},
        {"failed", stats.failed},
        {"frames-on-cuda", stats.frames_on_cuda},
        {"frames-on-cpu", stats.frames_on_cpu},
        {"frames-in-place", frames_in_place},
        {"replayed", stats.replayed},
        {"reduced", stats.reduced},
        {"recoveries", stats.recoveries},
        {"mismatches", stats.mismatches},
        {"latency-p50-ns", (guint64)stats.latency_p50_ns},
        {"latency-p99-ns", (guint64)stats.latency_p99_ns},
        {"latency-max-ns", (guint64)stats.latency_max_ns},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        gst_structure_set(fields, counts[i].name, G_TYPE_UINT64, counts[i].value, NULL);
    gst_structure_set(fields, "health", G_TYPE_STRING, pyra_health_name(stats.health), NULL);
    add_readings(fields, engine);
    return fields;
}
