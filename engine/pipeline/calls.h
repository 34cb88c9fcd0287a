/* What the public calls share that take frames, from host or from device memory. */
#ifndef ENGINE_PIPELINE_CALLS_H
#define ENGINE_PIPELINE_CALLS_H

#include "engine.h"

/* Whether the images fit the plan. */
pyra_status check_inputs(const frame_plan *plan, const pyra_image *const *inputs, int input_count,
                         pyra_error *error);
pyra_status check_output(const frame_plan *plan, const pyra_image *output, pyra_error *error);

/* Checks the images. After PYRA_OK the caller is exclusive until one_frame_end. */
pyra_status one_frame_begin(pyra_engine *engine, const pyra_image *const *inputs, int input_count,
                            const pyra_image *output, pyra_error *error);
pyra_status one_frame_acquire(pyra_engine *engine, loan **lent); /* waits */
void one_frame_end(pyra_engine *engine);

/* After PYRA_OK the caller has the lock, and the loan keeps the assembly in place without it. */
pyra_status submit_begin(pyra_engine *engine, const pyra_frame *frame, const char *call,
                         loan **lent, pyra_error *error);
/* Ends the lock, and the loan too unless `status` is an error. Returns the call's status. */
pyra_status submit_end(pyra_engine *engine, loan *lent, frame_route route, pyra_status status);

/* While exclusive: moves to the present chain and config with other buffers of the caller's. Either
 * kind stays as it is where its argument is NULL. It lets go of the lock meanwhile. */
pyra_status change_buffers(pyra_engine *engine, const pyra_buffer *lent, int lent_count,
                           const device_offer *offer, pyra_error *error);

#endif
