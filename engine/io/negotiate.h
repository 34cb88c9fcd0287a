/* Which container and which pixel format a frame is written in. */
#ifndef ENGINE_IO_NEGOTIATE_H
#define ENGINE_IO_NEGOTIATE_H

#include "frame.h"

/* For a stream whose name does not say. `asked` is --output-format, or none. */
container negotiate_container(const frame_info *info, pyra_format asked);

/* PYRA_ERROR_ARGUMENT where the container cannot hold what was asked, or a conversion would have to
 * guess. */
pyra_status negotiate_shape(const frame_info *info, container kind, pyra_format asked,
                            int asked_bits, frame_shape *shape, pyra_error *error);

#endif
