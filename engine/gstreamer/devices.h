/* The devices that the elements of a pipeline share. They are in a GstContext, one for each choice
 * of back end, card and isolation. */
#ifndef ENGINE_GSTREAMER_DEVICES_H
#define ENGINE_GSTREAMER_DEVICES_H

#include "instance.h"

/* At the start: gets the pipeline's context, or gives it one. */
void devices_find_context(GstPyrapipe *self);

/* pyra_open, on the device for these settings where the element may share one. */
pyra_status devices_open_engine(GstPyrapipe *self, pyra_config config, pyra_engine **engine,
                                pyra_error *error);

#endif
