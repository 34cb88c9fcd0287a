/* The device memory that a back end may use for frames besides its own. */
#ifndef ENGINE_BACKEND_DEVICE_TABLE_H
#define ENGINE_BACKEND_DEVICE_TABLE_H

#include "frame_plan.h"
#include "route.h"
#include "sizes.h"

#include <pyrapipe/cuda.h>

#define BERTH_ALIGN_BYTES 512 /* of a texture */

_Static_assert(PYRA_CUDA_MAX_BUFFERS == PYRA_MAX_BUFFERS, "a route names either kind alike");

typedef struct device_buffer {
    uint64_t address; /* in the host; 0 where there is no buffer */
    size_t bytes;
    char handle[64];     /* of its allocation, for another process */
    size_t offset_bytes; /* in that allocation */
} device_buffer;

typedef struct device_table {
    int count, berths;
    int is_exported;
    struct device_hatch *hatch;                       /* where the back end is in the host */
    device_buffer buffers[1 + PYRA_CUDA_MAX_BUFFERS]; /* OWN_BUFFER holds every berth */
} device_table;

/* In OWN_BUFFER. Part 0 is the input, and the outputs of the workers follow. */
static inline size_t berth_offset_bytes(const device_table *table, const frame_plan *plan,
                                        int berth, int part)
{
    const size_t input_bytes = round_up(plan->input_bytes, BERTH_ALIGN_BYTES);
    const size_t output_bytes = round_up(plan->output_bytes, BERTH_ALIGN_BYTES);
    const size_t bytes = input_bytes + (table->is_exported ? BERTH_OUTPUTS : 1) * output_bytes;
    return (size_t)(berth - 1) * bytes +
           (part ? input_bytes + (size_t)(part - 1) * output_bytes : 0);
}

#endif
