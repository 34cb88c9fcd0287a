/* The framing of a PNG image: where it ends, how large it is, and which chunks go with it. */
#ifndef ENGINE_IO_FORMATS_PNG_LAYOUT_H
#define ENGINE_IO_FORMATS_PNG_LAYOUT_H

#include "bytes.h"
#include "frame_info.h"

enum {
    PNG_SIGNATURE_BYTES = 8,
    PNG_CHUNK_HEAD_BYTES = 8,   /* length and type */
    PNG_CHUNK_FRAME_BYTES = 12, /* those and the checksum */
    PNG_START_BYTES = 33        /* the signature and IHDR */
};

/* A private chunk that follows IHDR and holds the frame's file keys, as little-endian numbers. */
#define PNG_FILE_KEYS_CHUNK "prKY"

#define PNG_SIGNATURE "\x89PNG\r\n\x1a\n"

bool is_png_signature(const uint8_t *start, size_t size);

/* Of the chunk that starts at `head`, with its frame. */
uint64_t chunk_total_bytes(const uint8_t *head);
uint32_t chunk_checksum(const uint8_t *head); /* that it should end in */
bool chunk_is(const uint8_t *head, const char *type);

/* Checks the first PNG_START_BYTES against the limits, and gives the most bytes that an image of
 * that size may take. */
pyra_status layout_check_start(const uint8_t *start, size_t size, const io_size_limit *limit,
                               uint64_t *most_bytes, pyra_error *error);

/* Collects the chunks that remain true of the processed picture, and tells whether an animation has
 * images besides the default one. */
pyra_status layout_collect_chunks(const io_bytes *encoded, io_bytes *chunks, bool *is_animated,
                                  pyra_error *error);

/* The limit on the bytes of a compressed image, PNG or not. */
pyra_status layout_check_bytes(uint64_t size, uint64_t width, uint64_t height, pyra_error *error);

/* Appends a whole chunk. False without memory. */
bool chunk_append(io_bytes *chunks, const char *type, const uint8_t *data, size_t size);

/* An ICC profile travels as an iCCP chunk, whatever file it is from. Both are false without memory;
 * `profile` is left empty where there is none, or a broken one. */
bool chunk_append_profile(io_bytes *chunks, const uint8_t *profile, size_t size);
bool chunks_extract_profile(const uint8_t *chunks, size_t size, io_bytes *profile);

#endif
