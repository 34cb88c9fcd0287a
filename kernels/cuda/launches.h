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

/* A reduce takes WARPS * PAIRS pairs of rows, of which the first and the last are halo. */
#define PYRA_LIFT_WARPS (PYRA_ONE_PLANE ? 8 : 16)
#define PYRA_LIFT_PAIRS (PYRA_ONE_PLANE ? 2 : 1)
#define PYRA_REDUCE_WARPS 8
#define PYRA_REDUCE_PAIRS 1
/* With terms, a block has as many rows as its shared memory holds, since it computes four more.
 * Such an effect is long and its small levels wait for each other, so there a thread takes one row.
 */
#define PYRA_FINISH_WARPS (PYRA_TERMS && PYRA_TERMS < 4 ? 6 : 4)
#define PYRA_COLLAPSE_WARPS (!PYRA_TERMS ? 4 : PYRA_TERMS < 4 ? 10 : 8)
#define PYRA_COLLAPSE_ROWS (PYRA_TERMS ? 1 : 2)
/* With terms, a block measures one row, and has a warp for each that its means cover. */
#define PYRA_MEASURE_WARPS (PYRA_TERMS ? 5 : 4)
#define PYRA_MEASURE_ROWS (PYRA_TERMS ? 1 : 4)
#define PYRA_COPY_THREADS 128
#define PYRA_COPY_ROUNDS 4
#define PYRA_SUMMARY_THREADS 512

/* Tiles that spread level 3 of 1920x1080 over most of a large card. */
#define PYRA_CASCADE_WARPS 16
#define PYRA_CASCADE_WIDTH 32
#define PYRA_CASCADE_HEIGHT 16
#define PYRA_CASCADE_DEPTH 4
#define PYRA_SUMS_WIDTH 24
#define PYRA_SUMS_HEIGHT 12
#define PYRA_SUMS_DEPTH 5

#ifndef __CUDACC__
#include "variants.h"

#define PYRA_REDUCE_TILE(warps, pairs) 32, warps, PYRA_WARP_WIDTH, 2 * ((warps) * (pairs)-2), 0
#define PYRA_COLLAPSE_TILE(warps, rows) 32, warps, PYRA_WARP_WIDTH, (warps) * (rows), 0
#define PYRA_MEASURE_TILE 32, PYRA_MEASURE_WARPS, PYRA_WARP_WIDTH, PYRA_MEASURE_ROWS, 0
#define PYRA_ANY_PIXELS PYRA_LAYOUT_ANY, ~0U, 0
/* clang-format off */
#define PYRA_DESCRIBE_VARIANT(layout, texel_bytes, outputs)                                        \
    {"lift_" #layout, PYRA_GPU_LIFT, PYRA_LAYOUT_##layout, ~0U, texel_bytes,                       \
     PYRA_REDUCE_TILE(PYRA_LIFT_WARPS, PYRA_LIFT_PAIRS)},                                          \
    {"finish_" #layout, PYRA_GPU_FINISH, PYRA_LAYOUT_##layout, outputs, texel_bytes,               \
     PYRA_COLLAPSE_TILE(PYRA_FINISH_WARPS, 2)},                                                          \
    PYRA_WITH(PYRA_STATISTICS, {"measure_" #layout, PYRA_GPU_MEASURE_INPUT, PYRA_LAYOUT_##layout,  \
                                ~0U, texel_bytes, PYRA_MEASURE_TILE},)

static const pyra_gpu_kernel pyra_gpu_kernels[] = {
    {"reduce", PYRA_GPU_REDUCE, PYRA_ANY_PIXELS,
     PYRA_REDUCE_TILE(PYRA_REDUCE_WARPS, PYRA_REDUCE_PAIRS)},
    {"reduce_cascade", PYRA_GPU_REDUCE_CASCADE, PYRA_ANY_PIXELS, 32 * PYRA_CASCADE_WARPS, 1,
     PYRA_CASCADE_WIDTH, PYRA_CASCADE_HEIGHT, PYRA_CASCADE_DEPTH},
    {"collapse", PYRA_GPU_COLLAPSE, PYRA_ANY_PIXELS,
     PYRA_COLLAPSE_TILE(PYRA_COLLAPSE_WARPS, PYRA_COLLAPSE_ROWS)},
    {"sum_cascade", PYRA_GPU_SUM_CASCADE, PYRA_ANY_PIXELS, PYRA_SUMS_WIDTH, PYRA_SUMS_HEIGHT,
     PYRA_SUMS_WIDTH, PYRA_SUMS_HEIGHT, PYRA_SUMS_DEPTH},
    {"copy", PYRA_GPU_COPY, PYRA_LAYOUT_ANY, ~0U, 16, PYRA_COPY_THREADS, 1,
     PYRA_COPY_THREADS * PYRA_COPY_ROUNDS, 1, 0},
#if PYRA_STATISTICS
    {"measure", PYRA_GPU_MEASURE, PYRA_ANY_PIXELS, PYRA_MEASURE_TILE},
    {"summarize", PYRA_GPU_SUMMARIZE, PYRA_ANY_PIXELS, PYRA_SUMMARY_THREADS, 1, PYRA_MAX_SIDE,
     PYRA_MAX_SIDE, 0},
#endif
    PYRA_VARIANTS(PYRA_DESCRIBE_VARIANT)
};
/* clang-format on */
#endif

#endif
