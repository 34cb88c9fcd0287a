/* Row functions that no effect changes: the filters, and conversion to and from floats. Each is
 * compiled once for each tier, and works on whole multiples of PYRA_ROW_ALIGN_PIXELS. */
#ifndef PYRAPIPE_KERNELS_CPU_ROWS_H
#define PYRAPIPE_KERNELS_CPU_ROWS_H

#include "abi.h"

/* A scratch row has this many floats to spare before its first sample and after its last. */
#define PYRA_ROW_MARGIN 64

typedef struct pyra_filter_rows {
    int lanes;
    /* Five rows of `width` to one of half that. */
    void (*reduce)(pyra_filter_taps taps, const float *const rows[5], int width,
                   pyra_lookahead ahead, float *scratch, float *out);
    /* Down the columns only, and with the sample past each end: pyra_expanded does the rest. */
    void (*expand)(pyra_expand_rule rule, const float *const rows[3], int width,
                   pyra_lookahead ahead, float *out);
} pyra_filter_rows;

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
extern const pyra_convert_rows pyra_converters_baseline, pyra_converters_avx2,
    pyra_converters_avx512;

#endif
