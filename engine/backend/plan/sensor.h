/* Plans the developing of the inputs: what the effects get in their place, and by which passes. */
#ifndef ENGINE_BACKEND_PLAN_SENSOR_H
#define ENGINE_BACKEND_PLAN_SENSOR_H

#include "chain.h"
#include "frame_plan.h"

#include <pyrapipe/pyrapipe.h>

/* Of an input, where the config's settings are for its format. */
pyra_bayer sensor_bayer(const pyra_config *config, pyra_format format);

/* With the inputs and the output placed, it places the pictures. */
pyra_status sensor_plan(frame_plan *plan, const pyra_config *config, const effect_chain *chain,
                        pyra_error *error);

/* The arguments of a PASS_CORRECT or a PASS_DEMOSAIC. */
pyra_develop sensor_bind(const frame_plan *plan, const plan_pass *pass, void *const *buffers);

#endif
