/* A buffer's pixels as an image for the engine. */
#ifndef ENGINE_GSTREAMER_MAPPING_H
#define ENGINE_GSTREAMER_MAPPING_H

#include "formats.h"

typedef struct mapped_frame {
    pyra_image image;
    GstVideoFrame video;
    GstBuffer *mosaic; /* which is mapped whole, in place of `video` */
    GstMapInfo whole;
} mapped_frame;

/* With the strides and offsets of the buffer's video meta. FALSE where it holds no such frame. */
gboolean frame_map(mapped_frame *frame, const video_frames *frames, GstBuffer *buffer,
                   GstMapFlags access);
void frame_unmap(mapped_frame *frame);

#endif
