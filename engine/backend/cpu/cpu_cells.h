/* The CPU's effect state: in the host's cells, in a vault, or where nobody else can reach it. */
#ifndef ENGINE_BACKEND_CPU_CPU_CELLS_H
#define ENGINE_BACKEND_CPU_CPU_CELLS_H

#include "backend.h"
#include "cells.h"
#include "team.h"

typedef struct cpu_cells {
    const frame_plan *plan;
    state_options options;
    pyra_seal seal;
    uint8_t *memory;
    int count, current, next;
    int file; /* of a vault; else -1 */
} cpu_cells;

/* How much memory the next takes. `plan` outlives the cells, which are closed after an error too.
 */
size_t cpu_cells_bytes(const frame_plan *plan, const state_options *options);
pyra_status cpu_cells_open(cpu_cells *self, const frame_plan *plan, const state_options *options,
                           pyra_error *error);
void cpu_cells_close(cpu_cells *self);

static inline uint8_t *cpu_cell(const cpu_cells *self, int cell)
{
    return self->memory + (size_t)cell * cell_bytes(self->plan);
}

/* Gets the job's state into `current`, and chooses `next`. False where it had to restart instead.
 */
bool cpu_cells_begin(cpu_cells *self, const backend_job *job, team *threads);
void cpu_cells_end(cpu_cells *self); /* `next` has been written */

/* From the job's source. False where zeros had to stand for a summary. */
bool cpu_cells_fill_board(const cpu_cells *self, const backend_job *job);

#endif
