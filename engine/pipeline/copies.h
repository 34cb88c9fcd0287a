/* Copies between a caller's images and a slot, on several threads, from the slot's start on. */
#ifndef ENGINE_PIPELINE_COPIES_H
#define ENGINE_PIPELINE_COPIES_H

#include "frame_plan.h"
#include "team.h"

/* How many threads are worth waking for this plan's frames. `threads` is as in pyra_config. */
int copier_count(const frame_plan *plan, int threads);

/* Hears, from any of the threads but one at a time, that the slot is whole up to a slice's end. The
 * last slice is not told. */
typedef void (*slice_listener)(void *user, size_t filled_bytes);

/* In both, `threads` may be NULL. So may the listener. */
void copy_in(team *threads, const frame_plan *plan, const pyra_image *const *inputs, void *slot,
             slice_listener listener, void *user);

/* Gives the slot once it is whole up to `end_bytes`, or NULL to give up. Any thread may ask. */
typedef const void *(*slot_source)(void *user, size_t end_bytes);

/* From `begin_bytes`, which is 0 or what an earlier call returned: how far the image is whole. */
size_t copy_out(team *threads, const frame_plan *plan, const pyra_image *output, size_t begin_bytes,
                slot_source source, void *user);

#endif
