/* Between one stored sample and a float. */
#pragma once

#include "../pixel_map.h"
#include "patch.cuh"

#include <float.h>

namespace pyra
{

/* Keeps the compiler from folding a 64-bit offset into each index that follows. */
template <class Value>
PYRA_DEVICE Value *settled(Value *pointer)
{
    asm("" : "+l"(pointer));
    __builtin_assume(__isGlobal(pointer));
    return pointer;
}

/* A float with this exponent has an integer in its mantissa. Moving samples in and out of there
 * takes the ordinary pipes, which are eight times as wide as the one that converts. */
constexpr float integer_exponent = 8388608.0f;
constexpr uint32_t integer_exponent_bits = 0x4b000000;

PYRA_DEVICE float finite_or_zero(float value)
{
    return fabsf(value) <= FLT_MAX ? value : 0;
}

PYRA_DEVICE float decode(uint32_t integer_in_mantissa, float scale)
{
    return fmaf(__uint_as_float(integer_in_mantissa), scale, -integer_exponent * scale);
}

/* The scale for codes that keep their unused low bits, as zeros. */
PYRA_DEVICE float without_padding(float scale, int padding)
{
    return scale * __int_as_float((127 - padding) << 23);
}

PYRA_DEVICE uint32_t encode(float value, float max_value)
{
    return __float_as_uint(fmaf(__saturatef(value), max_value, integer_exponent));
}

/* `stored` has a sample of the map in its low bits. */
template <class Sample>
PYRA_DEVICE float decode_sample(uint32_t stored, const pyra_pixel_map &map)
{
    if constexpr (sizeof(Sample) == 4)
        return finite_or_zero(__uint_as_float(stored));
    else
        return decode((sizeof(Sample) == 2 ? stored >> map.low_padding_bits : stored) |
                          integer_exponent_bits,
                      map.scale);
}

} // namespace pyra
