/* PNG in memory, on any thread. Samples are never converted, only widened to 8 bits. */
#ifndef ENGINE_IO_PNG_CODEC_H
#define ENGINE_IO_PNG_CODEC_H

#include "frame.h"

enum { FAST_PNG_LEVEL = 1 };

/* `image` is made in `pixels`. The size must have passed layout_check_start. */
pyra_status decode_png(const buffer *encoded, buffer *pixels, pyra_image *image, pyra_error *error);

bool png_holds(pyra_format format);

/* `info` gives the chunks to carry. `level` is from 0 to 9. */
pyra_status encode_png(const pyra_image *image, const frame_info *info, int level, buffer *encoded,
                       pyra_error *error);

#endif
