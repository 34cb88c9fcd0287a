/* What the CUDA back end and a plugin's kernels agree on. Structs grow only at the end. */
#ifndef PYRAPIPE_KERNELS_CUDA_ABI_H
#define PYRAPIPE_KERNELS_CUDA_ABI_H

#include "../counts.h"
#include "../motion.h"

/* Pixels that have kernels of their own. RGB of 8 bits includes BGR. To a plugin that is older
 * than a layout, it is as PYRA_LAYOUT_ANY. */
typedef enum pyra_gpu_layout {
    PYRA_LAYOUT_ANY, /* driven by the pixel map */
    PYRA_LAYOUT_GRAY8,
    PYRA_LAYOUT_GRAY16,
    PYRA_LAYOUT_GRAYF32,
    PYRA_LAYOUT_GRAY10_HIGH, /* the luma of p010 */
    PYRA_LAYOUT_RGB24,
    PYRA_LAYOUT_RGBA,
    PYRA_LAYOUT_RGB48,
    PYRA_LAYOUT_FLOAT_PLANES, /* three, as between the effects of a chain */
    /* Every second sample, as of nv12's chroma. A kernel that reads one reads that grey too. */
    PYRA_LAYOUT_SPACED8,
    PYRA_LAYOUT_SPACED16,
    PYRA_LAYOUT_SPACEDF32,
    PYRA_LAYOUT_FOURTH8, /* every fourth sample, as of yuyv422's chroma */
    PYRA_LAYOUT_RGBA64,
    /* Integers, however they lie. A kernel that reads them reads grey too, as a later input. */
    PYRA_LAYOUT_YUV,
    /* Floats between effects are written as FLOAT_PLANES or as one of these two, */
    PYRA_LAYOUT_FLOAT_ALPHA,
    PYRA_LAYOUT_FLOAT_SUBSAMPLED,
    /* and all three are read by their model. */
    PYRA_LAYOUT_RGBF32,
    PYRA_LAYOUT_YUVF32
} pyra_gpu_layout;

/* The bits of a kernel's output layouts. The second says that it applies a colour transform. */
#define PYRA_WRITES(layout) (1U << PYRA_LAYOUT_##layout)
#define PYRA_TRANSFORMS (1U << 31)

/* Each step loads its own copy of the module, and finds these two in constant memory. */
#define PYRA_GPU_STEP_SYMBOL "pyra_step"
#define PYRA_GPU_CONSTANTS_SYMBOL "pyra_constant_bytes"

typedef struct pyra_gpu_step {
    pyra_filter_taps taps;
    int32_t level_count, colors, planes;
    int32_t output_layout;
    pyra_pixel_map output;
    pyra_pixel_map inputs[PYRA_MAX_INPUTS];
    /* All zeros past the coarsest, and so is the start of the work buffer. */
    pyra_level_map levels[PYRA_MAX_LEVELS + 1];
    pyra_color_transform output_transform;
    int32_t outputs;       /* handed planes follow them, in a level's collapsed sums */
    uint32_t alpha_inputs; /* a bit for each whose alpha counts */
    int32_t histograms, bins, state_planes;
    int32_t shift_x, shift_y; /* of level 0, from the frame */
} pyra_gpu_step;

/* The one argument of every kernel. Textures are linear and hold unsigned words: 16 bytes a texel,
 * but for the input, which has the kernel's texel_bytes. */
typedef struct pyra_gpu_launch {
    uint64_t input_texture, work_texture, state_texture;
    char *output;
    float *work, *next_state;
    int32_t level; /* the finest that it works on */
    int32_t depth; /* how many more a cascade takes */
    int32_t bands_only;
    /* A kernel may start before the one ahead of it has ended. Where this is 0, that is a collapse,
     * and only the collapsed sums are still to come. */
    int32_t follows_reduce;
    int32_t zero;
    int32_t copy_first, copy_end; /* texels */
    int32_t round, is_early, samples;
    const char *input;
    pyra_counters *counters;
    const void *summary; /* the latest */
    void *next_summary;
    pyra_block_field motion;
    const float *state; /* what state_texture shows */
    int32_t is_unmoved; /* level 0 of the state is yet to follow the motion, in whole pixels */
} pyra_gpu_launch;

/* The engine passes over a role that it does not know, and asks only for those that a plan needs.
 */
typedef enum pyra_gpu_role {
    PYRA_GPU_LIFT,           /* level 0 to level 1, every plane */
    PYRA_GPU_REDUCE,         /* one level; the grid's z is the plane */
    PYRA_GPU_REDUCE_CASCADE, /* several; z is the plane */
    PYRA_GPU_COLLAPSE,       /* one level, or with bands_only a level for each z */
    PYRA_GPU_SUM_CASCADE,    /* collapses stored bands; z is the output */
    PYRA_GPU_FINISH,         /* level 0 */
    PYRA_GPU_COPY, /* texels from input to output, beside the kernel ahead; a tile is a row */
    PYRA_GPU_MEASURE_INPUT, /* level 0; a tile is as high as so many rows of the lattice */
    PYRA_GPU_MEASURE,       /* likewise, with a further level for each z */
    PYRA_GPU_SUMMARIZE,     /* one block */
    PYRA_GPU_ROLES
} pyra_gpu_role;

typedef struct pyra_gpu_kernel {
    const char *name;
    uint32_t role;
    uint32_t input_layout;   /* of every input */
    uint32_t output_layouts; /* a bit for each */
    uint32_t texel_bytes;
    uint32_t block_x, block_y;
    uint32_t tile_width, tile_height; /* of a block, in the launch's level */
    uint32_t max_depth;
} pyra_gpu_kernel;

typedef struct pyra_gpu_code {
    uint32_t size;
    uint32_t kernel_count, kernel_size;
    const pyra_gpu_kernel *kernels; /* the first that fits is used */
    const void *fatbin;
    const int *architectures; /* 90 for sm_90, ascending, then 0; the last has PTX too */
} pyra_gpu_code;

#endif
