/* How effect state is checked before another runner inherits it, for C and CUDA alike. Reading all
 * of it after each frame would take a fifth of the frame's time, so the seal sums a sample. */
#ifndef PYRAPIPE_KERNELS_SEAL_H
#define PYRAPIPE_KERNELS_SEAL_H

#include "pyramid.h"

#define PYRA_SEAL_SPANS (1 + 3 * PYRA_MAX_STEPS)
#define PYRA_SEAL_CHUNK_BYTES 16
#define PYRA_SEAL_SAMPLES 4096
#define PYRA_SEAL_START 0x5ea15ea15ea15ea1U /* so that zeros over state and seal do not pass */

typedef struct pyra_chunk_span {
    uint64_t first, count, step;
} pyra_chunk_span;

/* The argument of the two kernels. */
typedef struct pyra_seal {
    uint64_t cell, result; /* addresses */
    int32_t sampled_count, plane_count;
    pyra_chunk_span sampled[PYRA_SEAL_SPANS]; /* a lattice over all, and each summary */
    pyra_chunk_span planes[PYRA_SEAL_SPANS];  /* floats, which are read whole at the check */
} pyra_seal;

PYRA_INLINE uint64_t pyra_seal_term(const uint64_t *cell, uint64_t chunk)
{
    return cell[2 * chunk] * (4 * chunk + 1) + cell[2 * chunk + 1] * (4 * chunk + 3);
}

/* On one thread. */
PYRA_INLINE uint64_t pyra_seal_sum(const pyra_seal *seal, const uint64_t *cell)
{
    uint64_t sum = PYRA_SEAL_START;
    for (int s = 0; s < seal->sampled_count; s++)
        for (uint64_t i = 0; i < seal->sampled[s].count; i++)
            sum += pyra_seal_term(cell, seal->sampled[s].first + i * seal->sampled[s].step);
    return sum;
}

/* Not NaN, infinite or above 2^100, any of which would spread and stay. */
PYRA_INLINE int pyra_is_plausible(uint32_t float_bits)
{
    return (float_bits & 0x7fffffff) < (127U + 100) << 23;
}

#endif
