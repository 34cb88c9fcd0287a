/* libtiff is shown a header that leads straight to the page, and gets a new handle for each. */
#include "tiff_decode.h"

#include "orientation.h"
#include "png_layout.h"
#include "text.h"
#include "tiff_samples.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

enum { MOST_SPARE_TILE_PIXELS = 4096 * 4096 };

typedef struct page_reader {
    tiff_file file;
    uint64_t directory, position, shift_bytes;
    TIFF *tiff;
    tiff_samples samples;
    uint32_t width, height, block_width, block_height; /* a block is a strip or a tile */
    bool is_planar, needs_rgba;
    pyra_error complaint; /* libtiff's first */
} page_reader;

/* Before version 4.5, libtiff has only one pair of handlers for the whole process. */
static _Thread_local pyra_error *complaint;

__attribute__((format(printf, 2, 0))) static void on_error(const char *module, const char *format,
                                                           va_list arguments)
{
    (void)module;
    if (complaint && !*complaint->message)
        (void)vsnprintf(complaint->message, sizeof complaint->message, format, arguments);
}

/* The JPEG, fax and PackBits codecs only warn where they make up or discard pixels. */
__attribute__((format(printf, 2, 0))) static void on_warning(const char *module, const char *format,
                                                             va_list arguments)
{
    if (module && (strcmp(module, "JPEGLib") == 0 || strncmp(module, "Fax", 3) == 0 ||
                   strcmp(module, "PackBitsDecode") == 0))
        on_error(module, format, arguments);
}

static void take_over_messages(void)
{
    TIFFSetErrorHandler(on_error);
    TIFFSetWarningHandler(on_warning);
}

static tmsize_t read_bytes(thandle_t handle, void *to, tmsize_t size)
{
    page_reader *self = handle;
    const uint64_t start = self->position, word = self->file.is_big ? 8 : 4;
    const size_t count = tiff_read(&self->file, start + self->shift_bytes, to, (size_t)size);
    for (uint64_t at = LARGER(start, word); !self->tiff && at < 2 * word && at < start + count;
         at++) {
        const uint64_t digit = self->file.is_big_endian ? 2 * word - 1 - at : at - word;
        ((uint8_t *)to)[at - start] = (uint8_t)(self->directory >> 8 * digit);
    }
    self->position += count;
    return (tmsize_t)count;
}

static tmsize_t write_nothing(thandle_t handle, void *from, tmsize_t size)
{
    (void)handle, (void)from, (void)size;
    return -1;
}

static toff_t measure(thandle_t handle)
{
    const page_reader *self = handle;
    return self->file.size - SMALLER(self->shift_bytes, self->file.size);
}

static toff_t seek(thandle_t handle, toff_t offset, int whence)
{
    page_reader *self = handle;
    const uint64_t base = whence == SEEK_CUR ? self->position : 0;
    return self->position = offset + (whence == SEEK_END ? measure(self) : base);
}

static int close_nothing(thandle_t handle)
{
    (void)handle;
    return 0;
}

static pyra_status pass_on_complaint(const page_reader *self, pyra_error *error)
{
    return IO_FAIL(error, "cannot decode the TIFF image: %s",
                   *self->complaint.message ? self->complaint.message : "its data is incomplete");
}

static uint16_t short_field(TIFF *tiff, uint32_t tag, uint16_t if_absent)
{
    uint16_t value = if_absent;
    TIFFGetField(tiff, tag, &value);
    return value;
}

static pyra_status check_compression(uint16_t scheme, pyra_error *error)
{
    static const struct {
        uint16_t scheme;
        const char *name;
    } strangers[] = {{33003, "JPEG 2000"}, {33005, "JPEG 2000"}, {34712, "JPEG 2000"},
                     {34933, "PNG"},       {34934, "JPEG XR"},   {50002, "JPEG XL"},
                     {52546, "JPEG XL"}};
    if (TIFFIsCODECConfigured(scheme))
        return PYRA_OK;
    const char *name = TIFFFindCODEC(scheme) ? TIFFFindCODEC(scheme)->name : "unknown";
    for (size_t i = 0; i < COUNT_OF(strangers); i++)
        name = strangers[i].scheme == scheme ? strangers[i].name : name;
    return IO_FAIL(error, "TIFF compression %u (%s) is not supported by this libtiff", scheme,
                   name);
}

static pyra_status describe_samples(page_reader *self, pyra_error *error)
{
    TIFF *tiff = self->tiff;
    tiff_samples *samples = &self->samples;
    const uint16_t compression = short_field(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    IO_TRY(check_compression(compression, error));
    samples->bits = short_field(tiff, TIFFTAG_BITSPERSAMPLE, 1);
    samples->count = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    samples->sample_format = short_field(tiff, TIFFTAG_SAMPLEFORMAT, UNSIGNED_SAMPLES);
    samples->photometric =
        short_field(tiff, TIFFTAG_PHOTOMETRIC, samples->count < 3 ? BLACK_IS_ZERO : RGB_COLOURS);
    uint16_t extra_count = 0, *extras = NULL;
    if (TIFFGetField(tiff, TIFFTAG_EXTRASAMPLES, &extra_count, &extras) && extra_count > 0)
        samples->extra_sample = extras[0];
    TIFFGetField(tiff, TIFFTAG_COLORMAP, &samples->palette[0], &samples->palette[1],
                 &samples->palette[2]);
    self->is_planar =
        samples->count > 1 && short_field(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE;
    if (samples->photometric == PHOTOMETRIC_YCBCR && samples->bits == 8 && samples->count == 3) {
        samples->photometric = RGB_COLOURS;
        self->needs_rgba = compression != COMPRESSION_JPEG || self->is_planar;
        if (!self->needs_rgba)
            TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    }
    return tiff_samples_choose(samples, error);
}

static pyra_status describe_blocks(page_reader *self, pyra_error *error)
{
    TIFF *tiff = self->tiff;
    uint32_t depth = 1;
    if (TIFFGetField(tiff, TIFFTAG_IMAGEDEPTH, &depth) && depth != 1)
        return IO_FAIL(error, "a TIFF volume is not supported; save its slices as pages");
    const bool is_tiled = TIFFIsTiled(tiff);
    self->block_width = self->width;
    if (is_tiled)
        TIFFGetField(tiff, TIFFTAG_TILEWIDTH, &self->block_width);
    TIFFGetFieldDefaulted(tiff, is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP,
                          &self->block_height);
    if (!is_tiled)
        self->block_height = SMALLER(self->block_height, self->height);
    const uint64_t pixels = (uint64_t)self->block_width * self->block_height;
    if (pixels == 0 || pixels > (uint64_t)self->width * self->height + MOST_SPARE_TILE_PIXELS)
        return IO_FAIL(error, "tiles of %" PRIu32 "x%" PRIu32 " are past the limit for its picture",
                       self->block_width, self->block_height);
    const uint32_t count = is_tiled ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff);
    for (uint32_t i = 0; i < count; i++) {
        const uint64_t offset = TIFFGetStrileOffset(tiff, i),
                       bytes = TIFFGetStrileByteCount(tiff, i);
        if (offset == 0 || bytes == 0)
            return IO_FAIL(error, "the TIFF image is unfinished or sparse: it lacks %s %" PRIu32,
                           is_tiled ? "tile" : "strip", i + 1);
        if (bytes > measure(self) || offset > measure(self) - bytes)
            return IO_FAIL(error, "the TIFF image is cut short after %" PRIu64 " bytes",
                           self->file.size);
    }
    return PYRA_OK;
}

static bool read_block(page_reader *self, uint32_t left, uint32_t top, uint16_t plane,
                       uint8_t *block, const pyra_image *image)
{
    TIFF *tiff = self->tiff;
    const size_t samples = (size_t)self->block_width * (self->is_planar ? 1 : self->samples.count);
    const size_t row_bytes = divide_up(samples * self->samples.bits, 8);
    const uint32_t rows = SMALLER(self->block_height, self->height - top);
    const tmsize_t wanted = (tmsize_t)(row_bytes * (TIFFIsTiled(tiff) ? self->block_height : rows));
    const tmsize_t bytes =
        TIFFIsTiled(tiff)
            ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, plane), block, wanted)
            : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), block, wanted);
    for (uint32_t y = 0; bytes == wanted && y < rows; y++)
        tiff_samples_store(
            &self->samples, block + y * row_bytes, SMALLER(self->block_width, self->width - left),
            self->is_planar ? plane : ALL_PLANES,
            image_row(image, 0, (int)(top + y)) + left * pyra_plane_row_bytes(image->format, 0, 1));
    return bytes == wanted && !*self->complaint.message;
}

static pyra_status read_blocks(page_reader *self, const pyra_image *image, pyra_error *error)
{
    const tiff_samples *samples = &self->samples;
    uint8_t *block =
        calloc(self->block_height,
               divide_up((size_t)self->block_width * samples->count * samples->bits, 8));
    if (!block)
        return IO_NO_MEMORY(error);
    const uint16_t planes = self->is_planar ? samples->count : 1;
    bool is_good = true;
    for (uint16_t plane = 0; plane < planes; plane++)
        for (uint32_t top = 0; is_good && top < self->height; top += self->block_height)
            for (uint32_t left = 0; is_good && left < self->width; left += self->block_width)
                is_good = read_block(self, left, top, plane, block, image);
    free(block);
    if (is_good && samples->has_left_range)
        return IO_FAIL(error, "TIFF with floats outside 0...1 is supported only in grey, without "
                              "alpha; scale it, or save each channel as a page");
    return is_good ? PYRA_OK : pass_on_complaint(self, error);
}

/* Only this interface of libtiff undoes the subsampling of YCbCr. */
static pyra_status read_through_rgba(page_reader *self, const pyra_image *image, pyra_error *error)
{
    const size_t count = (size_t)self->width * self->height;
    uint32_t *pixels = calloc(count, sizeof *pixels);
    if (!pixels)
        return IO_NO_MEMORY(error);
    const int as_stored = short_field(self->tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
    const bool is_good =
        TIFFReadRGBAImageOriented(self->tiff, self->width, self->height, pixels, as_stored, 1) &&
        !*self->complaint.message;
    for (size_t i = 0; i < count; i++)
        memcpy(image_row(image, 0, 0) + 3 * i, &pixels[i], 3);
    free(pixels);
    return is_good ? PYRA_OK : pass_on_complaint(self, error);
}

static io_ratio read_ratio(tiff_file *file, const tiff_field *field)
{
    if (field->count != 1 || field->value_bytes != 8)
        return (io_ratio){0};
    return (io_ratio){(uint32_t)tiff_number(file, field->offset, 4),
                      (uint32_t)tiff_number(file, field->offset + 4, 4)};
}

static void describe_picture(page_reader *self, const tiff_directory *directory, bool is_transposed,
                             io_picture *picture)
{
    const tiff_samples *samples = &self->samples;
    const bool has_extra = samples->count % 2 == 0;
    io_tiff_tags *tags = &picture->info->tiff;
    *tags = (io_tiff_tags){
        .is_tiff = true,
        .is_signed = samples->sample_format == SIGNED_SAMPLES && samples->bits <= 16 &&
                     samples->photometric != PALETTE_COLOURS,
        .is_premultiplied = has_extra && samples->extra_sample == ASSOCIATED_ALPHA,
        .is_padded = has_extra && samples->extra_sample == UNSPECIFIED_EXTRA,
        .resolution_unit = short_field(self->tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_INCH)};
    tags->resolution[is_transposed] =
        read_ratio(&self->file, &directory->fields[FIELD_X_RESOLUTION]);
    tags->resolution[!is_transposed] =
        read_ratio(&self->file, &directory->fields[FIELD_Y_RESOLUTION]);
    picture->info->declares_alpha[0] = has_extra && !tags->is_padded;
    picture->info->shape.bits = samples->significant_bits;
    if (samples->is_narrowed_float)
        picture->caveat = "floats in colour or with alpha are read as 16 bits, from 0 to 1";
}

static pyra_status read_page(page_reader *self, io_picture *picture, pyra_error *error)
{
    IO_TRY(describe_samples(self, error));
    IO_TRY(describe_blocks(self, error));
    if (!bytes_hold_image(picture->pixels, picture->image, (int)self->width, (int)self->height,
                          self->samples.format))
        return IO_NO_MEMORY(error);
    *self->complaint.message = '\0'; /* of fields that libtiff could do without */
    IO_TRY((self->needs_rgba ? read_through_rgba : read_blocks)(self, picture->image, error));
    uint32_t profile_bytes = 0;
    const uint8_t *profile = NULL;
    return !TIFFGetField(self->tiff, TIFFTAG_ICCPROFILE, &profile_bytes, &profile) ||
                   chunk_append_profile(picture->chunks, profile, profile_bytes)
               ? PYRA_OK
               : IO_NO_MEMORY(error);
}

static pyra_status open_page(page_reader *self, const tiff_directory *directory,
                             const io_size_limit *limit, uint64_t orientation, pyra_error *error)
{
    const uint64_t width = tiff_value(&self->file, directory, FIELD_WIDTH, 0),
                   height = tiff_value(&self->file, directory, FIELD_HEIGHT, 0);
    IO_TRY(orientation_admit(orientation, width, height, limit, error));
    self->tiff = TIFFClientOpen("TIFF", "rm", self, read_bytes, write_nothing, seek, close_nothing,
                                measure, NULL, NULL);
    if (!self->tiff)
        return pass_on_complaint(self, error);
    TIFFGetField(self->tiff, TIFFTAG_IMAGEWIDTH, &self->width);
    TIFFGetField(self->tiff, TIFFTAG_IMAGELENGTH, &self->height);
    return self->width == width && self->height == height
               ? PYRA_OK
               : IO_FAIL(error, "the TIFF image contradicts itself about its size");
}

pyra_status decode_tiff(int descriptor, tiff_page page, const io_size_limit *limit,
                        io_picture *picture, pyra_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, take_over_messages);
    page_reader self = {.directory = page.directory};
    tiff_directory directory;
    if (!tiff_open_descriptor(&self.file, descriptor) ||
        !tiff_read_directory(&self.file, page.directory, &directory))
        return IO_FAIL(error, "the TIFF file has changed while it was read");
    const uint64_t orientation = tiff_value(&self.file, &directory, FIELD_ORIENTATION, 1);
    complaint = &self.complaint;
    pyra_status status = open_page(&self, &directory, limit, orientation, error);
    self.shift_bytes = page.shift_bytes;
    if (status == PYRA_OK)
        status = read_page(&self, picture, error);
    if (status == PYRA_OK)
        describe_picture(&self, &directory, orientation_transposes(orientation), picture);
    if (self.tiff)
        TIFFClose(self.tiff);
    complaint = NULL;
    IO_TRY(status);
    if (picture->info->tiff.is_premultiplied)
        tiff_samples_associate(picture->image, self.samples.significant_bits, false);
    return orientation_apply(orientation, picture->pixels, picture->image, error);
}
