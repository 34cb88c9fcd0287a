/* Row functions that no effect changes: the filters, and conversion to and from floats. Each is
 * compiled once for each tier, and works on whole multiples of PYRA_ROW_ALIGN_PIXELS. */
#ifndef PYRAPIPE_KERNELS_CPU_ROWS_H
#define PYRAPIPE_KERNELS_CPU_ROWS_H

#include "../develop.h"
#include "../motion.h"
#include "abi.h"

/* A scratch row has this many floats to spare before its first sample and after its last. */
#define PYRA_ROW_MARGIN 64

/* An odd number of cache lines, so that the rows of a block fall into different cache sets. */
static inline ptrdiff_t pyra_scratch_pitch(int width)
{
    return ((width + 31) & -32) + 2 * PYRA_ROW_MARGIN + 16;
}

static inline size_t pyra_row_offset(const pyra_plane_map *map, int index, int y)
{
    return map->offset + (size_t)index * map->plane_floats + (size_t)y * map->row_floats;
}

typedef struct pyra_filter_rows {
    int lanes;
    /* Five rows of `width` to one of half that. */
    void (*reduce)(pyra_filter_taps taps, const float *const rows[5], int width,
                   pyra_lookahead ahead, float *scratch, float *out);
    /* The same in two steps: along a row whose even and odd columns are apart, and whose ends it
     * extends; and then down the columns. */
    void (*reduce_pairs)(pyra_filter_taps taps, float *even, float *odd, int width, float *out);
    void (*reduce_columns)(pyra_filter_taps taps, const float *const rows[5], int width,
                           pyra_lookahead ahead, float *out);
    /* To an even row and the odd one after it. Down the columns only, and with the sample past each
     * end: pyra_expanded does the rest. */
    void (*expand)(pyra_filter_taps taps, const float *const rows[3], int width,
                   pyra_lookahead ahead, float *const out[2]);
    /* Of the middle three rows and of all five, reflected past each end. */
    void (*sum_columns)(const float *const rows[5], int width, float *const out[2]);
} pyra_filter_rows;

typedef struct pyra_motion_rows {
    /* One row of blocks, whose first row of samples is at `now`. */
    void (*search)(const pyra_search *search, int row, const float *now, ptrdiff_t pitch);
    /* It may write a vector past each row's end. */
    void (*move)(const pyra_move *move, int level, int plane, int begin, int end);
} pyra_motion_rows;

/* Both do rows `begin` to `end` - 1. */
typedef struct pyra_develop_rows {
    void (*correct)(pyra_develop how, int begin, int end);
    void (*demosaic)(pyra_develop how, int begin, int end);
} pyra_develop_rows;

/* `scratch` is a block of 8 scratch rows, `pitch` floats apart. */
typedef struct pyra_frame_row {
    const pyra_pixel_map *map;
    int y, width, height;
    float *scratch;
    ptrdiff_t pitch;
} pyra_frame_row;

typedef struct pyra_convert_rows {
    /* Channels `first` to `last`, at full size, into rows that are `pitch` apart. */
    void (*unpack)(const pyra_frame_row *row, const void *frame, int first, int last, float *out);
    /* It may change `channels`. Subsampled chroma waits in the last two scratch rows for the odd
     * row that follows. */
    void (*pack)(const pyra_frame_row *row, float *const channels[4], void *frame);
    void (*transform)(const pyra_color_transform *transform, float *const in[3], int width,
                      float *const out[3]);
} pyra_convert_rows;

static inline void pyra_add_window_halo(float *row, int width)
{
    row[-1] = row[pyra_reflect(-1, width)];
    row[width] = row[pyra_reflect(width, width)];
}

extern const pyra_filter_rows pyra_filters_baseline, pyra_filters_avx2, pyra_filters_avx512;
extern const pyra_motion_rows pyra_motion_baseline, pyra_motion_avx2, pyra_motion_avx512;
extern const pyra_develop_rows pyra_develop_baseline, pyra_develop_avx2, pyra_develop_avx512;
extern const pyra_convert_rows pyra_converters_baseline, pyra_converters_avx2,
    pyra_converters_avx512;

#endif
