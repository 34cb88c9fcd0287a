/* Where a job's frames are, if not in its slots. All zeros is a frame that is. */
#ifndef ENGINE_BACKEND_ROUTE_H
#define ENGINE_BACKEND_ROUTE_H

#include <stdint.h>

/* A berth is the engine's own device memory for one frame: an input, and an output for each worker,
 * so that one that has lost can never write what the caller sees. */
#define BERTH_OUTPUTS 2

typedef enum device_mode {
    DEVICE_NONE,    /* a frame in host memory */
    DEVICE_AWAITED, /* finished when the result is there */
    DEVICE_QUEUED   /* finished when it is queued between its berth's events */
} device_mode;

#define OWN_BUFFER 0 /* the slot, or the berth */

typedef struct frame_route {
    uint32_t mode;
    int32_t berth;         /* from 1, for a frame that came in device memory, whatever its mode */
    int32_t input, output; /* OWN_BUFFER, or one of the caller's: registered, or else lent */
    int32_t worker;        /* whose output of the berth */
    uint32_t is_sliced;    /* the host follows its download */
    uint64_t lent_offset_bytes;
} frame_route;

#endif
