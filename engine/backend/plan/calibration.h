/* Folds a dark frame, a flat frame and a map of defects into the table that develop.h reads. */
#ifndef ENGINE_BACKEND_PLAN_CALIBRATION_H
#define ENGINE_BACKEND_PLAN_CALIBRATION_H

#include "layout.h"

#include "develop.h"

/* A table suits any plan whose shape has the same bytes. */
typedef struct calibration_shape {
    int width, height;
    pyra_bayer bayer;
    float black, white;
    pyra_table_form form;
    uint32_t row_bytes;
} calibration_shape;

/* Each may be NULL. */
typedef struct calibration_frames {
    const pyra_image *dark, *flat, *defects;
} calibration_frames;

static inline int bayer_red_x(pyra_bayer bayer)
{
    return bayer == PYRA_BAYER_BGGR || bayer == PYRA_BAYER_GRBG;
}

static inline int bayer_red_y(pyra_bayer bayer)
{
    return bayer == PYRA_BAYER_BGGR || bayer == PYRA_BAYER_GBRG;
}

calibration_shape calibration_shape_for(const image_layout *input, pyra_bayer bayer, float black);

/* After an error, the table may be partly written. */
pyra_status calibration_fold(const calibration_shape *shape, calibration_frames frames, void *table,
                             pyra_error *error);

#endif
