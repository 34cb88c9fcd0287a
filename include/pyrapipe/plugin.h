/* What a plugin tells the engine about itself. pyra_add_plugin() builds all of it from an effect
 * written against <pyrapipe/effect.h>.
 *
 * Growth. pyra_setup, pyra_shape, pyra_effect and pyra_plugin grow at the end, and a field that an
 * older plugin lacks reads as zero. pyra_parameter, pyra_reading and pyra_filter_taps lie inside
 * them and never change, nor do PYRA_MAX_READINGS and PYRA_MAX_ROUNDS. A plugin that needs more
 * from the engine says so with a trait, and an engine refuses one that it does not know. */
#ifndef PYRAPIPE_PLUGIN_H
#define PYRAPIPE_PLUGIN_H

#include <pyrapipe/catalog.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PYRA_PLUGIN_ABI 1
#define PYRA_PLUGIN_ENTRY "pyra_plugin_entry"

#define PYRA_MAX_LEVELS 16 /* PYRA_MAX_SIDE has shrunk to one pixel by then */
#define PYRA_DEFAULT_LEVELS 8
#define PYRA_MAX_CONSTANT_BYTES 1024
#define PYRA_MAX_EFFECT_PLANES 256
#define PYRA_MAX_TERMS 4
#define PYRA_MAX_ROUNDS 4
#define PYRA_MAX_BINS 8192 /* of all histograms together */
#define PYRA_MAX_SUMS 8
#define PYRA_MAX_SAMPLES (1 << 20)
#define PYRA_MAX_SUMMARY_BYTES 4096

/* The weights of the reduce filter [outer inner center inner outer]. */
typedef struct pyra_filter_taps {
    float outer, inner, center;
} pyra_filter_taps;

/* What `prepare` is told. */
typedef struct pyra_setup {
    int width, height;
    int levels;
    int input_count;
    int colors; /* channels that the effect writes: 1 or 3 */
    pyra_filter_taps taps;
    int chroma_shift_x,
        chroma_shift_y; /* of the source; repeated to full size, but for PYRA_APART */
    pyra_model models[PYRA_MAX_INPUTS];
    /* For each input, R, G and B as rows applied to (channel 0, 1, 2, the number 1). YUV of unknown
     * range or matrix is taken as limited BT.709. */
    float to_rgb[PYRA_MAX_INPUTS][3][4];
    float luma_black[PYRA_MAX_INPUTS], luma_white[PYRA_MAX_INPUTS]; /* 0 and 1 at full range */
    float chroma_zero; /* U and V of grey in the first input, where that is YUV */
    /* By parameter and level. One that is no list has its value at every level. */
    double values[PYRA_MAX_PARAMETERS][PYRA_MAX_LIST];
    /* Release 0.1.0 lacks these, so read them only with a trait from PYRA_TRAIT_OPACITY on. */
    float sample_step; /* between two codes of the frame's first input; 0 for floats */
    int channel;       /* with PYRA_APART: 0 for luma, or 1 or 2. The size and levels are its own */
} pyra_setup;

/* What `prepare` answers besides its constants. The counts may depend only on the frames and on
 * PYRA_PARAMETER_FIXED parameters. */
typedef struct pyra_shape {
    int planes;          /* Gaussian pyramids that `lift` fills; preset to 1 */
    int state_planes;    /* kept at each level for the next frame; preset to 0 */
    const char *refusal; /* a constant string, where the effect cannot run like this */
    int handed_planes;   /* from each level to the next finer, with PYRA_HAND_DOWN; preset to 0 */
    /* With PYRA_MOTION: so many state planes, from the first, are read at full size alone, so their
     * other levels need not be moved. Preset to 0. */
    int full_size_planes;
    /* With PYRA_STATISTICS. The presets are one early round, and one histogram of 256 bins. */
    int histograms, bins; /* for each round, and in each histogram */
    int early_rounds;     /* over the input, before `lift`, which can use their summary */
    int late_rounds;      /* after it, over the levels from first to last that there are */
    /* By the number among all rounds. `samples` is the most, roughly, to be measured in a level,
     * and is preset to 32768. */
    int samples[PYRA_MAX_ROUNDS], first_level[PYRA_MAX_ROUNDS], last_level[PYRA_MAX_ROUNDS];
} pyra_shape;

typedef struct pyra_effect {
    const char *name, *help;
    pyra_parameter parameters[PYRA_MAX_PARAMETERS];
    int min_inputs, max_inputs; /* 0 means 1 */
    int history_frames;
    int (*default_levels)(int width, int height); /* NULL means PYRA_DEFAULT_LEVELS */
    pyra_reading readings[PYRA_MAX_READINGS];     /* the first floats of the summary */
    /* It has one input and leaves brightness and tone as they are, so a frame that would be late
     * may do without it. */
    int keeps_tone;
} pyra_effect;

enum {
    PYRA_TRAIT_COLOR = 1 << 0,        /* collapses a pyramid for each colour, not one for luma */
    PYRA_TRAIT_INPUT_3X3 = 1 << 1,    /* reads the inputs around the pixel */
    PYRA_TRAIT_BAND_3X3 = 1 << 2,     /* reads bands and state around the pixel */
    PYRA_TRAIT_KEEP_BANDS = 1 << 3,   /* bands are not summed; `finish` reads any of them */
    PYRA_TRAIT_LEVELS_IN = 1 << 4,    /* its input is a sheet of levels, which it reads as state */
    PYRA_TRAIT_LEVELS_OUT = 1 << 5,   /* its output is a sheet of levels, which it keeps as state */
    PYRA_TRAIT_OPACITY = 1 << 6,      /* reads the inputs' alpha, and gives the output's */
    PYRA_TRAIT_HAND_DOWN = 1 << 7,    /* a level's bands need those of the one above */
    PYRA_TRAIT_FINISH_COLOR = 1 << 8, /* writes U and V, though it collapses one pyramid */
    PYRA_TRAIT_TERMS = 1 << 9,        /* reads means around the pixel */
    PYRA_TRAIT_STATISTICS = 1 << 10,  /* measures the frame */
    PYRA_TRAIT_APART = 1 << 11,       /* runs on luma and each chroma alone, at their own sizes */
    PYRA_TRAIT_MOTION = 1 << 12       /* its state follows the picture */
};

typedef enum pyra_cpu_tier {
    PYRA_TIER_BASELINE, /* SSE2 or NEON */
    PYRA_TIER_AVX2,
    PYRA_TIER_AVX512,
    PYRA_TIER_SLOTS = 8
} pyra_cpu_tier;

typedef struct pyra_plugin {
    uint32_t abi;  /* PYRA_PLUGIN_ABI */
    uint32_t size; /* sizeof(pyra_plugin) */
    const pyra_effect *effect;
    uint32_t traits;
    uint32_t constant_bytes;
    /* Pure. `constants` starts as zeros, and must come to hold no pointers. */
    void (*prepare)(const pyra_setup *setup, void *constants, pyra_shape *shape);
    const struct pyra_cpu_code *cpu[PYRA_TIER_SLOTS]; /* kernels/cpu/abi.h; NULL where not built */
    const struct pyra_gpu_code *gpu;                  /* kernels/cuda/abi.h; NULL where not built */
    uint32_t effect_size, cpu_code_size;              /* sizeof each; 0 for those of version 0.1 */
    uint32_t summary_bytes, terms;
} pyra_plugin;

/* The one symbol that a plugin exports. */
PYRA_API const pyra_plugin *pyra_plugin_entry(void);

#ifdef __cplusplus
}
#endif
#endif
