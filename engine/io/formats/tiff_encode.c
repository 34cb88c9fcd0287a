#include "tiff_encode.h"

#include "text.h"
#include "tiff_directory.h"
#include "tiff_samples.h"

#include <string.h>
#include <unistd.h>

/* A page starts with room for the header, and for each directory with its values. */
enum { CLASSIC_AT = TIFF_HEADER_BYTES, BIG_AT = 336, PIXELS_AT = 768 };
enum { SHORT_TYPE = 3, LONG_TYPE, RATIONAL_TYPE, UNDEFINED_TYPE = 7, LONG8_TYPE = 16 };

typedef struct list_kind {
    size_t directory_at, count_bytes, word_bytes;
    uint8_t header[TIFF_HEADER_BYTES];
} list_kind;

static const list_kind kinds[] = {
    {CLASSIC_AT, 2, 4, {'I', 'I', '*', 0, CLASSIC_AT}},
    {BIG_AT, 8, 8, {'I', 'I', '+', 0, 8, 0, 0, 0, BIG_AT % 256, BIG_AT / 256}}};

/* Like the engine's formats, this takes the host to be little-endian. */
typedef struct directory_writer {
    const list_kind *kind;
    uint8_t *page;
    uint64_t offset, count;
    size_t profile_bytes;
    size_t values_at; /* those that do not fit their entry fill the room from its end */
} directory_writer;

static size_t entry_at(const list_kind *kind, uint64_t index)
{
    return kind->directory_at + kind->count_bytes + index * (4 + 2 * kind->word_bytes);
}

/* Returns the place for its values, or for their offset. */
static uint8_t *add_entry(directory_writer *self, tiff_field_name name, uint16_t type,
                          uint64_t count)
{
    uint8_t *entry = self->page + entry_at(self->kind, self->count++);
    memcpy(self->page + self->kind->directory_at, &self->count, self->kind->count_bytes);
    memcpy(entry, &tiff_tags[name], 2);
    memcpy(entry + 2, &type, 2);
    memcpy(entry + 4, &count, self->kind->word_bytes);
    return entry + 4 + self->kind->word_bytes;
}

static void point(const directory_writer *self, uint8_t *place, size_t at)
{
    memcpy(place, &(uint64_t){self->offset + at}, self->kind->word_bytes);
}

static void add_field(directory_writer *self, tiff_field_name name, uint16_t type, uint64_t count,
                      const void *values, size_t bytes)
{
    uint8_t *place = add_entry(self, name, type, count);
    if (bytes > self->kind->word_bytes) {
        self->values_at -= bytes;
        point(self, place, self->values_at);
        place = self->page + self->values_at;
    }
    memcpy(place, values, bytes);
}

static void add_shorts(directory_writer *self, tiff_field_name name, size_t count, int value)
{
    const uint16_t one = (uint16_t)value, values[] = {one, one, one, one};
    add_field(self, name, SHORT_TYPE, count, values, count * sizeof *values);
}

static void add_word(directory_writer *self, tiff_field_name name, uint64_t value)
{
    const size_t word = self->kind->word_bytes;
    add_field(self, name, word == 8 ? LONG8_TYPE : LONG_TYPE, 1, &value, word);
}

static size_t pixel_bytes(const pyra_image *image)
{
    return pyra_plane_row_bytes(image->format, 0, image->width) * (size_t)image->height;
}

static size_t profile_at(const pyra_image *image)
{
    return PIXELS_AT + round_up(pixel_bytes(image), 2);
}

static void write_directory(directory_writer *self, const pyra_image *image,
                            const io_frame_info *info, const io_tiff_tags *tags)
{
    const pyra_format_info *format = pyra_format_describe(image->format);
    const size_t channels = format->channels[0].step;
    const bool has_resolution = tags->resolution[0].den > 0 && tags->resolution[1].den > 0;
    add_shorts(self, FIELD_WIDTH, 1, image->width);
    add_shorts(self, FIELD_HEIGHT, 1, image->height);
    add_shorts(self, FIELD_BITS, channels, 8 * format->sample_bytes);
    add_shorts(self, FIELD_COMPRESSION, 1, 1);
    add_shorts(self, FIELD_PHOTOMETRIC, 1, channels < 3 ? BLACK_IS_ZERO : RGB_COLOURS);
    add_word(self, FIELD_STRIP_OFFSETS, self->offset + PIXELS_AT);
    add_shorts(self, FIELD_SAMPLES, 1, (int)channels);
    add_shorts(self, FIELD_STRIP_ROWS, 1, image->height);
    add_word(self, FIELD_STRIP_BYTES, pixel_bytes(image));
    for (int axis = 0; axis < 2; axis++)
        add_field(self, axis ? FIELD_Y_RESOLUTION : FIELD_X_RESOLUTION, RATIONAL_TYPE, 1,
                  has_resolution ? &tags->resolution[axis] : &(io_ratio){1, 1}, sizeof(io_ratio));
    add_shorts(self, FIELD_RESOLUTION_UNIT, 1, has_resolution ? tags->resolution_unit : 1);
    if (channels % 2 == 0)
        add_shorts(self, FIELD_EXTRA_SAMPLES, 1,
                   tags->is_padded          ? UNSPECIFIED_EXTRA
                   : tags->is_premultiplied ? ASSOCIATED_ALPHA
                                            : UNASSOCIATED_ALPHA);
    add_shorts(self, FIELD_SAMPLE_FORMAT, channels,
               format->sample_bytes == 4 ? FLOAT_SAMPLES
               : tags->is_signed         ? SIGNED_SAMPLES
                                         : UNSIGNED_SAMPLES);
    if (self->profile_bytes > self->kind->word_bytes)
        point(self, add_entry(self, FIELD_PROFILE, UNDEFINED_TYPE, self->profile_bytes),
              profile_at(image));
    const size_t key_bytes = (size_t)info->file_key_count * sizeof *info->file_keys;
    if (key_bytes > 0)
        add_field(self, FIELD_FILE_KEYS, UNDEFINED_TYPE, key_bytes, info->file_keys, key_bytes);
}

/* Red goes first, and what reading did to a TIFF's samples is undone. */
static void convert_samples(const pyra_image *image, int bits, const io_tiff_tags *tags)
{
    const pyra_format_info *format = pyra_format_describe(image->format);
    uint8_t *bytes = image->data[0];
    const size_t size = pixel_bytes(image);
    for (size_t i = 0; format->channels[0].offset != 0 && i < size; i += format->channels[0].step) {
        const uint8_t blue = bytes[i];
        bytes[i] = bytes[i + 2];
        bytes[i + 2] = blue;
    }
    if (tags->is_premultiplied)
        tiff_samples_associate(image, bits, true);
    for (size_t i = format->sample_bytes - 1U; tags->is_signed && i < size;
         i += format->sample_bytes)
        bytes[i] ^= 0x80;
}

bool tiff_holds(pyra_format format)
{
    const pyra_format_info *info = pyra_format_describe(format);
    return info->model != PYRA_MODEL_YUV && info->plane_count == 1;
}

size_t tiff_page_bytes(const pyra_image *image, const io_bytes *profile)
{
    return profile_at(image) + round_up(profile->size, 2);
}

static const list_kind *kind_that_reaches(uint64_t end)
{
    return &kinds[end > UINT32_MAX];
}

pyra_status encode_tiff(const pyra_image *image, const io_frame_info *info, const io_bytes *profile,
                        uint64_t offset, io_bytes *encoded, pyra_error *error)
{
    if (!bytes_reserve(encoded, tiff_page_bytes(image, profile)))
        return IO_NO_MEMORY(error);
    uint8_t *page = encoded->data;
    encoded->size = tiff_page_bytes(image, profile);
    memset(page, 0, PIXELS_AT);
    page[profile_at(image) - 1] = 0; /* where they are padding */
    page[encoded->size - 1] = 0;
    if (profile->size > 0)
        memcpy(page + profile_at(image), profile->data, profile->size);
    if (offset == 0)
        memcpy(page, kind_that_reaches(encoded->size)->header, TIFF_HEADER_BYTES);
    io_tiff_tags tags = info->tiff;
    if (image->format != info->shape.format)
        tags.is_signed = tags.is_premultiplied = tags.is_padded = false;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        directory_writer writer = {&kinds[i], page,          offset,
                                   0,         profile->size, i ? PIXELS_AT : BIG_AT};
        write_directory(&writer, image, info, &tags);
    }
    pyra_image stored;
    pyra_image_wrap(&stored, sizeof stored, image->width, image->height, image->format,
                    page + PIXELS_AT);
    IO_TRY(pyra_image_copy(&stored, image, error));
    convert_samples(&stored, info->shape.bits, &tags);
    return PYRA_OK;
}

static bool patch(int descriptor, uint64_t offset, const void *bytes, size_t size)
{
    return pwrite(descriptor, bytes, size, (off_t)offset) == (ssize_t)size;
}

bool tiff_link_page(tiff_lists *self, int descriptor, const io_bytes *page, uint64_t offset)
{
    const list_kind *needed = kind_that_reaches(offset + page->size);
    for (const list_kind *kind = needed; kind < kinds + COUNT_OF(kinds); kind++) {
        uint64_t *link = &self->last_links[kind - kinds];
        if (*link &&
            !patch(descriptor, *link, &(uint64_t){offset + kind->directory_at}, kind->word_bytes))
            return false;
        *link = offset + entry_at(kind, page->data[kind->directory_at]);
    }
    return needed == kinds || patch(descriptor, 0, needed->header, TIFF_HEADER_BYTES);
}
