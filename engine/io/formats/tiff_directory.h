/* The directories of a TIFF file, or of the Exif data in a JPEG image, read without allocating. */
#ifndef ENGINE_IO_FORMATS_TIFF_DIRECTORY_H
#define ENGINE_IO_FORMATS_TIFF_DIRECTORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TIFF_HEADER_BYTES = 16 }; /* of BigTIFF; a classic header has half */

#define TIFF_FIELD_LIST(X)                                                                         \
    X(SUBFILE_TYPE, 254)                                                                           \
    X(OLD_SUBFILE_TYPE, 255)                                                                       \
    X(WIDTH, 256)                                                                                  \
    X(HEIGHT, 257)                                                                                 \
    X(BITS, 258)                                                                                   \
    X(COMPRESSION, 259)                                                                            \
    X(PHOTOMETRIC, 262)                                                                            \
    X(DESCRIPTION, 270)                                                                            \
    X(STRIP_OFFSETS, 273)                                                                          \
    X(ORIENTATION, 274)                                                                            \
    X(SAMPLES, 277)                                                                                \
    X(STRIP_ROWS, 278)                                                                             \
    X(STRIP_BYTES, 279)                                                                            \
    X(X_RESOLUTION, 282)                                                                           \
    X(Y_RESOLUTION, 283)                                                                           \
    X(RESOLUTION_UNIT, 296)                                                                        \
    X(TILE_OFFSETS, 324)                                                                           \
    X(TILE_BYTES, 325)                                                                             \
    X(SUBDIRECTORIES, 330)                                                                         \
    X(EXTRA_SAMPLES, 338)                                                                          \
    X(SAMPLE_FORMAT, 339)                                                                          \
    X(METAMORPH_PLANES, 33629)                                                                     \
    X(PROFILE, 34675)                                                                              \
    X(IMAGE_COUNT, 45057) /* in a JPEG image's multi-picture index */                              \
    X(FILE_KEYS, 65117)   /* private: as PNG_FILE_KEYS_CHUNK */

#define TIFF_FIELD_ENUMERATOR(name, tag) FIELD_##name,
typedef enum tiff_field_name { TIFF_FIELD_LIST(TIFF_FIELD_ENUMERATOR) FIELD_COUNT } tiff_field_name;
#undef TIFF_FIELD_ENUMERATOR

extern const uint16_t tiff_tags[FIELD_COUNT];

typedef struct tiff_file {
    int descriptor;
    const uint8_t *memory; /* instead, unless it is NULL */
    uint64_t size, first_directory;
    bool is_big, is_big_endian;
    uint64_t window_offset;
    size_t window_bytes;
    uint8_t window[1024];
} tiff_file;

typedef struct tiff_field {
    uint64_t count, offset; /* of its values; none where the field is absent */
    unsigned value_bytes;
} tiff_field;

typedef struct tiff_directory {
    tiff_field fields[FIELD_COUNT];
    uint64_t end; /* of itself, its values, and its last strip or tile */
} tiff_directory;

bool is_tiff_signature(const uint8_t *start, size_t size);

/* False unless it starts with a whole header. The descriptor or the memory stays the caller's. */
bool tiff_open_descriptor(tiff_file *self, int descriptor);
bool tiff_open_memory(tiff_file *self, const uint8_t *memory, size_t size);

/* Returns how many bytes there were. */
size_t tiff_read(tiff_file *self, uint64_t offset, void *to, size_t size);

/* Both are false where no whole directory is at `offset`. `next` is 0 after the last one. */
bool tiff_follow(tiff_file *self, uint64_t offset, uint64_t *next);
bool tiff_read_directory(tiff_file *self, uint64_t offset, tiff_directory *directory);

/* The first value of a field. */
uint64_t tiff_value(tiff_file *self, const tiff_directory *directory, tiff_field_name name,
                    uint64_t if_absent);

/* In the file's byte order; 0 past its end. */
uint64_t tiff_number(tiff_file *self, uint64_t offset, unsigned bytes);

#endif
