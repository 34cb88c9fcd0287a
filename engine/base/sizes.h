#ifndef ENGINE_BASE_SIZES_H
#define ENGINE_BASE_SIZES_H

#include <stddef.h>

/* Sides, planes and inputs are checked against their limits before any size is computed. The
 * largest product of them is below 2^48, so 64 bits cannot overflow. */
_Static_assert(sizeof(size_t) == 8, "pyrapipe needs a 64-bit target");

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define SMALLER(a, b) ((a) < (b) ? (a) : (b))
#define LARGER(a, b) ((a) > (b) ? (a) : (b))

static inline size_t divide_up(size_t value, size_t divisor)
{
    return (value + divisor - 1) / divisor;
}

static inline size_t round_up(size_t value, size_t multiple)
{
    return divide_up(value, multiple) * multiple;
}

#endif
