/* A thread that waits for the inputs of streamed frames, so that their caller need not. A host
 * function in the stream would hold up the caller's later work, and cannot be called off. */
#ifndef ENGINE_BACKEND_CUDA_PORTER_H
#define ENGINE_BACKEND_CUDA_PORTER_H

#include "hatch.h"

#include "device_frames.h"

typedef struct porter porter;

/* `device` and `events` outlive it. */
pyra_status porter_open(porter **opened, const cuda_device *device, const berth_events *events,
                        const device_offer *offer, pyra_error *error);
void porter_close(porter *self); /* NULL is fine */

/* The berth's `ready` has been recorded. Frames are told in the order of their numbers. */
void porter_watch(porter *self, int berth, uint64_t frame_number);

#endif
