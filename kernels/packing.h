/* How sensors store the samples of a row. For C and CUDA alike. */
#ifndef PYRAPIPE_KERNELS_PACKING_H
#define PYRAPIPE_KERNELS_PACKING_H

#include "pyramid.h"

/* X(name, bits that a sample takes, samples that a row has a multiple of) */
#define PYRA_PACKINGS(X)                                                                           \
    X(BYTES, 8, 1)                                                                                 \
    X(WORDS, 16, 1)                                                                                \
    X(FLOATS, 32, 1)                                                                               \
    X(LOW_FIRST10, 10, 1) /* GenICam's "p": one stream of bits, the lowest first */                \
    X(LOW_FIRST12, 12, 1)                                                                          \
    X(GIGE12, 12, 1) /* a byte of high bits on each side of the one with the low bits of both */   \
    X(MIPI10, 10, 4) /* a byte of high bits for each, and then one with the low bits of all */     \
    X(MIPI12, 12, 2)

typedef enum pyra_packing {
#define PYRA_PACKING_ENUMERATOR(name, bits, multiple) PYRA_PACKING_##name,
    PYRA_PACKINGS(PYRA_PACKING_ENUMERATOR)
} pyra_packing;

PYRA_INLINE int pyra_packed_bytes(pyra_packing packing, int samples)
{
#define PYRA_PACKING_BYTES(name, bits, multiple)                                                   \
    if (packing == PYRA_PACKING_##name)                                                            \
        return ((samples + (multiple)-1) / (multiple) * (multiple) * (bits) + 7) / 8;
    PYRA_PACKINGS(PYRA_PACKING_BYTES)
    return 0;
}

typedef uint32_t pyra_word __attribute__((may_alias));

PYRA_INLINE float pyra_float_of(uint32_t word)
{
#ifdef __CUDACC__
    return __uint_as_float(word);
#else
    float real;
    __builtin_memcpy(&real, &word, sizeof real);
    return real;
#endif
}

PYRA_INLINE uint32_t pyra_word_of(float real)
{
#ifdef __CUDACC__
    return __float_as_uint(real);
#else
    uint32_t word;
    __builtin_memcpy(&word, &real, sizeof word);
    return word;
#endif
}

/* From here up floats are whole numbers, with the excess in their low bits. A GPU adds several
 * times faster than it converts. */
#define PYRA_WHOLE_FLOATS 8388608.0f

PYRA_INLINE float pyra_whole_float(uint32_t whole)
{
#ifdef __CUDACC__
    return pyra_float_of(pyra_word_of(PYRA_WHOLE_FLOATS) | whole) - PYRA_WHOLE_FLOATS;
#else
    return (float)(int32_t)whole;
#endif
}

/* Taken from words, which a GPU can keep in registers. */
PYRA_INLINE uint32_t pyra_bits_at(const pyra_word *words, uint32_t first, uint32_t count)
{
    const uint32_t shift = first % 32;
    const uint32_t rest = shift + count > 32 ? words[first / 32 + 1] << (32 - shift) : 0;
    return (words[first / 32] >> shift | rest) & ((1U << count) - 1);
}

PYRA_INLINE float pyra_unpack(pyra_packing packing, const pyra_word *row, uint32_t x)
{
    const uint32_t pair = x / 2 * 24, odd = x % 2, quad = x / 4 * 40;
    switch (packing) {
    case PYRA_PACKING_BYTES:
        return pyra_whole_float(pyra_bits_at(row, 8 * x, 8));
    case PYRA_PACKING_WORDS:
        return pyra_whole_float(pyra_bits_at(row, 16 * x, 16));
    case PYRA_PACKING_LOW_FIRST10:
        return pyra_whole_float(pyra_bits_at(row, 10 * x, 10));
    case PYRA_PACKING_LOW_FIRST12:
        return pyra_whole_float(pyra_bits_at(row, 12 * x, 12));
    case PYRA_PACKING_GIGE12:
        return pyra_whole_float(pyra_bits_at(row, pair + 16 * odd, 8) << 4 |
                                pyra_bits_at(row, pair + 8 + 4 * odd, 4));
    case PYRA_PACKING_MIPI10:
        return pyra_whole_float(pyra_bits_at(row, quad + x % 4 * 8, 8) << 2 |
                                pyra_bits_at(row, quad + 32 + x % 4 * 2, 2));
    case PYRA_PACKING_MIPI12:
        return pyra_whole_float(pyra_bits_at(row, pair + 8 * odd, 8) << 4 |
                                pyra_bits_at(row, pair + 16 + 4 * odd, 4));
    default:
        return pyra_float_of(row[x]);
    }
}

#endif
