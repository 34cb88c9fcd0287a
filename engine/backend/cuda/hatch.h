/* What the host's side of device frames shares with a back end in the same process. */
#ifndef ENGINE_BACKEND_CUDA_HATCH_H
#define ENGINE_BACKEND_CUDA_HATCH_H

#include "device.h"

#include "backend.h"

#include <pthread.h>

typedef struct berth_events {
    CUevent ready; /* the input is there */
    CUevent done;  /* the berth and the frame's buffers are no longer in use */
} berth_events;

typedef struct device_hatch {
    berth_events *events; /* by berth, from 1 */
    pthread_mutex_t lock; /* a runner that fails closes its back end at any time */
    backend *hardware;    /* or NULL */
} device_hatch;

#endif
