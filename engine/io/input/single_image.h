/* A file that holds one image, such as a calibration frame, read at once into memory. */
#ifndef ENGINE_IO_INPUT_SINGLE_IMAGE_H
#define ENGINE_IO_INPUT_SINGLE_IMAGE_H

#include "input.h"

typedef struct single_image {
    io_bytes pixels;
    pyra_image image; /* packed, in `pixels` */
    int bits;         /* significant ones; 0: the format's */
} single_image;

/* Takes PNG, TIFF, JPEG and Y4M, and raw frames if `raw` is not NULL. A size that `limit` does not
 * admit is refused from the header, and so is a second image. Messages name the file.
 *
 * It waits, on a loop of its own, so it may be called from another's turn. Zero `self` first, and
 * free its pixels even after an error. */
pyra_status single_image_read(single_image *self, const char *path, const io_size_limit *limit,
                              const io_raw_layout *raw, void (*notice)(const char *text),
                              pyra_error *error);

#endif
