/* Where processed frames go. See context.h for PYRA_AGAIN. */
#ifndef ENGINE_IO_SINK_H
#define ENGINE_IO_SINK_H

#include "destination.h"
#include "writer.h"

typedef struct outgoing_frame {
    const pyra_image *image;
    const frame_info *info; /* of its input */
    frame_shape shape;      /* as negotiated */
    uint64_t position;      /* from 1 */
    bool is_repeat;
    uint32_t mark; /* comes back with its fate */
} outgoing_frame;

typedef enum frame_fate {
    FATE_WRITTEN,
    FATE_FAILED,
    FATE_FAILED_FOR_GOOD /* and so will all that follow */
} frame_fate;

/* Hears once of each frame that was taken. `message` is NULL for a failure that is no news. */
typedef void (*fate_listener)(void *user, uint32_t mark, frame_fate fate, const char *message);

typedef struct sink_settings {
    io_context *io;
    const destination *destination;
    pyra_format format; /* none: the input's, or the nearest that the container holds */
    int bits;
    ratio rate; /* for a Y4M header; unknown: the input's */
    int png_level;
    fate_listener on_fate;
    void *user;
} sink_settings;

typedef struct sink sink;

pyra_status sink_open(const sink_settings *settings, sink **opened, pyra_error *error);

/* Gives the shape in which frames like `info` are to be written. PYRA_ERROR_ARGUMENT where the
 * options do not allow them, and PYRA_ERROR_SYSTEM where the stream began with another. */
pyra_status sink_negotiate(sink *self, const frame_info *info, frame_shape *shape,
                           pyra_error *error);

/* PYRA_OK once the frame is taken. Until then it is in use, and the next call must be the same. */
pyra_status sink_write(sink *self, const outgoing_frame *frame);

/* Moves on with the frames that were taken. PYRA_OK when each has met its fate. */
pyra_status sink_flush(sink *self);

/* After the last flush. False if the frames that were written are lost after all; `error` then has
 * the cause, unless that was told before. */
bool sink_finish(sink *self, pyra_error *error);

/* Gives up an unfinished stream. Unlike close it is safe while requests are running. Returns
 * whether the frames that were written are lost. */
bool sink_abandon(sink *self);
void sink_close(sink *self);

#endif
