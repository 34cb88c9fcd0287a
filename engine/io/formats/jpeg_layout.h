/* The framing of a JPEG image: where it ends and how large it is, from its bytes in any pieces. */
#ifndef ENGINE_IO_FORMATS_JPEG_LAYOUT_H
#define ENGINE_IO_FORMATS_JPEG_LAYOUT_H

#include "frame_info.h"

#define JPEG_SIGNATURE "\xff\xd8\xff"
enum { JPEG_SIGNATURE_BYTES = 3, JPEG_MARKER_BYTES = 2 };

/* Zero it to begin an image. */
typedef struct jpeg_walk {
    enum { WALK_DATA, WALK_MARKER, WALK_SEGMENT, WALK_ENDED, WALK_INTERRUPTED } state;
    uint64_t size; /* so far; if it was interrupted, with the marker that starts the next image */
    uint8_t marker, segment[64];
    size_t segment_bytes;
    uint8_t process, precision; /* the marker of the frame header, or 0 before it; its bits */
    unsigned width, height;
    bool has_exif;
    uint64_t attachments; /* the previews and gain maps that it says will follow */
} jpeg_walk;

bool is_jpeg_signature(const uint8_t *start, size_t size);

static inline bool jpeg_walk_is_over(const jpeg_walk *self)
{
    return self->state >= WALK_ENDED;
}

/* Returns how many of the bytes belong to the image. */
size_t jpeg_walk_on(jpeg_walk *self, const uint8_t *data, size_t size);

/* Checks what has been seen so far against the limits, in either orientation. */
pyra_status jpeg_walk_check(const jpeg_walk *self, const io_size_limit *limit, pyra_error *error);

/* Whether `next` is no frame, but comes with `frame`, which then expects one fewer. */
bool jpeg_claim_attachment(jpeg_walk *frame, const jpeg_walk *next);

/* Walks the first image of a file, and tells whether a frame follows it. It stops
 * where a limit is passed. */
bool jpeg_walk_file(jpeg_walk *first, int descriptor, const io_size_limit *limit);

#endif
