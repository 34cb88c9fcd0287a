/* The blocks of memory that passes read and write. */
#ifndef ENGINE_BACKEND_PLAN_BUFFERS_H
#define ENGINE_BACKEND_PLAN_BUFFERS_H

#include <stdbool.h>

typedef enum plan_buffer {
    BUFFER_INPUT,       /* the job's */
    BUFFER_CALIBRATION, /* the job's table */
    BUFFER_STATE,       /* what the last frame kept */
    /* Passes write only the following. */
    BUFFER_NEXT_STATE,
    BUFFER_OUTPUT, /* the job's */
    BUFFER_WORK,   /* Gaussians and collapsed sums */
    BUFFER_EVEN,   /* the float frames between steps take turns in two */
    BUFFER_ODD,
    BUFFER_MOSAICS,  /* the inputs, unpacked and calibrated */
    BUFFER_PICTURES, /* the inputs, developed */
    BUFFER_FILLED,   /* the pictures, with nothing hidden under transparent pixels */
    BUFFER_MOVED,    /* the state, where its picture is now */
    BUFFER_COUNTERS, /* a pyra_counters for each channel; zeros between frames */
    BUFFER_COUNT
} plan_buffer;

/* Verification computes a frame a second time, and writes that to buffers of its own. A back end
 * has memory for each place. */
#define BUFFER_PLACES (2 * BUFFER_COUNT)

/* The two states trade places after each frame. */
static inline int buffer_place(plan_buffer buffer, bool is_second, bool is_odd_frame)
{
    if (is_second && buffer >= BUFFER_NEXT_STATE)
        return BUFFER_COUNT + (int)buffer;
    const bool trades = is_odd_frame && (buffer == BUFFER_STATE || buffer == BUFFER_NEXT_STATE);
    return trades ? BUFFER_STATE + BUFFER_NEXT_STATE - (int)buffer : (int)buffer;
}

#endif
