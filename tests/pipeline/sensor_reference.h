/* Plain references for a sensor's frames: their layouts, demosaicing and calibration. */
#ifndef TESTS_PIPELINE_SENSOR_REFERENCE_H
#define TESTS_PIPELINE_SENSOR_REFERENCE_H

#include <pyrapipe/pyrapipe.h>

#define MOST_WIDTH 270
#define MOST_HEIGHT 37
/* NOLINTBEGIN(bugprone-macro-parentheses): x and y are declared here */
#define EACH_SAMPLE(x, y)                                                                          \
    for (int y = 0; (y) < height; (y)++)                                                           \
        for (int x = 0; (x) < width; (x)++)
/* NOLINTEND(bugprone-macro-parentheses) */

typedef double plane[MOST_HEIGHT][MOST_WIDTH];

enum { DARK = 1, FLAT = 2, DEFECTS = 4, ALL = 7 };

extern int width, height;
extern plane raw, dark, flat, marks, corrected, wanted[3];

double roll(double bound);

void put_sample(const pyra_format_info *info, uint8_t *row, size_t x, double value);
pyra_image image_of(plane samples, pyra_format format);

int color_at(pyra_bayer bayer, int x, int y);
void demosaic(plane mosaic, pyra_bayer bayer); /* into `wanted` */

/* Fills every plane, for a calibration by the `given` frames. */
void make_up_sensor(pyra_format format, pyra_bayer bayer, int given);

#endif
