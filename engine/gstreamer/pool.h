/* The pool for upstream: buffers in an arena, laid out as the engine reads them. When the arena is
 * full it gives ordinary memory, so it never waits unless upstream has set a limit. A configuration
 * that rules that layout out makes it an ordinary video pool. */
#ifndef ENGINE_GSTREAMER_POOL_H
#define ENGINE_GSTREAMER_POOL_H

#include "arena.h"
#include "formats.h"

/* Where the planes of a frame lie in its buffer. */
typedef struct plane_layout {
    gsize bytes;
    gsize offsets[GST_VIDEO_MAX_PLANES];
    gint strides[GST_VIDEO_MAX_PLANES];
} plane_layout;

/* Not configured yet. The caller owns it. */
GstBufferPool *pool_new(arena *room, const video_frames *frames, const plane_layout *layout);

#endif
