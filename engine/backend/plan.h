/* The plan: all that a back end needs to know before the first frame. */
#ifndef ENGINE_BACKEND_PLAN_H
#define ENGINE_BACKEND_PLAN_H

#include "chain.h"
#include "layout.h"

#include <pyrapipe/pyrapipe.h>

typedef struct plan_step {
    const pyra_plugin *plugin; /* the only pointer in a plan */
    pyra_setup setup;          /* with the parameter values at open */
    int planes, outputs, state_planes;
    pyra_pixel_map inputs[PYRA_MAX_INPUTS]; /* in the frame's input, or the step before's output */
    pyra_pixel_map output;
    pyra_color_transform output_transform;
    size_t constant_offset_bytes;
} plan_step;

/* Whether the effect has any of these PYRA_TRAIT_ bits. */
static inline int step_has(const plan_step *step, uint32_t traits)
{
    return (step->plugin->traits & traits) != 0;
}

/* Samples that no effect touches: copied from input to output, at the same offset. */
typedef struct untouched_span {
    size_t offset_bytes, row_bytes, stride_bytes, rows;
} untouched_span;

typedef struct frame_plan {
    int width, height; /* of the picture; a sheet of levels, in or out, is larger */
    int input_count;
    image_layout inputs[PYRA_MAX_INPUTS]; /* all in one buffer */
    image_layout output;
    size_t input_bytes, output_bytes;
    size_t between_bytes; /* of a float frame between two steps */
    untouched_span untouched;
    size_t constant_bytes; /* of all steps; at most PLAN_MAX_CONSTANT_BYTES */
    int has_state;
    int step_count;
    plan_step steps[PYRA_MAX_STEPS];
} frame_plan;

#define PLAN_MAX_CONSTANT_BYTES (PYRA_MAX_STEPS * PYRA_MAX_CONSTANT_BYTES)

/* Checks the frame and work fields of a full-sized `config`, and fills in their defaults. */
pyra_status plan_make(frame_plan *plan, const pyra_config *config, const effect_chain *chain,
                      pyra_error *error);

/* Turns the chain's present values into the plan->constant_bytes that a frame runs with.
 * `constants` is 16-byte aligned, and is left as it was after an error. Allocates nothing. */
pyra_status plan_constants(const frame_plan *plan, const effect_chain *chain, void *constants,
                           pyra_error *error);

#endif
