#include "jpeg_layout.h"

#include "png_layout.h"
#include "text.h"
#include "tiff_directory.h"

#include <string.h>
#include <unistd.h>

enum {
    FIRST_RESTART = 0xd0,
    START_OF_IMAGE = 0xd8,
    END_OF_IMAGE,
    APP1 = 0xe1,
    APP2,
    ESCAPE = 0xff
};
enum { LENGTH_BYTES = 2, WINDOW_BYTES = 1 << 14 };

bool is_jpeg_signature(const uint8_t *start, size_t size)
{
    return size >= JPEG_SIGNATURE_BYTES && memcmp(start, JPEG_SIGNATURE, JPEG_SIGNATURE_BYTES) == 0;
}

static unsigned read_short(const uint8_t *bytes)
{
    return (unsigned)bytes[0] << 8 | bytes[1];
}

static bool is_frame_header(uint8_t marker)
{
    return marker >> 4 == 0xc && marker != 0xc4 && marker != 0xc8 && marker != 0xcc;
}

static void heed_segment(jpeg_walk *self)
{
    const uint8_t *body = self->segment + LENGTH_BYTES;
    tiff_file index;
    tiff_directory directory;
    if (is_frame_header(self->marker) && !self->process) {
        self->process = self->marker;
        self->precision = body[0];
        self->height = read_short(body + 1);
        self->width = read_short(body + 3);
    } else if (self->marker == APP1) {
        self->has_exif |= memcmp(body, "Exif", 5) == 0;
    } else if (self->marker == APP2 && memcmp(body, "MPF", 4) == 0 &&
               tiff_open_memory(&index, body + 4, sizeof self->segment - LENGTH_BYTES - 4) &&
               tiff_read_directory(&index, index.first_directory, &directory)) {
        self->attachments = LARGER(tiff_value(&index, &directory, FIELD_IMAGE_COUNT, 1), 1) - 1;
    }
}

static void heed_marker(jpeg_walk *self, uint8_t marker, bool is_first)
{
    self->marker = marker;
    if (marker == END_OF_IMAGE) {
        self->state = WALK_ENDED;
    } else if (marker == START_OF_IMAGE && !is_first) {
        self->state = WALK_INTERRUPTED;
    } else if (marker < 0xc0 || (marker >= FIRST_RESTART && marker <= START_OF_IMAGE)) {
        self->state = WALK_DATA;
    } else if (marker != ESCAPE) {
        self->state = WALK_SEGMENT;
        self->segment_bytes = 0;
        memset(self->segment, 0, sizeof self->segment);
    }
}

static size_t take_segment(jpeg_walk *self, const uint8_t *data, size_t size)
{
    const size_t done = self->segment_bytes;
    const size_t count = done < LENGTH_BYTES ? 1 : SMALLER(size, read_short(self->segment) - done);
    if (done < sizeof self->segment)
        memcpy(self->segment + done, data, SMALLER(count, sizeof self->segment - done));
    self->segment_bytes += count;
    if (self->segment_bytes >= LARGER(read_short(self->segment), LENGTH_BYTES)) {
        heed_segment(self);
        self->state = WALK_DATA;
    }
    return count;
}

size_t jpeg_walk_on(jpeg_walk *self, const uint8_t *data, size_t size)
{
    size_t done = 0;
    while (done < size && !jpeg_walk_is_over(self)) {
        if (self->state == WALK_SEGMENT) {
            done += take_segment(self, data + done, size - done);
        } else if (self->state == WALK_MARKER) {
            heed_marker(self, data[done], self->size + done < JPEG_MARKER_BYTES);
            done++;
        } else {
            const uint8_t *escape = memchr(data + done, ESCAPE, size - done);
            done = escape ? (size_t)(escape - data) + 1 : size;
            self->state = escape ? WALK_MARKER : WALK_DATA;
        }
    }
    self->size += done;
    return done;
}

pyra_status jpeg_walk_check(const jpeg_walk *self, const io_size_limit *limit, pyra_error *error)
{
    IO_TRY(layout_check_bytes(self->size, self->width, self->height, error));
    if (!self->process || shape_admit(self->height, self->width, limit, NULL) == PYRA_OK)
        return PYRA_OK;
    return shape_admit(self->width, self->height, limit, error);
}

/* Editors keep the index but not the attachments, so an image of the frame's size is a frame. */
bool jpeg_claim_attachment(jpeg_walk *frame, const jpeg_walk *next)
{
    const bool is_attached = frame->attachments > 0 && next->attachments == 0 &&
                             next->width * next->height < frame->width * frame->height;
    frame->attachments -= is_attached;
    return is_attached;
}

static void walk_from(jpeg_walk *self, int descriptor, uint64_t start, const io_size_limit *limit)
{
    uint8_t window[WINDOW_BYTES];
    *self = (jpeg_walk){0};
    ssize_t size = 0;
    while (!jpeg_walk_is_over(self) && jpeg_walk_check(self, limit, NULL) == PYRA_OK &&
           (size = pread(descriptor, window, sizeof window, (off_t)(start + self->size))) > 0)
        jpeg_walk_on(self, window, (size_t)size);
}

/* Cameras pad their frames with zeros. */
static bool find_next_image(int descriptor, uint64_t *offset)
{
    uint8_t window[WINDOW_BYTES];
    const ssize_t size = pread(descriptor, window, sizeof window, (off_t)*offset);
    ssize_t start = 0;
    while (start < size && window[start] == 0)
        start++;
    *offset += (uint64_t)start;
    return size > 0 && is_jpeg_signature(window + start, (size_t)(size - start));
}

bool jpeg_walk_file(jpeg_walk *first, int descriptor, const io_size_limit *limit)
{
    walk_from(first, descriptor, 0, limit);
    jpeg_walk next = *first;
    for (uint64_t offset = first->size;
         next.state == WALK_ENDED && find_next_image(descriptor, &offset); offset += next.size) {
        walk_from(&next, descriptor, offset, limit);
        /* Older cameras append their preview without an index. */
        first->attachments += first->has_exif && !next.has_exif;
        if (!jpeg_claim_attachment(first, &next))
            return true;
    }
    return first->state == WALK_INTERRUPTED;
}
