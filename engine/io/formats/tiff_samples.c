#include "tiff_samples.h"

#include "bytes.h"
#include "text.h"

#include <math.h>
#include <string.h>

/* By how much a float may miss 0...1 and still be clamped, as after a filter that rings. */
#define FLOAT_SLACK 0.01

static pyra_status refuse_colours(uint16_t photometric, pyra_error *error)
{
    static const struct {
        uint16_t first, last;
        const char *name;
    } names[] = {{4, 4, "a transparency mask"},
                 {5, 5, "CMYK"},
                 {6, 6, "YCbCr other than of three 8-bit samples"},
                 {8, 10, "Lab"},
                 {32844, 32845, "LogLuv"},
                 {34892, 34892, "a camera's linear raw colours"}};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (photometric >= names[i].first && photometric <= names[i].last)
            return IO_FAIL(error, "TIFF in %s is not supported; convert it to RGB or grey",
                           names[i].name);
    return IO_FAIL(error, "TIFF's photometric interpretation %u is not supported", photometric);
}

static pyra_status check_depth(const tiff_samples *self, pyra_error *error)
{
    const unsigned bits = self->bits;
    const bool is_wide = bits == 32 || bits == 64;
    const char *kind = "complex";
    bool is_known = false;
    if (self->sample_format == FLOAT_SAMPLES) {
        kind = "float";
        is_known = bits == 16 || is_wide;
    } else if (self->sample_format == SIGNED_SAMPLES) {
        kind = "signed";
        is_known = bits == 8 || bits == 16 || (is_wide && self->count == 1);
    } else if (self->sample_format <= UNTYPED_SAMPLES) {
        kind = "integer";
        is_known = (bits >= 1 && bits <= 16) || (is_wide && self->count == 1);
    }
    return is_known ? PYRA_OK
                    : IO_FAIL(error, "TIFF with %u-bit %s samples%s is not supported", bits, kind,
                              is_wide && self->count > 1 ? " in several channels" : "");
}

/* Entries have 16 bits. Writers widen 8 in two ways, and old ones not at all. */
static pyra_status choose_for_palette(tiff_samples *self, pyra_error *error)
{
    if (self->count > 1 || self->bits > 16 || self->sample_format == FLOAT_SAMPLES ||
        !self->palette[0])
        return IO_FAIL(error, "a TIFF palette needs its colours, and one index of up to 16 bits");
    bool is_grey = true, is_small = true, is_widened = true;
    for (size_t i = 0; i < (size_t)1 << self->bits; i++) {
        for (int channel = 0; channel < 3; channel++) {
            const unsigned entry = self->palette[channel][i];
            is_grey &= entry == self->palette[0][i];
            is_small &= entry < 256;
            is_widened &= entry % 256 == 0 || entry % 257 == 0;
        }
    }
    self->palette_shift = is_widened ? 8 : 0;
    if (is_small || is_widened)
        self->format = is_grey ? PYRA_FORMAT_GRAY : PYRA_FORMAT_RGB24;
    else
        self->format = is_grey ? PYRA_FORMAT_GRAY16 : PYRA_FORMAT_RGB48;
    return PYRA_OK;
}

pyra_status tiff_samples_choose(tiff_samples *self, pyra_error *error)
{
    static const pyra_format formats[][2] = {{PYRA_FORMAT_GRAY, PYRA_FORMAT_GRAY16},
                                             {PYRA_FORMAT_YA8, PYRA_FORMAT_YA16},
                                             {PYRA_FORMAT_RGB24, PYRA_FORMAT_RGB48},
                                             {PYRA_FORMAT_RGBA, PYRA_FORMAT_RGBA64}};
    if (self->photometric > PALETTE_COLOURS && self->photometric != MOSAIC)
        return refuse_colours(self->photometric, error);
    IO_TRY(check_depth(self, error));
    if (self->photometric == PALETTE_COLOURS)
        return choose_for_palette(self, error);
    const bool is_rgb = self->photometric == RGB_COLOURS;
    if (is_rgb ? self->count != 3 && self->count != 4
               : self->count != 1 && (self->count != 2 || self->extra_sample == UNSPECIFIED_EXTRA))
        return IO_FAIL(error,
                       "TIFF with %u channels in a page is not supported, unless they are grey or "
                       "RGB with alpha; save each channel as a page",
                       self->count);
    const bool is_float = self->sample_format == FLOAT_SAMPLES;
    self->is_narrowed_float = is_float && self->count > 1;
    self->significant_bits = self->bits > 8 && self->bits < 16 ? self->bits : 0;
    self->format = self->count == 1 && (is_float || self->bits > 16)
                       ? PYRA_FORMAT_GRAYF32
                       : formats[self->count - 1][self->bits > 8];
    return PYRA_OK;
}

/* libtiff has put whole bytes into the host's order. Other depths are packed, high bit first. */
static uint64_t load_bits(const uint8_t *from, size_t index, unsigned bits)
{
    uint64_t value = 0;
    if (bits == 16) {
        value = from[2 * index] | (unsigned)from[2 * index + 1] << 8;
    } else if (bits > 16) {
        memcpy(&value, from + index * (bits / 8), bits / 8);
    } else {
        const size_t end = (index + 1) * bits;
        for (size_t byte = index * bits / 8; byte < divide_up(end, 8); byte++)
            value = value << 8 | from[byte];
        value = value >> (round_up(end, 8) - end) & ((1U << bits) - 1);
    }
    return value;
}

static double half_to_double(uint64_t half)
{
    const int exponent = (int)(half >> 10 & 31);
    const double fraction = (double)(half & 1023);
    const double size = exponent == 31  ? (fraction > 0 ? NAN : INFINITY)
                        : exponent == 0 ? ldexp(fraction, -24)
                                        : ldexp(fraction + 1024, exponent - 25);
    return half >> 15 ? -size : size;
}

static double load_real(const tiff_samples *self, const uint8_t *from, size_t index, bool inverts)
{
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } sample = {load_bits(from, index, self->bits)};
    if (self->sample_format == FLOAT_SAMPLES) {
        const double value = self->bits == 16   ? half_to_double(sample.bits)
                             : self->bits == 32 ? sample.narrow
                                                : sample.wide;
        return inverts ? 1 - value : value;
    }
    sample.bits = inverts ? ~sample.bits : sample.bits;
    if (self->sample_format == SIGNED_SAMPLES)
        return self->bits == 32 ? (int32_t)sample.bits : (double)(int64_t)sample.bits;
    return self->bits == 32 ? (uint32_t)sample.bits : (double)sample.bits;
}

static unsigned load_code(tiff_samples *self, const uint8_t *from, size_t index, bool inverts)
{
    if (self->is_narrowed_float) {
        const double value = load_real(self, from, index, inverts);
        self->has_left_range |= value < -FLOAT_SLACK || value > 1 + FLOAT_SLACK;
        return value > 0 ? (unsigned)(SMALLER(value, 1) * UINT16_MAX + 0.5) : 0;
    }
    const unsigned top = (1U << self->bits) - 1;
    unsigned code = (unsigned)load_bits(from, index, self->bits);
    code ^= self->sample_format == SIGNED_SAMPLES ? top / 2 + 1 : 0;
    code ^= inverts ? top : 0;
    return self->bits < 8 && top > 0 ? (code * 255 + top / 2) / top : code;
}

static unsigned get_code(const uint8_t *row, size_t index, size_t sample_bytes)
{
    return sample_bytes == 1 ? row[index] : ((const uint16_t *)row)[index];
}

static void put_code(uint8_t *row, size_t index, size_t sample_bytes, unsigned code)
{
    if (sample_bytes == 1)
        row[index] = (uint8_t)code;
    else
        ((uint16_t *)row)[index] = (uint16_t)code;
}

void tiff_samples_store(tiff_samples *self, const uint8_t *from, size_t pixels, int plane,
                        uint8_t *to)
{
    const pyra_format_info *format = pyra_format_describe(self->format);
    const size_t bytes = format->sample_bytes, channels = format->channels[0].step;
    const size_t count = plane == ALL_PLANES ? pixels * self->count : pixels;
    const size_t first = plane == ALL_PLANES ? 0 : (size_t)plane,
                 step = plane == ALL_PLANES ? 1 : channels;
    const bool inverts = self->photometric == WHITE_IS_ZERO;
    if (self->photometric == PALETTE_COLOURS) {
        for (size_t i = 0; i < count; i++)
            for (size_t channel = 0; channel < channels; channel++)
                put_code(to, i * channels + channel, bytes,
                         (unsigned)self->palette[channel][load_bits(from, i, self->bits)] >>
                             self->palette_shift);
    } else if (step == 1 && !inverts && self->bits == 8 * bytes &&
               self->sample_format == (bytes == 4 ? FLOAT_SAMPLES : UNSIGNED_SAMPLES)) {
        memcpy(to, from, count * bytes);
    } else if (bytes == 4) {
        for (size_t i = 0; i < count; i++)
            ((float *)to)[i] = (float)load_real(self, from, i, inverts);
    } else {
        for (size_t i = 0, place = first; i < count; i++, place += step) {
            const bool is_alpha = channels == 2 && place % 2 == 1;
            put_code(to, place, bytes, load_code(self, from, i, inverts && !is_alpha));
        }
    }
}

void tiff_samples_associate(const pyra_image *image, int bits, bool multiplies)
{
    const pyra_format_info *format = pyra_format_describe(image->format);
    const size_t bytes = format->sample_bytes, channels = format->channels[3].step;
    const uint64_t top = (UINT64_C(1) << (bits ? bits : format->bits)) - 1;
    for (int y = 0; y < image->height; y++) {
        uint8_t *row = image_row(image, 0, y);
        for (size_t pixel = 0; pixel < (size_t)image->width * channels; pixel += channels) {
            const uint64_t alpha = get_code(row, pixel + channels - 1, bytes);
            const uint64_t factor = multiplies ? alpha : top, divisor = multiplies ? top : alpha;
            for (size_t i = pixel; divisor > 0 && i < pixel + channels - 1; i++) {
                const uint64_t code = (get_code(row, i, bytes) * factor + divisor / 2) / divisor;
                put_code(row, i, bytes, (unsigned)SMALLER(code, top));
            }
        }
    }
}
