/* The groups of the effect runner. Each runs on whichever back end rig_use chose. */
#ifndef TESTS_EFFECTS_CASES_H
#define TESTS_EFFECTS_CASES_H

#include "../base/check.h"
#include "rig.h"

extern int random_case_count; /* for each effect */

int run_reference_cases(void);
int run_measuring_cases(void);
int run_measuring_property_cases(void);
int run_property_cases(void);
int run_pixel_cases(void);
int run_level_cases(void);
int run_api_cases(void);

/* Between them, they take every way through the kernels for colour. */
enum { COLOR_FORMAT_COUNT = 13 };
extern const pyra_format color_formats[COLOR_FORMAT_COUNT];

/* Odd, tiny, one pixel thin, or near a multiple of the kernels' tiles. */
void random_size(pyra_config *config);
pyra_format random_format(void);

/* Any size, formats, levels and threads. */
pyra_config random_work(const char *effects);

/* The whole configuration, so that a case can be run again. It lasts until the next call. */
const char *describe(const rig *self);

void assert_within(const rig *self, double steps, double allowed);

#endif
