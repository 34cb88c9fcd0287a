/* Keeps the element's engine in step with its caps and the properties that change while playing.
 * All of it runs on the streaming thread, or after that has stopped. */
#ifndef ENGINE_GSTREAMER_CHAIN_H
#define ENGINE_GSTREAMER_CHAIN_H

#include "instance.h"

/* Moves the running chain to these frames, or at the start plans that of the property. */
pyra_status chain_follow_caps(GstPyrapipe *self, const video_pair *frames, pyra_error *error);

/* Before each frame: takes up new values of the properties, and restarts state after a gap. A
 * mistake must not end a live stream, so it is a warning and the old values go on. */
void chain_prepare_frame(GstPyrapipe *self);

void chain_stop(GstPyrapipe *self);

#endif
