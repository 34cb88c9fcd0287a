/* Cheaper plans for the same frames, for PYRA_IF_LATE_REDUCE. The full chain is rung 0. */
#ifndef ENGINE_RUNNER_LADDER_H
#define ENGINE_RUNNER_LADDER_H

#include "plan.h"

#define MAX_RUNGS 4

typedef struct ladder_rung {
    frame_plan plan; /* its steps have their links in the full chain */
    bool is_halved;
    size_t constant_offset_bytes; /* after those of the full chain and the rungs above */
} ladder_rung;

typedef struct plan_ladder {
    int count;             /* with rung 0 */
    ladder_rung *cheaper;  /* from rung 1 */
    size_t constant_bytes; /* of all */
} plan_ladder;

/* Only rung 0, unless the config asks for more. After an error there is nothing to free. */
pyra_status ladder_make(plan_ladder *self, const frame_plan *full, const pyra_config *config,
                        const effect_chain *chain, pyra_error *error);
void ladder_free(plan_ladder *self);

/* As plan_constants, for every rung. */
pyra_status ladder_constants(const plan_ladder *self, const frame_plan *full,
                             const effect_chain *chain, void *constants, pyra_error *error);

#endif
