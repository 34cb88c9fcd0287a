#ifndef ENGINE_GSTREAMER_ELEMENT_H
#define ENGINE_GSTREAMER_ELEMENT_H

#include <pyrapipe/pyrapipe.h>

#include <gst/video/gstvideofilter.h>

typedef struct GstPyrapipe {
    GstVideoFilter parent;

    /* The properties, under the object's lock. */
    pyra_config settings; /* those that are numbers */
    gchar *effects, *plugin;
    gboolean effects_changed;

    /* The streaming thread's. Others may call the engine while they share its lock, which is not
     * the object's because posting an event takes that. */
    GRWLock engine_lock;
    pyra_engine *engine;
    gchar *running_effects;
} GstPyrapipe;

/* properties.c */
void install_properties(GObjectClass *object_class);

/* messages.c: a pyra_event_callback whose `user` is the element, and the "stats" property. */
void post_event(void *element, const pyra_event *event);
GstStructure *describe_stats(pyra_engine *engine);

#endif
