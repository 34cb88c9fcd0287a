/* Malvar, He and Cutler's 5x5 filters, from a Bayer mosaic to packed RGB. For C and CUDA alike.
 * Values are in the result's codes, where plain samples give exact sums, so that every back end
 * rounds the many ties alike. */
#ifndef PYRAPIPE_KERNELS_DEMOSAIC_H
#define PYRAPIPE_KERNELS_DEMOSAIC_H

#include "develop.h"

/* The columns that are done at a time, and two more on each side. */
#ifdef __CUDACC__
#define PYRA_MOSAIC_SPAN (PYRA_DEVELOP_WIDTH + 4)
#else
#define PYRA_MOSAIC_SPAN (256 + 4)
#endif

/* Reflection keeps a sample's colour. */
PYRA_INLINE int pyra_mosaic_edge(int index, int count)
{
    return pyra_reflect(pyra_index_within(index, -2, count + 1), count);
}

/* What is past white is cut, or highlights would be tinted. */
PYRA_INLINE float pyra_balance(const pyra_develop *how, float sample, float gain)
{
    return pyra_at_most((sample - how->black) * gain, how->white);
}

PYRA_INLINE float pyra_mosaic_sample(pyra_packing packing, const uint8_t *row, int x)
{
    return pyra_whole_float(packing == PYRA_PACKING_BYTES ? row[x] : ((const uint16_t *)row)[x]);
}

/* At column i of the middle one of five rows. */
PYRA_INLINE void pyra_demosaic_pixel(float (*rows)[PYRA_MOSAIC_SPAN], int i, int is_red_row,
                                     int is_red_column, float rgb[3])
{
    const float own = rows[2][i];
    const float across = rows[2][i - 1] + rows[2][i + 1], down = rows[1][i] + rows[3][i];
    const float far_across = rows[2][i - 2] + rows[2][i + 2], far_down = rows[0][i] + rows[4][i];
    const float corners = (rows[1][i - 1] + rows[3][i - 1]) + (rows[1][i + 1] + rows[3][i + 1]);
    const int of_row = is_red_row ? 0 : 2, other = 2 - of_row;
    if (is_red_row == is_red_column) {
        const float bend = own - 0.25f * (far_across + far_down);
        rgb[of_row] = own;
        rgb[1] = 0.25f * (across + down) + 0.5f * bend;
        rgb[other] = 0.25f * corners + 0.75f * bend;
    } else {
        const float both = 0.625f * own - 0.125f * corners;
        rgb[of_row] = both + 0.5f * across - 0.125f * far_across + 0.0625f * far_down;
        rgb[1] = own;
        rgb[other] = both + 0.5f * down - 0.125f * far_down + 0.0625f * far_across;
    }
}

#endif
