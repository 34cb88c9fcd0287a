/* Copies a cell to the host, a piece at a time, while no frame of this process is under way. */
#ifndef ENGINE_BACKEND_CUDA_CHECKPOINT_H
#define ENGINE_BACKEND_CUDA_CHECKPOINT_H

#include "cuda_cells.h"

/* Counts a frame in, with 1, and out, with -1. */
void checkpoint_note_frames(int change);

/* Needs the context. False where it was called off, has taken too long or has failed, or where a
 * later frame has begun on the cell. */
bool checkpoint_save(const cuda_cells *cells, const checkpoint_order *order);

#endif
