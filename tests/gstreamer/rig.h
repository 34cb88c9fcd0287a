/* One element on the CPU, in a harness and with a bus, that a test drives buffer by buffer. */
#ifndef TESTS_GSTREAMER_RIG_H
#define TESTS_GSTREAMER_RIG_H

#include "check.h"

#include <gst/check/gstharness.h>

extern GstHarness *harness;
extern GstBus *bus;

int rig_start(void **state);
int rig_finish(void **state); /* may be repeated */
#define WITH_ELEMENT(test) cmocka_unit_test_setup_teardown(test, rig_start, rig_finish)

/* The value as gst-launch-1.0 takes it. */
void rig_set(const char *property, const char *value);

/* Takes the buffer. The caller owns the result. */
GstBuffer *rig_filter(GstBuffer *input);

void rig_flush(void);

/* The next warning or error on the bus has this in its text. */
void rig_expect_message(GstMessageType type, const char *part);

guint64 count_in_stats(GstElement *element, const char *field);
GstBuffer *buffer_filled(gsize bytes, guint8 value);
gboolean buffers_are_equal(GstBuffer *one, GstBuffer *other);

#endif
