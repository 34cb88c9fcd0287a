/* Room for some frames in one memfd, which the engine's workers can map. It belongs to no engine,
 * and lasts until its last reference and its last memory are gone. Any thread may use it. */
#ifndef ENGINE_GSTREAMER_ARENA_H
#define ENGINE_GSTREAMER_ARENA_H

#include <pyrapipe/buffers.h>

#include <gst/gst.h>

#define ARENA_ALIGN_BYTES 4096 /* of each frame */

typedef struct arena arena;

/* NULL where the system refuses it. */
arena *arena_new(gsize frame_bytes);
arena *arena_ref(arena *self);
void arena_unref(arena *self);

gsize arena_frame_bytes(const arena *self);

/* Memory for one frame, whose place is free again when it is freed. NULL while all are taken. */
GstMemory *arena_take(arena *self, gsize bytes);

/* As pyra_lend takes it. */
pyra_buffer arena_buffer(const arena *self);

#endif
