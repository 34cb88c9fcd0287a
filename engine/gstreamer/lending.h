/* Offers upstream memory that the engine reads in place, and lends it to the engine. All of it runs
 * on the streaming thread, or after that has stopped. */
#ifndef ENGINE_GSTREAMER_LENDING_H
#define ENGINE_GSTREAMER_LENDING_H

#include "instance.h"

/* Adds a pool to an allocation query about `frames`, where the engine is set for them. */
void lending_propose(GstPyrapipe *self, GstQuery *query, const video_frames *frames);

/* Before each frame. Returns whether the engine will read it in place. */
gboolean lending_prepare(GstPyrapipe *self, const pyra_image *input);

/* After the engine was reconfigured or closed, either of which ends the loan. */
void lending_end(GstPyrapipe *self);

#endif
