/* The latency to report, from the times that frames have taken. Each change makes a pipeline's
 * sinks skip or stall, so it has room to spare and follows only what lasts. */
#ifndef ENGINE_GSTREAMER_LATENCY_H
#define ENGINE_GSTREAMER_LATENCY_H

#include <gst/gst.h>

#define LATENCY_WINDOW 16 /* frames */

/* All zero before the first frame. */
typedef struct latency_gauge {
    GstClockTime reported;
    GstClockTime times[LATENCY_WINDOW];
    guint count;
} latency_gauge;

/* Returns whether `reported` has changed. */
gboolean latency_add(latency_gauge *self, GstClockTime frame_time);

#endif
