/* The host's device buffers, as a back end sees them. */
#ifndef ENGINE_BACKEND_CUDA_BORROWED_H
#define ENGINE_BACKEND_CUDA_BORROWED_H

#include "buffer.h"
#include "hatch.h"

#define BERTH_PARTS (1 + BERTH_OUTPUTS)

typedef struct borrowed_buffers {
    device_hatch *hatch;                       /* NULL in a worker process */
    CUdeviceptr imports[1 + PYRA_MAX_BUFFERS]; /* in a worker process */
    cuda_buffer inputs[1 + PYRA_MAX_BUFFERS];  /* each is empty where a frame does not fit */
    cuda_buffer outputs[1 + PYRA_MAX_BUFFERS];
    int berth_count;
    cuda_buffer (*berths)[BERTH_PARTS]; /* from 0 */
} borrowed_buffers;

/* It starts as zeros, and is closed after an error too. */
pyra_status borrowed_open(borrowed_buffers *self, const cuda_device *device,
                          const device_table *table, const frame_plan *plan, pyra_error *error);
void borrowed_close(borrowed_buffers *self, const cuda_device *device);

/* False where the route leads to no such buffers. */
bool borrowed_find(borrowed_buffers *self, frame_route route, cuda_buffer **input,
                   cuda_buffer **output);

#endif
