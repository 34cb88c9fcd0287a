/* What the CPU back end and a plugin's row functions agree on. Structs grow only at the end. */
#ifndef PYRAPIPE_KERNELS_CPU_ABI_H
#define PYRAPIPE_KERNELS_CPU_ABI_H

#include "../counts.h"
#include "../pixel_map.h"

/* Two rows of memory that will be wanted soon. A row loop asks for them a line at a time as it
 * goes, because a burst of prefetches stalls as the loads would, and the hardware's stop at each
 * page. */
typedef struct pyra_lookahead {
    const char *rows[2];
    ptrdiff_t pixel_bytes[2];
} pyra_lookahead;

PYRA_INLINE void pyra_look_ahead(const pyra_lookahead *ahead, ptrdiff_t x)
{
    __builtin_prefetch(ahead->rows[0] + x * ahead->pixel_bytes[0], 0, 2);
    __builtin_prefetch(ahead->rows[1] + x * ahead->pixel_bytes[1], 0, 2);
}

/* One row of one level. Rows have room for a multiple of PYRA_ROW_ALIGN_PIXELS floats. A block is
 * several rows, `pitch` floats apart. Arrays of three hold the rows above, at and below this one,
 * reflected at the edges and with one reflected sample at each end, where the effect reads 3x3
 * windows of them; else only [1] is set. */
typedef struct pyra_cpu_row {
    const void *constants;
    const pyra_level_map *levels;
    const pyra_pixel_map *input_maps;
    const float *work;
    int level, is_coarsest, y;
    int colors, planes;
    ptrdiff_t pitch;
    const float *inputs[3]; /* blocks of 3 channels for each input; grey fills only the first */
    const float *gaussian;  /* plane 0, in the work buffer */
    /* The next level, expanded down the columns only, with the sample past each end: a block of its
     * Gaussians, then its collapsed sums. */
    const float *coarse;
    pyra_filter_taps taps;
    const float *laplacians[3]; /* blocks of planes */
    const float *state[3];      /* plane 0 */
    float *next_state;
    float *out;
    ptrdiff_t out_pitch;
    pyra_lookahead ahead;
    int outputs, input_count; /* handed planes follow the outputs, in `coarse` and in `out` */
    float *opacity; /* NULL unless alpha counts. A row of it for each input then ends `inputs` */
    /* For windows of 3 and of 5: a block of the terms' sums down the columns, reflected past each
     * end. */
    const float *column_sums[2];
    const float *repeats;
    const void *summary;
    pyra_counters *counters;
    int round, histograms, bins, first_sample, column_step;
    /* For the functions on pairs: this row of the frames, in place of `inputs` and the colours. */
    const void *input_samples;
    void *output_samples;
    const pyra_pixel_map *output_map;
} pyra_cpu_row;

typedef struct pyra_cpu_code {
    void (*lift)(const pyra_cpu_row *row);       /* out: every plane, at level 0 */
    void (*laplacians)(const pyra_cpu_row *row); /* out: every plane; for PYRA_TRAIT_BAND_3X3 */
    void (*collapse)(const pyra_cpu_row *row);   /* out: the sums, or at level 0 the colours */
    void (*terms)(const pyra_cpu_row *row);      /* out: every term */
    void (*measure)(const pyra_cpu_row *row);
    void (*summarize)(const void *constants, const pyra_counts *counts, void *summary);
    /* `lift` and level 0's `collapse` for one input of dense grey samples, whose alpha does not
     * count. They convert as they go. Either is NULL where the effect cannot work on pairs. */
    void (*lift_pairs)(const pyra_cpu_row *row); /* out: each plane's even columns, then its odd */
    void (*finish_pairs)(const pyra_cpu_row *row); /* to dense grey samples; it keeps no state */
} pyra_cpu_code;

#endif
