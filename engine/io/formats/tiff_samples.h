/* From the samples of a TIFF page, once they are decompressed, to one of the engine's formats. */
#ifndef ENGINE_IO_FORMATS_TIFF_SAMPLES_H
#define ENGINE_IO_FORMATS_TIFF_SAMPLES_H

#include "frame_info.h"

typedef struct tiff_samples {
    /* The fields of those names. */
    uint16_t photometric, bits, count, sample_format, extra_sample;
    uint16_t *palette[3];

    /* What tiff_samples_choose makes of them. */
    pyra_format format;
    int significant_bits;   /* 0: the format's */
    int palette_shift;      /* of its entries */
    bool is_narrowed_float; /* no format has floats in colour or with alpha */

    bool has_left_range; /* such floats have, which 16 bits cannot hold */
} tiff_samples;

/* An error names what is not supported. */
pyra_status tiff_samples_choose(tiff_samples *self, pyra_error *error);

enum { ALL_PLANES = -1 };

/* Converts a row of pixels, or one sample of each. */
void tiff_samples_store(tiff_samples *self, const uint8_t *from, size_t pixels, int plane,
                        uint8_t *to);

/* Divides the colours of an image by its alpha, or multiplies them. `bits` is 0 for the format's.
 */
void tiff_samples_associate(const pyra_image *image, int bits, bool multiplies);

/* The values of TIFF's fields. */
enum { WHITE_IS_ZERO, BLACK_IS_ZERO, RGB_COLOURS, PALETTE_COLOURS, MOSAIC = 32803 };
enum { UNSIGNED_SAMPLES = 1, SIGNED_SAMPLES, FLOAT_SAMPLES, UNTYPED_SAMPLES };
enum { UNSPECIFIED_EXTRA, ASSOCIATED_ALPHA, UNASSOCIATED_ALPHA };

#endif
