/* The pixels for which an effect has first and last kernels of its own. Each variant adds to the
 * build of every plugin, so it writes only what it read and the floats between effects. Include it
 * after the effect: one of the engine's lists the variants that it needs itself. */
#ifndef PYRAPIPE_KERNELS_CUDA_VARIANTS_H
#define PYRAPIPE_KERNELS_CUDA_VARIANTS_H

#include "abi.h"

#define PYRA_WRITES_GRAY (PYRA_WRITES(GRAY8) | PYRA_WRITES(GRAY16) | PYRA_WRITES(GRAYF32))
#define PYRA_WRITES_LUMA (PYRA_WRITES_GRAY | PYRA_WRITES(GRAY10_HIGH))
#define PYRA_WRITES_CHANNEL (PYRA_WRITES_LUMA | PYRA_WRITES(SPACED8) | PYRA_WRITES(SPACED16))
#define PYRA_WRITES_RGB (PYRA_WRITES(RGB24) | PYRA_WRITES(RGB48) | PYRA_WRITES(FLOAT_PLANES))
#define PYRA_WRITES_FLOATS (PYRA_WRITES(FLOAT_PLANES) | PYRA_WRITES(FLOAT_ALPHA))
#define PYRA_WRITES_ALL_RGB                                                                        \
    (PYRA_WRITES_RGB | PYRA_WRITES_FLOATS | PYRA_WRITES(RGBA) | PYRA_WRITES(RGBA64))
#define PYRA_WRITES_YUV                                                                            \
    (PYRA_WRITES(YUV) | PYRA_WRITES(FLOAT_PLANES) | PYRA_WRITES(FLOAT_SUBSAMPLED))

/* Code that is there only where a trait is 1. */
#define PYRA_WITH(trait, ...) PYRA_PASTE(PYRA_WITH_, trait)(__VA_ARGS__)
#define PYRA_PASTE(first, second) first##second
#define PYRA_WITH_0(...)
#define PYRA_WITH_1(...) __VA_ARGS__

/* X(input layout, its texel's bytes, output layouts) */
/* clang-format off */
#if PYRA_OPACITY || PYRA_LEVELS_IN /* these merge inputs or take a sheet, so they start a chain */
#define PYRA_LATER_VARIANTS(X)
#else
#define PYRA_LATER_VARIANTS(X) X(RGBF32, 16, PYRA_WRITES_ALL_RGB) X(YUVF32, 16, PYRA_WRITES_YUV)
#endif

#if PYRA_APART
#define PYRA_VARIANTS(X)                                                                           \
    X(SPACED8, 8, PYRA_WRITES_CHANNEL)                                                             \
    X(SPACED16, 16, PYRA_WRITES_CHANNEL)                                                           \
    X(SPACEDF32, 16, PYRA_WRITES_CHANNEL | PYRA_WRITES(FOURTH8))                                   \
    X(FOURTH8, 16, PYRA_WRITES(FOURTH8) | PYRA_WRITES(GRAYF32))                                    \
    X(ANY, 4, ~0U)
#elif !defined PYRA_VARIANTS
#define PYRA_VARIANTS(X)                                                                           \
    X(GRAY8, 8, PYRA_WRITES_GRAY)                                                                  \
    X(GRAY16, 16, PYRA_WRITES_GRAY)                                                                \
    X(GRAYF32, 16, PYRA_WRITES_LUMA)                                                               \
    X(GRAY10_HIGH, 16, PYRA_WRITES(GRAY10_HIGH) | PYRA_WRITES(GRAYF32))                            \
    X(RGB24, 8, PYRA_WRITES_RGB)                                                                   \
    X(RGB48, 16, PYRA_WRITES_RGB)                                                                  \
    X(RGBA, 16, PYRA_WRITES(RGBA) | PYRA_WRITES(FLOAT_ALPHA))                                      \
    X(RGBA64, 16, PYRA_WRITES(RGBA64) | PYRA_WRITES(FLOAT_ALPHA))                                  \
    X(YUV, 8, PYRA_WRITES_YUV)                                                                     \
    PYRA_LATER_VARIANTS(X)                                                                         \
    X(ANY, 4, ~0U)
#endif
/* clang-format on */

#endif
