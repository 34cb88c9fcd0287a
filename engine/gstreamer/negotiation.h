/* Which caps the element offers on one pad for those of the other, and which of them it picks. Of
 * `settings`, `bits` and `bayer` count. The caller owns each result. */
#ifndef ENGINE_GSTREAMER_NEGOTIATION_H
#define ENGINE_GSTREAMER_NEGOTIATION_H

#include <pyrapipe/pyrapipe.h>

#include <gst/gst.h>

/* For `caps` on the pad of that direction. The same caps come first, and then conversions, unless
 * `upstream` can do without them. That is what upstream can make, or NULL. */
GstCaps *negotiation_offer(const pyra_config *settings, GstPadDirection pad, const GstCaps *caps,
                           GstCaps *upstream);

/* The input's caps if `allowed` has them, or else those that lose least. Empty where none fit. */
GstCaps *negotiation_pick(const pyra_config *settings, GstCaps *input, const GstCaps *allowed);

#endif
