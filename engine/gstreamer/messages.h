/* What the element tells the application: events on the bus, and statistics. */
#ifndef ENGINE_GSTREAMER_MESSAGES_H
#define ENGINE_GSTREAMER_MESSAGES_H

#include <pyrapipe/pyrapipe.h>

#include <gst/gst.h>

/* A pyra_event_callback whose `user` is the element. */
void post_event(void *element, const pyra_event *event);

/* Without fields where `engine` is NULL. The caller owns the result. */
GstStructure *describe_stats(pyra_engine *engine, guint64 frames_in_place);

#endif
