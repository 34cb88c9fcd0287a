/* A plan on a card: its steps' modules, and its launches, to be queued on any set of buffers. */
#ifndef ENGINE_BACKEND_CUDA_PROGRAM_H
#define ENGINE_BACKEND_CUDA_PROGRAM_H

#include "buffer.h"
#include "checker.h"
#include "launch_list.h"

#define SIDE_BRANCHES 2

typedef struct cuda_program {
    const cuda_device *device;
    const frame_plan *plan;
    cuda_module modules[PLAN_MAX_STEPS];
    cuda_checker checker;
    launch_list launches;
    /* The first branch of the plan stays on the stream, and the others have these. */
    CUstream branches[SIDE_BRANCHES];
    CUevent forked, joined;
} cuda_program;

/* The plan's buffers in one computation of a frame. */
typedef struct cuda_binding {
    cuda_buffer *buffers[BUFFER_COUNT];
} cuda_binding;

/* `device` and `plan` outlive the program, which starts as zeros and is closed after an error too.
 */
pyra_status program_open(cuda_program *program, const cuda_device *device, const frame_plan *plan,
                         CUstream stream, pyra_error *error);
void program_close(cuda_program *program);

/* For the frames queued on `stream` from now on. Pinned `constants` must last until one has run. */
pyra_status program_set_constants(const cuda_program *program, const void *constants,
                                  CUstream stream, pyra_error *error);

/* Launches `begin` to `end` - 1. */
pyra_status program_enqueue(const cuda_program *program, const cuda_binding *binding, int begin,
                            int end, CUstream stream, pyra_error *error);

/* All of them, as a graph that is ready to replay. */
pyra_status program_capture(const cuda_program *program, const cuda_binding *binding,
                            CUstream stream, CUgraphExec *graph, pyra_error *error);

#endif
