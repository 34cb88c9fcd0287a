/* GStreamer's descriptions of frames, and the engine's. */
#ifndef ENGINE_GSTREAMER_FORMATS_H
#define ENGINE_GSTREAMER_FORMATS_H

#include <pyrapipe/pyrapipe.h>

#include <gst/video/video.h>

#define RAW_MEDIA "video/x-raw"
#define MOSAIC_MEDIA "video/x-bayer"

typedef struct video_format {
    const char *name;
    pyra_format engine;
    int bits;             /* where the engine's format has more */
    gboolean has_padding; /* where the engine's format has alpha */
} video_format;

/* NULL past the last. */
const video_format *format_at(size_t index);
const video_format *format_named(const char *name);

gboolean format_is_mosaic(const video_format *format);
gboolean format_has_alpha(const video_format *format);
const char *format_media(const video_format *format);

/* All that the engine takes, or gives. The caller owns the result. */
GstCaps *supported_caps(GstPadDirection pad);

/* What fixed caps say. A mosaic has the info of the grey frames that are stored alike. */
typedef struct video_frames {
    const video_format *format;
    GstVideoInfo info;
} video_frames;

typedef struct video_pair {
    video_frames input, output;
} video_pair;

gboolean frames_from_caps(video_frames *frames, const GstCaps *caps);
gboolean frames_are_stored_alike(const video_frames *one, const video_frames *other);

#endif
