/* A chain's kernels, loaded on a card, and the order in which a frame runs through them. */
#ifndef ENGINE_BACKEND_CUDA_PROGRAM_H
#define ENGINE_BACKEND_CUDA_PROGRAM_H

#include "../level_plan.h"
#include "buffer.h"

#include "cuda/abi.h"

typedef struct loaded_kernel {
    const pyra_gpu_kernel *shape;
    CUfunction function;
} loaded_kernel;

typedef struct program_step {
    CUmodule module;
    CUdeviceptr constants;
    loaded_kernel kernels[PYRA_GPU_ROLES];
    int overlaps; /* its kernels know how to start before the one ahead has ended */
} program_step;

typedef struct cuda_program {
    const cuda_device *device;
    const frame_plan *plan;
    level_plan levels;
    program_step steps[PYRA_MAX_STEPS];
} cuda_program;

/* What one computation of a frame reads and writes. */
typedef struct frame_buffers {
    cuda_buffer *input, *output;
    cuda_buffer *work, *between; /* two between steps */
    cuda_buffer *state, *next_state;
} frame_buffers;

/* Queued between the last step's first reduce and what reads its result. */
typedef struct program_interruption {
    pyra_status (*enqueue)(void *user, pyra_error *error);
    void *user;
} program_interruption;

/* `device` and `plan` outlive the program, which starts as zeros and is closed after an error too.
 */
pyra_status program_open(cuda_program *program, const cuda_device *device, const frame_plan *plan,
                         CUstream stream, pyra_error *error);
void program_close(cuda_program *program);

/* For the frames queued on `stream` from now on. Pinned `constants` must last until one has run. */
pyra_status program_set_constants(const cuda_program *program, const void *constants,
                                  CUstream stream, pyra_error *error);

/* `interruption` may be NULL. */
pyra_status program_enqueue(const cuda_program *program, const frame_buffers *buffers,
                            const program_interruption *interruption, CUstream stream,
                            pyra_error *error);

/* The same launches, as a graph that is ready to replay. */
pyra_status program_capture(const cuda_program *program, const frame_buffers *buffers,
                            CUstream stream, CUgraphExec *graph, pyra_error *error);

#endif
