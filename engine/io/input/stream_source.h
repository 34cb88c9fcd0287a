/* Y4M, raw frames, a TIFF file, or concatenated PNG and JPEG from a file, a FIFO or "-". */
#ifndef ENGINE_IO_INPUT_STREAM_SOURCE_H
#define ENGINE_IO_INPUT_STREAM_SOURCE_H

#include "context.h"
#include "rows.h"
#include "source.h"

/* `raw` is NULL unless the frames are raw. `path` must outlive the source. */
pyra_status stream_source_open(io_context *io, const char *path, const row_map *raw,
                               io_source **opened, pyra_error *error);

#endif
