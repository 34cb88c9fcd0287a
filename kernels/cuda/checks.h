/* The engine's own kernels, as the host and the device both see it. */
#ifndef PYRAPIPE_KERNELS_CUDA_CHECKS_H
#define PYRAPIPE_KERNELS_CUDA_CHECKS_H

#include "../develop.h"
#include "../motion.h"
#include "../touch_up.h"

#define PYRA_CHECK_THREADS 256
#define PYRA_DEVELOP_WARPS 4 /* one below the other */
#define PYRA_DEMOSAIC_ROWS 4
#define PYRA_SEARCH_WARPS 4
#define PYRA_SEARCH_BLOCKS (2 * PYRA_SEARCH_WARPS) /* of the picture, side by side */
#define PYRA_MOVE_WIDTH 256
#define PYRA_MOVE_HEIGHT 8

/* A group's first row has red samples, so the first group may start above the picture. */
#define PYRA_DEMOSAIC_GROUPS_DOWN(how)                                                             \
    (((how)->height + (how)->red_y + PYRA_DEMOSAIC_ROWS - 1) / PYRA_DEMOSAIC_ROWS)

PYRA_INLINE int pyra_move_tiles_across(const pyra_level_map *map)
{
    return (map->width + PYRA_MOVE_WIDTH - 1) / PYRA_MOVE_WIDTH;
}

PYRA_INLINE int pyra_move_tiles_down(const pyra_level_map *map)
{
    return (map->height + PYRA_MOVE_HEIGHT - 1) / PYRA_MOVE_HEIGHT;
}

/* Of all the planes that move at a level. */
PYRA_INLINE int pyra_move_tiles(const pyra_move *move, int level)
{
    const pyra_level_map *map = &move->levels[level];
    return pyra_move_tiles_across(map) * pyra_move_tiles_down(map) *
           (move->planes - pyra_first_moved(move, level));
}

/* A checksum adds 64-bit words, each times an odd weight for its page. So it changes with any one
 * word and with a page out of place, and its parts can be summed in any order. */
#define PYRA_CHECKSUM_PAGE_WORDS 512

PYRA_INLINE uint64_t pyra_checksum_weight(uint64_t word_index)
{
    return 2 * (word_index / PYRA_CHECKSUM_PAGE_WORDS) + 1;
}

typedef struct pyra_gpu_findings {
    uint64_t input_checksum, output_checksum, calibration_checksum;
    uint64_t computations_differ;
} pyra_gpu_findings;

/* The argument of the kernels in check_kernels.cu. `bytes` is a multiple of 16. */
typedef struct pyra_check_launch {
    uint64_t first, second, bytes;
    uint64_t result;
    pyra_touch_up touch_up;
} pyra_check_launch;

#endif
