/* The kernels of a plugin and their tiles: one list for the device code and for its description. */
#ifndef PYRAPIPE_KERNELS_CUDA_LAUNCHES_H
#define PYRAPIPE_KERNELS_CUDA_LAUNCHES_H

#include "abi.h"

/* A thread has a group of 8x2 pixels and a warp has a row of groups. The warp's outer two lanes
 * only lend their neighbours a halo, by shuffles: texture fetches would cost more than the idle
 * lanes. */
#define PYRA_GROUP_WIDTH 8
#define PYRA_WARP_GROUPS 30
#define PYRA_WARP_WIDTH (PYRA_GROUP_WIDTH * PYRA_WARP_GROUPS)

#ifndef PYRA_REDUCE_WARPS
#define PYRA_REDUCE_WARPS 16 /* the first and the last are halo */
#endif
#ifndef PYRA_COLLAPSE_WARPS
#define PYRA_COLLAPSE_WARPS 4
#endif
#define PYRA_TAIL_WARPS 32
#ifndef PYRA_TAIL_FLOATS
#define PYRA_TAIL_FLOATS 12288
#endif

#define PYRA_WRITES(layout) (1u << PYRA_LAYOUT_##layout)
#define PYRA_WRITES_GRAY (PYRA_WRITES(GRAY8) | PYRA_WRITES(GRAY16) | PYRA_WRITES(GRAYF32))
#define PYRA_WRITES_RGB (PYRA_WRITES(RGB24) | PYRA_WRITES(RGB48) | PYRA_WRITES(FLOAT_PLANES))

/* X(input layout, its texel's bytes, output layouts) */
#define PYRA_FULL_SIZE_VARIANTS(X)                                                                 \
    X(GRAY8, 8, PYRA_WRITES_GRAY)                                                                  \
    X(GRAY16, 16, PYRA_WRITES_GRAY)                                                                \
    X(GRAYF32, 16, PYRA_WRITES_GRAY)                                                               \
    X(RGB24, 8, PYRA_WRITES_RGB)                                                                   \
    X(RGBA, 16, PYRA_WRITES(RGBA))                                                                 \
    X(RGB48, 16, PYRA_WRITES_RGB)                                                                  \
    X(ANY, 4, ~0u)

#ifndef __CUDACC__
#define PYRA_REDUCE_TILE 32, PYRA_REDUCE_WARPS, PYRA_WARP_WIDTH / 2, PYRA_REDUCE_WARPS - 2, 0
#define PYRA_COLLAPSE_TILE 32, PYRA_COLLAPSE_WARPS, PYRA_WARP_WIDTH, 2 * PYRA_COLLAPSE_WARPS, 0
#define PYRA_DESCRIBE_VARIANT(layout, texel_bytes, outputs)                                        \
    {"lift_" #layout, PYRA_GPU_LIFT, PYRA_LAYOUT_##layout, ~0u, texel_bytes, PYRA_REDUCE_TILE},    \
        {"finish_" #layout, PYRA_GPU_FINISH, PYRA_LAYOUT_##layout,                                 \
         outputs,           texel_bytes,     PYRA_COLLAPSE_TILE},

static const pyra_gpu_kernel pyra_gpu_kernels[] = {
    {"reduce", PYRA_GPU_REDUCE, PYRA_LAYOUT_ANY, ~0u, 0, PYRA_REDUCE_TILE},
    {"collapse", PYRA_GPU_COLLAPSE, PYRA_LAYOUT_ANY, ~0u, 0, PYRA_COLLAPSE_TILE},
#if !PYRA_KEEP_BANDS /* a tail's bands never leave shared memory */
    {"tail", PYRA_GPU_TAIL, PYRA_LAYOUT_ANY, ~0u, 0, 32 * PYRA_TAIL_WARPS, 1, 0, 0,
     PYRA_TAIL_FLOATS},
#endif
    PYRA_FULL_SIZE_VARIANTS(PYRA_DESCRIBE_VARIANT)};
#endif

#endif
