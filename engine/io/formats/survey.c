#include "survey.h"

#include "jpeg_layout.h"
#include "png_layout.h"
#include "text.h"
#include "tiff_stack.h"
#include "y4m.h"

#include <string.h>
#include <unistd.h>

enum { START_BYTES = 16 };

file_kind kind_of_start(const uint8_t *start, size_t size)
{
    if (is_png_signature(start, size))
        return KIND_PNG;
    if (HAS_LIBJPEG && is_jpeg_signature(start, size))
        return KIND_JPEG;
    if (HAS_LIBTIFF && is_tiff_signature(start, size))
        return KIND_TIFF;
    return is_y4m_signature(start, size) ? KIND_Y4M : KIND_OTHER;
}

file_kind kind_of_file(int descriptor)
{
    uint8_t start[START_BYTES];
    const ssize_t size = pread(descriptor, start, sizeof start, 0);
    return kind_of_start(start, (size_t)LARGER(size, 0));
}

static void survey_png(int descriptor, file_survey *found)
{
    uint8_t bytes[PNG_CHUNK_FRAME_BYTES + PNG_SIGNATURE_BYTES];
    for (off_t offset = PNG_SIGNATURE_BYTES;; offset += (off_t)chunk_total_bytes(bytes)) {
        const ssize_t size = pread(descriptor, bytes, sizeof bytes, offset);
        /* Zeros are room that a writer has reserved. */
        found->is_unfinished = size < PNG_CHUNK_FRAME_BYTES || chunk_is(bytes, "\0\0\0\0");
        if (found->is_unfinished)
            return;
        if (chunk_is(bytes, "IEND")) {
            found->is_stream = is_png_signature(bytes + PNG_CHUNK_FRAME_BYTES,
                                                (size_t)size - PNG_CHUNK_FRAME_BYTES);
            return;
        }
    }
}

static bool has_part_of_signature(int descriptor)
{
    static const char signatures[][PNG_SIGNATURE_BYTES + 1] = {PNG_SIGNATURE, JPEG_SIGNATURE, "II*",
                                                               "II+", "MM"};
    uint8_t start[PNG_SIGNATURE_BYTES];
    const ssize_t size = pread(descriptor, start, sizeof start, 0);
    for (size_t i = 0; size >= 0 && i < COUNT_OF(signatures); i++)
        if (memcmp(start, signatures[i], (size_t)size) == 0)
            return true;
    return false;
}

file_survey survey_file(int descriptor)
{
    file_survey found = {.kind = kind_of_file(descriptor)};
    if (found.kind == KIND_PNG) {
        survey_png(descriptor, &found);
    } else if (found.kind == KIND_JPEG) {
        jpeg_walk first;
        found.is_stream =
            jpeg_walk_file(&first, descriptor, &(io_size_limit){.max_pixels = UINT64_MAX});
        found.is_unfinished = !jpeg_walk_is_over(&first);
    } else if (found.kind == KIND_TIFF) {
        tiff_stack stack;
        tiff_stack_open(&stack, descriptor);
        found.pages = stack.frames;
        found.is_unfinished = stack.is_unfinished;
    } else {
        found.is_stream = found.kind == KIND_Y4M;
        found.is_unfinished = has_part_of_signature(descriptor);
    }
    return found;
}
