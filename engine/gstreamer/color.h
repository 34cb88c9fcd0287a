/* Colorimetry: what the engine can convert, and how its output is labelled. */
#ifndef ENGINE_GSTREAMER_COLOR_H
#define ENGINE_GSTREAMER_COLOR_H

#include "formats.h"

/* Whether the engine can turn frames of `format` into the model `other`, and back. `colorimetry` is
 * as in caps, or NULL. */
gboolean color_converts(const video_format *format, const char *colorimetry, pyra_model other);

/* Fixes colorimetry and chroma-site in `output`, which has the format `to` and what downstream
 * allows. `model` is that of the input's picture. FALSE where none of it would be true. */
gboolean color_fixate(GstStructure *output, const video_format *to, const video_frames *input,
                      pyra_model model);

/* Sets the range and the matrix. */
void color_describe(pyra_config *config, const video_pair *frames);

#endif
