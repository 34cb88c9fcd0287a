#include "tiff_directory.h"

#include "sizes.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_ENTRIES = 4096 }; /* as in libtiff */

/* No file is that long, and sums of a few such numbers do not overflow. */
#define FAR_BYTES (UINT64_C(1) << 56)

#define TIFF_FIELD_TAG(name, tag) tag,
const uint16_t tiff_tags[FIELD_COUNT] = {TIFF_FIELD_LIST(TIFF_FIELD_TAG)};

bool is_tiff_signature(const uint8_t *start, size_t size)
{
    static const char signatures[][5] = {"II*\0", "MM\0*", "II+\0", "MM\0+"};
    for (size_t i = 0; size >= 4 && i < COUNT_OF(signatures); i++)
        if (memcmp(start, signatures[i], 4) == 0)
            return true;
    return false;
}

static size_t read_file(const tiff_file *self, uint64_t offset, uint8_t *to, size_t size)
{
    size_t done = 0;
    for (ssize_t bytes = 1; done < size && bytes > 0; done += (size_t)LARGER(bytes, 0))
        bytes = pread(self->descriptor, to + done, size - done, (off_t)(offset + done));
    return done;
}

size_t tiff_read(tiff_file *self, uint64_t offset, void *to, size_t size)
{
    if (offset >= self->size)
        return 0;
    size = SMALLER(size, self->size - offset);
    if (self->memory) {
        memcpy(to, self->memory + offset, size);
        return size;
    }
    if (size > sizeof self->window)
        return read_file(self, offset, to, size);
    if (offset < self->window_offset || offset + size > self->window_offset + self->window_bytes) {
        self->window_offset = offset;
        self->window_bytes = read_file(self, offset, self->window, sizeof self->window);
        size = SMALLER(size, self->window_bytes);
    }
    memcpy(to, self->window + (offset - self->window_offset), size);
    return size;
}

uint64_t tiff_number(tiff_file *self, uint64_t offset, unsigned bytes)
{
    uint8_t digits[8];
    uint64_t value = 0;
    if (bytes > sizeof digits || tiff_read(self, offset, digits, bytes) != bytes)
        return 0;
    for (unsigned i = 0; i < bytes; i++)
        value = value << 8 | digits[self->is_big_endian ? i : bytes - 1 - i];
    return SMALLER(value, FAR_BYTES);
}

/* Of offsets, and of the counts of values. */
static unsigned word_bytes(const tiff_file *self)
{
    return self->is_big ? 8 : 4;
}

static bool read_header(tiff_file *self)
{
    uint8_t start[4] = {0};
    if (!is_tiff_signature(start, tiff_read(self, 0, start, sizeof start)))
        return false;
    self->is_big_endian = start[0] == 'M';
    self->is_big = start[2] == '+' || start[3] == '+';
    self->first_directory = tiff_number(self, word_bytes(self), word_bytes(self));
    return self->size >= 2 * (uint64_t)word_bytes(self);
}

bool tiff_open_descriptor(tiff_file *self, int descriptor)
{
    struct stat status;
    *self = (tiff_file){.descriptor = descriptor};
    self->size = fstat(descriptor, &status) == 0 ? (uint64_t)status.st_size : 0;
    return read_header(self);
}

bool tiff_open_memory(tiff_file *self, const uint8_t *memory, size_t size)
{
    *self = (tiff_file){.memory = memory, .size = size};
    return read_header(self);
}

static uint64_t entry_bytes(const tiff_file *self)
{
    return 4 + 2 * (uint64_t)word_bytes(self);
}

static bool find_entries(tiff_file *self, uint64_t offset, uint64_t *start, uint64_t *end)
{
    const unsigned count_bytes = self->is_big ? 8 : 2;
    const uint64_t count = tiff_number(self, offset, count_bytes);
    *start = offset + count_bytes;
    *end = *start + count * entry_bytes(self);
    return offset >= 2 * (uint64_t)word_bytes(self) && count > 0 && count <= MOST_ENTRIES &&
           *end + word_bytes(self) <= self->size;
}

bool tiff_follow(tiff_file *self, uint64_t offset, uint64_t *next)
{
    uint64_t start = 0, end = 0;
    const bool is_whole = find_entries(self, offset, &start, &end);
    *next = is_whole ? tiff_number(self, end, word_bytes(self)) : 0;
    return is_whole;
}

static tiff_field read_field(tiff_file *self, uint64_t entry)
{
    static const uint8_t bytes_of_type[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4,
                                            8, 4, 8, 4, 0, 0, 8, 8, 8};
    const unsigned word = word_bytes(self);
    const uint64_t type = tiff_number(self, entry + 2, 2);
    if (type >= COUNT_OF(bytes_of_type) || bytes_of_type[type] == 0)
        return (tiff_field){0};
    tiff_field field = {tiff_number(self, entry + 4, word), entry + 4 + word, bytes_of_type[type]};
    if (field.count * field.value_bytes > word)
        field.offset = tiff_number(self, field.offset, word);
    return field;
}

static uint64_t last_value(tiff_file *self, const tiff_field *field)
{
    return field->count == 0
               ? 0
               : tiff_number(self, field->offset + (field->count - 1) * field->value_bytes,
                             field->value_bytes);
}

bool tiff_read_directory(tiff_file *self, uint64_t offset, tiff_directory *directory)
{
    uint64_t start = 0, end = 0;
    *directory = (tiff_directory){0};
    if (!find_entries(self, offset, &start, &end))
        return false;
    tiff_field *fields = directory->fields;
    directory->end = end + word_bytes(self);
    for (uint64_t entry = start; entry < end; entry += entry_bytes(self)) {
        const uint64_t tag = tiff_number(self, entry, 2);
        const tiff_field field = read_field(self, entry);
        directory->end = LARGER(directory->end, field.offset + field.count * field.value_bytes);
        for (int name = 0; name < FIELD_COUNT; name++)
            if (tiff_tags[name] == tag && fields[name].count == 0)
                fields[name] = field;
    }
    const bool is_tiled = fields[FIELD_TILE_OFFSETS].count > 0;
    const uint64_t pixels_end =
        last_value(self, &fields[is_tiled ? FIELD_TILE_OFFSETS : FIELD_STRIP_OFFSETS]) +
        last_value(self, &fields[is_tiled ? FIELD_TILE_BYTES : FIELD_STRIP_BYTES]);
    directory->end = LARGER(directory->end, pixels_end);
    return true;
}

uint64_t tiff_value(tiff_file *self, const tiff_directory *directory, tiff_field_name name,
                    uint64_t if_absent)
{
    const tiff_field *field = &directory->fields[name];
    return field->count > 0 ? tiff_number(self, field->offset, field->value_bytes) : if_absent;
}
