#include "latency.h"

#include <stdlib.h>

#define HICCUPS 2 /* the slowest frames of a window, such as those around a fault, do not count */

static int compare_times(const void *one, const void *other)
{
    const GstClockTime a = *(const GstClockTime *)one, b = *(const GstClockTime *)other;
    return (a > b) - (a < b);
}

static gboolean follow(latency_gauge *self, GstClockTime usual)
{
    if (self->reported && usual <= self->reported && usual >= self->reported / 4)
        return FALSE;
    const GstClockTime before = self->reported;
    self->reported = ((usual + usual / 2) / GST_MSECOND + 1) * GST_MSECOND;
    return self->reported != before;
}

gboolean latency_add(latency_gauge *self, GstClockTime frame_time)
{
    /* A pipeline asks as soon as its sinks have one frame. */
    if (!self->reported)
        return follow(self, frame_time);
    self->times[self->count++] = frame_time;
    if (self->count < LATENCY_WINDOW)
        return FALSE;
    self->count = 0;
    qsort(self->times, LATENCY_WINDOW, sizeof *self->times, compare_times);
    return follow(self, self->times[LATENCY_WINDOW - 1 - HICCUPS]);
}
