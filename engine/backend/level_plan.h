/* Where the levels of each step lie in a back end's buffers. */
#ifndef ENGINE_BACKEND_LEVEL_PLAN_H
#define ENGINE_BACKEND_LEVEL_PLAN_H

#include "plan.h"

typedef struct level_plan {
    pyra_level_map steps[PYRA_MAX_STEPS][PYRA_MAX_LEVELS];
    size_t work_bytes;  /* the steps take turns in it */
    size_t state_bytes; /* of all steps, for one frame; a sheet in or out is not part of it */
} level_plan;

void level_plan_make(level_plan *levels, const frame_plan *plan);

#endif
