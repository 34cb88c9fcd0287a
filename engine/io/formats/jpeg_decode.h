/* JPEG in memory through libjpeg, on any thread. */
#ifndef ENGINE_IO_FORMATS_JPEG_DECODE_H
#define ENGINE_IO_FORMATS_JPEG_DECODE_H

#include "picture.h"

/* The picture is upright. One of which libjpeg would make up a part is an error. */
pyra_status decode_jpeg(const io_bytes *encoded, const io_size_limit *limit, io_picture *picture,
                        pyra_error *error);

#endif
