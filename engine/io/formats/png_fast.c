#include "png_fast.h"

#include "png_layout.h"
#include "run_deflate.h"

#include <stdlib.h>
#include <string.h>

/* A block stays in the cache between its passes, and is long enough to pay for its code. */
enum { BLOCK_BYTES = 1 << 18, PAETH_FILTER = 4, MOST_PIXEL_BYTES = 8 };

/* PNG has the high byte first, and red first. */
static void load_row(uint8_t *restrict row, const uint8_t *restrict from, size_t bytes,
                     const pyra_format_info *format)
{
    if (format->sample_bytes == 2) {
        for (size_t i = 0; i < bytes; i += 2) {
            row[i] = from[i + 1];
            row[i + 1] = from[i];
        }
        return;
    }
    memcpy(row, from, bytes);
    for (size_t i = 0; format->channels[0].offset != 0 && i < bytes;
         i += format->channels[0].step) {
        row[i] = from[i + 2];
        row[i + 2] = from[i];
    }
}

static inline int16_t magnitude(int16_t value)
{
    const int16_t negated = (int16_t)-value;
    return (int16_t)(value > negated ? value : negated);
}

/* Both rows have a pixel of zeros before them. In 16 bits and without branches, it vectorises. */
static void filter_row(uint8_t *restrict to, const uint8_t *row, const uint8_t *above, size_t bytes,
                       size_t pixel_bytes)
{
    const uint8_t *lefts = row - pixel_bytes, *corners = above - pixel_bytes;
    for (size_t i = 0; i < bytes; i++) {
        const int16_t left = lefts[i], up = above[i], corner = corners[i];
        const int16_t left_error = magnitude((int16_t)(up - corner)),
                      up_error = magnitude((int16_t)(left - corner));
        const int16_t corner_error = magnitude((int16_t)(left + up - 2 * corner));
        const int16_t other = (int16_t)(up_error <= corner_error ? up : corner);
        const int16_t other_error = (int16_t)(up_error <= corner_error ? up_error : corner_error);
        to[i] = (uint8_t)(row[i] - (left_error <= other_error ? left : other));
    }
}

bool append_fast_image_data(const pyra_image *image, io_bytes *encoded)
{
    const pyra_format_info *format = pyra_format_describe(image->format);
    const size_t row_bytes = pyra_plane_row_bytes(image->format, 0, image->width);
    const size_t pixel_bytes = row_bytes / (size_t)image->width,
                 stride_bytes = MOST_PIXEL_BYTES + row_bytes;
    uint8_t *rows = calloc(2, stride_bytes), *block = malloc(BLOCK_BYTES + row_bytes);
    run_deflater deflater = {0};
    bool is_whole = rows && block;
    size_t filled = 0;
    for (int y = 0; is_whole && y < image->height; y++) {
        uint8_t *row = rows + MOST_PIXEL_BYTES + (y % 2 ? stride_bytes : 0);
        const uint8_t *above = rows + MOST_PIXEL_BYTES + (y % 2 ? 0 : stride_bytes);
        load_row(row, image_row(image, 0, y), row_bytes, format);
        block[filled] = PAETH_FILTER;
        filter_row(block + filled + 1, row, above, row_bytes, pixel_bytes);
        filled += 1 + row_bytes;
        const bool is_last = y == image->height - 1;
        if (filled < BLOCK_BYTES && !is_last)
            continue;
        is_whole = run_deflate_block(&deflater, block, filled, is_last) &&
                   chunk_append(encoded, "IDAT", deflater.output.data, deflater.output.size);
        filled = 0;
    }
    run_deflater_free(&deflater);
    free(block);
    free(rows);
    return is_whole && chunk_append(encoded, "IEND", NULL, 0);
}
