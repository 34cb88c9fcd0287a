/* What one element holds. */
#ifndef ENGINE_GSTREAMER_INSTANCE_H
#define ENGINE_GSTREAMER_INSTANCE_H

#include "arena.h"
#include "formats.h"
#include "latency.h"
#include "sensor.h"

#include <gst/video/gstvideofilter.h>

typedef struct GstPyrapipe {
    GstVideoFilter parent;

    /* The properties, under the object's lock. */
    pyra_config settings; /* those that are whole numbers */
    gchar *effects, *plugin;
    sensor_settings sensor;
    gboolean effects_changed, sensor_changed, shares;

    /* Under the object's lock too. */
    latency_gauge latency;
    gboolean is_live; /* a latency query has said so, and its answer can go out of date */

    /* The streaming thread's. Others may call the engine while they share its lock, which is not
     * the object's because posting an event takes that. */
    GRWLock engine_lock;
    pyra_engine *engine;             /* NULL until there are caps and work for it */
    _Atomic guint64 frames_in_place; /* of this engine */
    video_pair frames;               /* without formats until there are caps */
    gchar *running_effects;          /* NULL until there are caps */
    sensor_settings running_sensor;
    gint64 deadline_ns;   /* that the engine was opened with */
    gboolean is_bypassed; /* frames go past the engine, which may be set for others */
    gboolean has_gap;     /* the next frame does not follow the last that the engine saw */

    arena *offered, *lent; /* to upstream, and to the engine; each may be NULL */
    gboolean was_refused;  /* the engine, as it is set now, took no loan */
    gboolean owes_pool;    /* upstream asked for one while the engine was bypassed */
} GstPyrapipe;

#endif
