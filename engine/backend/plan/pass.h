/* One stage of a frame's work. It may use what the earlier ones wrote. */
#ifndef ENGINE_BACKEND_PLAN_PASS_H
#define ENGINE_BACKEND_PLAN_PASS_H

#include "buffers.h"

typedef enum pass_kind {
    PASS_CORRECT, /* unpacks and calibrates an input */
    PASS_DEMOSAIC,
    PASS_CLEAR,     /* zeros, wherever the step's levels will not fill its sheet */
    PASS_SEARCH,    /* a level's block motion, from that of the one above */
    PASS_MOVE,      /* a level's state, along level 0's motion */
    PASS_MEASURE,   /* counts a sample of a level */
    PASS_SUMMARIZE, /* ends a round of those, and clears the counters */
    PASS_LIFT,      /* the Gaussians of level 1, from the input */
    PASS_REDUCE,    /* those of a further level, from the one below */
    PASS_COLLAPSE,  /* a level's bands, plus the sums of the one above */
    PASS_FINISH,    /* the same at level 0, into the output */
    PASS_COPY,      /* the untouched span */
    PASS_TOUCH_UP
} pass_kind;

typedef struct plan_pass {
    pass_kind kind;
    int step, level; /* that it writes */
    int image;       /* the input that it develops */
    int round;       /* of statistics: how many have ended */
    int branch;      /* from 1, where neighbouring branches need nothing of each other; else 0 */
    plan_buffer input, output, state, next_state;
} plan_pass;

#endif
