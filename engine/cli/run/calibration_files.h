/* The files of --dark, --flat and --defects. */
#ifndef ENGINE_CLI_RUN_CALIBRATION_FILES_H
#define ENGINE_CLI_RUN_CALIBRATION_FILES_H

#include "options.h"
#include "single_image.h"

/* It starts as zeros. */
typedef struct calibration_files {
    single_image images[CALIBRATION_FILES];
    bool are_read;
    bool are_useless; /* their last failure was not for a frame's size */
} calibration_files;

/* Whether they suit frames of that size, for which they are read at first. */
pyra_status calibration_files_fit(calibration_files *self, const options *asked, int width,
                                  int height, pyra_error *error);

/* For an engine with no frame in it. */
pyra_status calibration_files_apply(calibration_files *self, const options *asked,
                                    pyra_engine *engine, pyra_error *error);

#endif
