/* One page of a TIFF file through libtiff, on any thread. */
#ifndef ENGINE_IO_FORMATS_TIFF_DECODE_H
#define ENGINE_IO_FORMATS_TIFF_DECODE_H

#include "picture.h"
#include "tiff_stack.h"

/* It leaves the descriptor's position alone, so that pages can be decoded side by side. */
pyra_status decode_tiff(int descriptor, tiff_page page, const io_size_limit *limit,
                        io_picture *picture, pyra_error *error);

#endif
