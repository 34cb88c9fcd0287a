/* A frame's work on the card, between its transfers: constants, state, kernels, readings, drills
 * and verification. Each call needs the context. */
#ifndef ENGINE_BACKEND_CUDA_COMPUTATION_H
#define ENGINE_BACKEND_CUDA_COMPUTATION_H

#include "workspace.h"

/* It starts as zeros. The thread that starts jobs owns all but the workspace. */
typedef struct cuda_computer {
    cuda_workspace space;
    bool has_constants;
    bool has_queued; /* the last job was only queued */
    char constants_on_device[PLAN_MAX_CONSTANT_BYTES];
} cuda_computer;

typedef enum corruption { NO_CORRUPTION, IN_UPLOAD, IN_LEVEL, IN_DOWNLOAD, IN_OUTPUT } corruption;

corruption corruption_for(const cuda_workspace *space, const backend_job *job);

/* Both queue on the lane's stream. `input_is_there` may be NULL. The second leaves the findings on
 * their way to the mailbox, on the download stream. */
pyra_status enqueue_computation(cuda_computer *self, cuda_lane *lane, CUevent input_is_there,
                                pyra_error *error);
pyra_status enqueue_verification(cuda_computer *self, const cuda_lane *lane, pyra_error *error);

void take_readings(const cuda_workspace *space, const cuda_lane *lane, backend_result *result);

#endif
