/* Two vectors' worth of a row, with its even and odd columns apart. The filters need no shuffles on
 * those, and integer samples come apart with a mask and a shift. */
#ifndef PYRAPIPE_KERNELS_CPU_PAIRS_H
#define PYRAPIPE_KERNELS_CPU_PAIRS_H

#include "../pixel_map.h"
#include "value.h"

#include <float.h>

typedef struct pyra_pairs {
    pyra_value even, odd;
} pyra_pairs;

/* A caller's own rows are less aligned than a vector. */
typedef uint16_t pyra_words __attribute__((vector_size(2 * PYRA_LANES), aligned(2)));
typedef uint32_t pyra_double_words __attribute__((vector_size(4 * PYRA_LANES), aligned(2)));

#define PYRA_EXPAND_ODD(taps, before, after) (2 * (taps).inner * ((before) + (after)))

#define PYRA_EVEN_LANE(lane) (2 * (lane))
#define PYRA_ODD_LANE(lane) (2 * (lane) + 1)
#define PYRA_WOVEN_FIRST(lane) ((lane) / 2 + (lane) % 2 * PYRA_LANES)
#define PYRA_WOVEN_SECOND(lane) (PYRA_WOVEN_FIRST(lane) + PYRA_LANES / 2)

/* Rows of integers always have room for the second vector, because they are as long as whole
 * cache lines. */
PYRA_INLINE int pyra_has_room_for_floats(ptrdiff_t x, int width)
{
    return 2 * PYRA_LANES <= PYRA_ROW_ALIGN_PIXELS || x + PYRA_LANES < width;
}

PYRA_INLINE pyra_pairs pyra_load_pairs(const float *row, ptrdiff_t x, int width)
{
    const pyra_value first = pyra_load(row + x),
                     second = pyra_load(row + x + PYRA_LANES * pyra_has_room_for_floats(x, width));
    return (pyra_pairs){PYRA_SHUFFLE(first, second, PYRA_EVEN_LANE),
                        PYRA_SHUFFLE(first, second, PYRA_ODD_LANE)};
}

PYRA_INLINE pyra_value pyra_finite(pyra_value value)
{
    return (pyra_value)((pyra_bits)value & (pyra_abs(value) <= FLT_MAX));
}

PYRA_INLINE pyra_bits pyra_quantize(pyra_value value, float max)
{
    return __builtin_convertvector(pyra_min(pyra_max(value * max + 0.5f, 0.0f), max), pyra_bits);
}

/* Both take a row of dense samples. */
PYRA_INLINE pyra_pairs pyra_decode_pairs(const pyra_pixel_map *map, const void *row, ptrdiff_t x,
                                         int width)
{
    if (map->sample_bytes == 4) {
        const pyra_pairs floats = pyra_load_pairs(row, x, width);
        return (pyra_pairs){pyra_finite(floats.even), pyra_finite(floats.odd)};
    }
    pyra_double_words even, odd;
    if (map->sample_bytes == 1) {
        const pyra_double_words codes = __builtin_convertvector(
            *(const pyra_words *)((const uint8_t *)row + x), pyra_double_words);
        even = codes & 0xff, odd = codes >> 8;
    } else {
        const pyra_double_words codes = *(const pyra_double_words *)((const uint16_t *)row + x);
        even = codes & 0xffff, odd = codes >> 16;
        if (__builtin_expect(map->low_padding_bits, 0))
            even >>= map->low_padding_bits, odd >>= map->low_padding_bits;
    }
    return (pyra_pairs){__builtin_convertvector((pyra_bits)even, pyra_value) * map->scale,
                        __builtin_convertvector((pyra_bits)odd, pyra_value) * map->scale};
}

PYRA_INLINE void pyra_encode_pairs(const pyra_pixel_map *map, pyra_pairs pairs, void *row,
                                   ptrdiff_t x, int width)
{
    if (map->sample_bytes == 4) {
        const pyra_value even = pyra_finite(pairs.even), odd = pyra_finite(pairs.odd);
        pyra_store((float *)row + x, PYRA_SHUFFLE(even, odd, PYRA_WOVEN_FIRST));
        if (pyra_has_room_for_floats(x, width))
            pyra_store((float *)row + x + PYRA_LANES, PYRA_SHUFFLE(even, odd, PYRA_WOVEN_SECOND));
        return;
    }
    const pyra_double_words even = (pyra_double_words)pyra_quantize(pairs.even, map->max_value),
                            odd = (pyra_double_words)pyra_quantize(pairs.odd, map->max_value);
    if (map->sample_bytes == 1)
        *(pyra_words *)((uint8_t *)row + x) = __builtin_convertvector(even | odd << 8, pyra_words);
    else
        *(pyra_double_words *)((uint16_t *)row + x) = (even | odd << 16) << map->low_padding_bits;
}

#endif
