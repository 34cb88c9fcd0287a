/* What one element holds. */
#ifndef ENGINE_GSTREAMER_INSTANCE_H
#define ENGINE_GSTREAMER_INSTANCE_H

#include <pyrapipe/pyrapipe.h>

#include <gst/video/gstvideofilter.h>

typedef struct GstPyrapipe {
    GstVideoFilter parent;

    /* The properties, under the object's lock. */
    pyra_config settings; /* those that are numbers */
    gchar *effects, *plugin;
    gboolean effects_changed, shares;

    /* The streaming thread's. Others may call the engine while they share its lock, which is not
     * the object's because posting an event takes that. */
    GRWLock engine_lock;
    pyra_engine *engine;    /* NULL until there are caps and a chain that is not empty */
    gchar *running_effects; /* NULL until there are caps */
    gint64 deadline_ns;     /* that the engine was opened with */
    gboolean has_gap;       /* the next frame does not follow the last that the engine saw */
} GstPyrapipe;

#endif
