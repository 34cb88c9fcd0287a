/* Moving an engine to new work. Both calls are made while exclusive, and let go of the lock while
 * they wait. */
#ifndef ENGINE_PIPELINE_RECONFIGURE_H
#define ENGINE_PIPELINE_RECONFIGURE_H

#include "engine.h"

/* Has the runners take up an assembly's workload, as supervisor_set_up describes. */
pyra_status reconfigure_begin(pyra_engine *engine, assembly *next, bool keeps_state,
                              pyra_error *error);
pyra_status reconfigure_await(pyra_engine *engine, pyra_error *error);

/* Takes `next`, and closes the assembly that is left over: after an error, `next` itself. */
pyra_status reconfigure_to(pyra_engine *engine, assembly *next, bool keeps_state,
                           pyra_error *error);

#endif
