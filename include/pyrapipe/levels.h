/* The pyramid itself, as input and output.
 *
 * A chain that ends with the effect "gaussian" or "laplacian" delivers a sheet in place of a
 * picture: one grayf32 image that holds every level of every colour, on the 0...1 scale. A chain
 * that starts with "collapse" takes a sheet of Laplacian levels, whose coarsest is the Gaussian,
 * and gives the picture. Either way pyra_config's size and format are the picture's.
 */
#ifndef PYRAPIPE_LEVELS_H
#define PYRAPIPE_LEVELS_H

#include <pyrapipe/image.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The levels that a picture gets for pyra_config.levels: a pyramid ends at one pixel. */
PYRA_API int pyra_level_count(int width, int height, int levels);

/* As pyra_image_wrap, for the sheet of a picture. It has one colour for a grey format, else three,
 * all at full size, and no alpha. Returns 0 if a side of it would pass PYRA_MAX_SIDE. */
PYRA_API size_t pyra_sheet_wrap(pyra_image *sheet, size_t image_size, int width, int height,
                                pyra_format format, void *data);

/* Describes one level of one colour, in place, in the sheet of a picture of that size. Level 0 is
 * the finest. The caller sets view->size. */
PYRA_API pyra_status pyra_sheet_level(const pyra_image *sheet, int width, int height, int level,
                                      int color, pyra_image *view, pyra_error *error);

#ifdef __cplusplus
}
#endif
#endif
