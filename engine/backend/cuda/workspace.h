/* Every stream, buffer, texture and graph that frames will use on a card, made at open. */
#ifndef ENGINE_BACKEND_CUDA_WORKSPACE_H
#define ENGINE_BACKEND_CUDA_WORKSPACE_H

#include "borrowed.h"
#include "cuda_cells.h"
#include "graphs.h"
#include "regulars.h"

#define MAX_BANKS 3 /* a fourth frame finds no idle part of the card */
#define MAX_BAYS 3  /* one frame uploads while one computes and one downloads */

enum { UPLOADED, BEGUN, COMPUTED, READ, SEALED, CHECKED, DELIVERED, EVENTS };

/* A stream with the buffers that passes need. Frames on different banks overlap, so that one's
 * small levels hide behind another's large ones. A plan with state has one. */
typedef struct cuda_bank {
    CUstream stream;
    CUevent idle;
    bool is_away; /* its last frame ran on a caller's stream, and recorded `idle` there */
    cuda_buffer places[BUFFER_PLACES];
} cuda_bank;

/* The card's copy of a frame from the host. */
typedef struct cuda_bay {
    cuda_buffer input, output, findings;
    CUevent slices[MAX_SLICES];
    CUevent vacated; /* its last lane's, or NULL */
} cuda_bay;

/* What a lane has in host memory, besides its frame. */
typedef struct lane_mailbox {
    char constants[PLAN_MAX_CONSTANT_BYTES];
    pyra_gpu_findings findings;
    float readings[PYRA_MAX_STEPS][PYRA_MAX_READINGS];
} lane_mailbox;

/* One frame on its way through the streams. */
typedef struct cuda_lane {
    CUevent events[EVENTS];
    lane_mailbox *mailbox;
    backend_job job;
    cuda_bank *bank;
    cuda_bay *bay; /* NULL for a frame in device memory that is not verified */
    cuda_buffer *input, *output;
    CUstream stream; /* of its kernels */
    int cell;        /* of the state that it reads */
    bool has_lost_state;
} cuda_lane;

typedef struct cuda_workspace {
    frame_plan plan;
    backend_options options;
    cuda_device device;
    cuda_program program;
    graph_set graphs;
    /* Pinning can fail, as under WSL2. The same copies are then slower, and may hold up the thread
     * that queues them until the work ahead on their stream is done. */
    void *pinned[MAX_HOST_SPANS];
    int pinned_count;
    lane_mailbox *mailboxes;
    bool has_pinned_mailboxes;
    CUstream upload, download;
    int bank_count, bay_count; /* 0 while it is bare */
    cuda_bank banks[MAX_BANKS];
    _Atomic uint64_t calibration_number; /* of the first bank's table, for all; 0 for none */
    cuda_bay bays[MAX_BAYS];
    cuda_cells cells;
    cuda_lane lanes[BACKEND_MAX_LANES];
    borrowed_buffers borrowed;
    regular_set regulars;
} cuda_workspace;

/* It starts as zeros, does not move, and is closed after an error too. */
pyra_status workspace_open(cuda_workspace *self, const frame_plan *plan,
                           const backend_options *options, pyra_error *error);
void workspace_close(cuda_workspace *self);

/* The rest need the context. The first takes the memory of the banks and bays, as open does, and
 * the second gives it back. */
pyra_status workspace_furnish(cuda_workspace *self, pyra_error *error);
pyra_status workspace_strip(cuda_workspace *self);

/* What is queued on `stream` from now on follows the bank's frames. */
pyra_status workspace_follow(const cuda_workspace *self, cuda_bank *bank, CUstream stream,
                             pyra_error *error);

cuda_binding workspace_bind(cuda_workspace *self, const cuda_lane *lane, bool is_second);

#endif
