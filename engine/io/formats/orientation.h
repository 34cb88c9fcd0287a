/* The orientation of TIFF and Exif, from 1 to 8. Any other value leaves the picture as it is. */
#ifndef ENGINE_IO_FORMATS_ORIENTATION_H
#define ENGINE_IO_FORMATS_ORIENTATION_H

#include "bytes.h"
#include "frame_info.h"

bool orientation_transposes(uint64_t orientation);

/* As shape_admit, for the size that a stored picture has once it is upright. */
pyra_status orientation_admit(uint64_t orientation, uint64_t width, uint64_t height,
                              const io_size_limit *limit, pyra_error *error);

/* Turns a packed image of one plane upright, and replaces its `pixels`. */
pyra_status orientation_apply(uint64_t orientation, io_bytes *pixels, pyra_image *image,
                              pyra_error *error);

#endif
