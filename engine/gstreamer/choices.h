/* A field of caps that is one string, a list of them, or absent and so anything. */
#ifndef ENGINE_GSTREAMER_CHOICES_H
#define ENGINE_GSTREAMER_CHOICES_H

#include <gst/gst.h>

/* NULL past the last. */
const char *choice_at(const GstStructure *fields, const char *name, guint index);

gboolean choices_allow(const GstStructure *fields, const char *name, const char *text);

/* An absent field gets its first. */
void choices_add(GstStructure *fields, const char *name, const char *text);

#endif
