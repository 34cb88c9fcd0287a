/* A decoded image, with what its file says of it. */
#ifndef ENGINE_IO_FORMATS_PICTURE_H
#define ENGINE_IO_FORMATS_PICTURE_H

#include "bytes.h"
#include "frame_info.h"

/* Where a decoder puts its results. */
typedef struct io_picture {
    io_bytes *pixels, *chunks; /* the latter starts empty */
    pyra_image *image;         /* made in `pixels` */
    io_frame_info *info;       /* for the bits, alpha and TIFF's tags */
    const char *caveat;        /* a constant text that is worth a warning; else NULL */
} io_picture;

#endif
