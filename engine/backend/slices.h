/* A large frame crosses to the card and back in slices, so that the host's copy of one overlaps the
 * transfer of another. */
#ifndef ENGINE_BACKEND_SLICES_H
#define ENGINE_BACKEND_SLICES_H

#include "sizes.h"

#include <stdatomic.h>
#include <stdint.h>

#define MAX_SLICES 8
#define SLICE_UNIT_BYTES ((size_t)1 << 20)

static inline size_t slice_bytes(size_t frame_bytes)
{
    return round_up(divide_up(frame_bytes, MAX_SLICES), SLICE_UNIT_BYTES);
}

/* A word in shared memory, which a back end sets to the mark plus the slices that have arrived. */
typedef struct slice_gauge {
    _Atomic uint64_t *word;
    uint64_t mark;
} slice_gauge;

/* It names the frame, since a worker that has lost an earlier one may still write the word. */
static inline uint64_t slice_mark(uint64_t frame_number, int output_slot)
{
    return frame_number << 24 | (uint64_t)output_slot << 8;
}

static inline int slice_marked_slot(uint64_t word)
{
    return (uint16_t)(word >> 8);
}

#endif
