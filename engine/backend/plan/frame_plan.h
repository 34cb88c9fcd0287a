/* The plan: all that a back end needs to know before the first frame. */
#ifndef ENGINE_BACKEND_PLAN_FRAME_PLAN_H
#define ENGINE_BACKEND_PLAN_FRAME_PLAN_H

#include "calibration.h"
#include "layout.h"
#include "pass.h"
#include "step.h"

#include "touch_up.h"

/* An effect that takes channels apart has three steps, and at most four of the engine's. */
#define PLAN_MAX_STEPS (2 * PYRA_MAX_INPUTS + 7 * PYRA_MAX_STEPS)
#define PLAN_MAX_PASSES 1024
#define PLAN_MAX_CONSTANT_BYTES ((3 * PYRA_MAX_STEPS + 1) * PYRA_MAX_CONSTANT_BYTES)

/* Samples that no effect touches: copied from input to output, at the same offset. */
typedef struct untouched_span {
    size_t offset_bytes, row_bytes, stride_bytes, rows;
} untouched_span;

/* A pass that an input does not need has no width. */
typedef struct input_developing {
    pyra_develop correct, demosaic;
} input_developing;

typedef struct frame_plan {
    int width, height; /* of the picture; a sheet of levels, in or out, is larger */
    int input_count;
    image_layout inputs[PYRA_MAX_INPUTS]; /* all in one buffer */
    /* What the effects read: the inputs, or BUFFER_PICTURES where that has any bytes. */
    image_layout pictures[PYRA_MAX_INPUTS];
    input_developing developing[PYRA_MAX_INPUTS];
    calibration_shape calibration; /* zeros for none */
    image_layout output;
    size_t input_bytes, output_bytes;
    untouched_span untouched;
    pyra_touch_up touch_up;
    size_t constant_bytes; /* of all steps; at most PLAN_MAX_CONSTANT_BYTES */
    int has_state, has_readings;
    int step_count;
    plan_step steps[PLAN_MAX_STEPS]; /* the chain's, and the engine's own around them */
    int pass_count;
    plan_pass passes[PLAN_MAX_PASSES];
    size_t buffer_bytes[BUFFER_COUNT];
} frame_plan;

#endif
