/* The effect state on a card: a ring of cells, in a vault where one is wanted and can be had. Each
 * call needs the context. */
#ifndef ENGINE_BACKEND_CUDA_CUDA_CELLS_H
#define ENGINE_BACKEND_CUDA_CUDA_CELLS_H

#include "buffer.h"
#include "checker.h"
#include "vault.h"

#include "backend.h"
#include "cells.h"

/* It starts as zeros but for the first four fields. */
typedef struct cuda_cells {
    const cuda_device *device;
    const cuda_checker *checker;
    const frame_plan *plan;
    const state_options *options;
    pyra_seal seal;
    cuda_vault vault;
    int count, current; /* none for a plan without state, or while it is bare */
    unsigned foreign;   /* a bit for each that may have a CPU's halos beside its rows */
    cuda_buffer at[MAX_CELLS];
    _Atomic uint64_t frame_numbers[MAX_CELLS]; /* of the last job that was to write each */
} cuda_cells;

/* The least that the next takes. */
size_t cuda_cells_bytes(const frame_plan *plan);

/* Zeros, in the order of `stream`. `spare_bytes` are free beyond what the plan needs. */
pyra_status cuda_cells_allocate(cuda_cells *self, size_t spare_bytes, CUstream stream,
                                pyra_error *error);
void cuda_cells_free(cuda_cells *self);

/* Gets the job's state into `current`, waiting for the stream if it must be checked. The job then
 * writes the cell after it, and the second call makes that one current. */
pyra_status cuda_cells_begin(cuda_cells *self, const backend_job *job, CUstream stream,
                             bool *has_lost_state, pyra_error *error);
pyra_status cuda_cells_end(cuda_cells *self, CUstream stream, pyra_error *error);

#endif
