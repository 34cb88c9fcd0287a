/* What the back ends share of a cell's layout. See state_source.h. */
#ifndef ENGINE_BACKEND_CELLS_H
#define ENGINE_BACKEND_CELLS_H

#include "frame_plan.h"

#include "seal.h"

/* The seal follows the state, and two words for a check's findings follow that. */
#define CELL_TRAILER_BYTES 64

/* The board carries summaries between plans that share a chain's other steps. */
#define BOARD_BYTES ((size_t)3 * PYRA_MAX_STEPS * PYRA_MAX_SUMMARY_BYTES)

size_t cell_bytes(const frame_plan *plan); /* whole pages */
pyra_seal cell_seal(const frame_plan *plan);

static inline size_t cell_seal_offset_bytes(const frame_plan *plan)
{
    return plan->buffer_bytes[BUFFER_STATE];
}

/* The first from `cell` on, in a ring, whose bit is not in `spared`. */
int cell_from(int cell, int count, unsigned spared);

/* Where a step's summary lies on the board, or -1 for a step that a reduced frame may lack. */
ptrdiff_t board_offset_bytes(const plan_step *step);

#endif
