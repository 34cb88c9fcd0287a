/* A sequence of frames. See context.h for PYRA_AGAIN.
 *
 * An error from any call stands for one frame, which is then behind us. A source that cannot go
 * on after it answers PYRA_END next.
 */
#ifndef ENGINE_IO_SOURCE_H
#define ENGINE_IO_SOURCE_H

#include "context.h"
#include "frame.h"

typedef struct source source;

struct source {
    /* Describes the next frame, until that is read or skipped. */
    pyra_status (*peek)(source *self, const frame_info **info, pyra_error *error);

    /* After peek: fills one image for each of the frame's. After PYRA_AGAIN the next call must be
     * the same; the images are in use until then, unless the frame is live. */
    pyra_status (*read)(source *self, const pyra_image *const *images, pyra_error *error);

    /* With or without peek: passes over a frame, as cheaply as it can. */
    pyra_status (*skip)(source *self, pyra_error *error);

    void (*close)(source *self);
};

static inline void source_close(source *self)
{
    if (self)
        self->close(self);
}

/* The moving test scene. `shape` needs a size and a format. */
pyra_status scene_source_open(const frame_shape *shape, const char *origin, source **opened,
                              pyra_error *error);

/* How frames lie in a raw stream. */
typedef struct raw_layout {
    frame_shape shape;                     /* no format: the input is not raw */
    int64_t stride_bytes[PYRA_MAX_PLANES]; /* 0: follows from the first; negative: bottom-up */
} raw_layout;

/* Y4M, raw frames or concatenated PNG from a file, a FIFO or "-". `path` must outlive it. */
pyra_status stream_source_open(io_context *io, const char *path, const raw_layout *raw,
                               source **opened, pyra_error *error);

/* Makes each frame of `group` frames of sources[0] and one of each other source. One of those
 * that holds a single image gives it every time. Owns the sources, even after an error. */
pyra_status gather_source_open(source *const *sources, int source_count, int group, source **opened,
                               pyra_error *error);

#endif
