#include "frames.h"

#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct image_row {
    uint8_t *data; /* NULL past the last */
    size_t bytes;
} image_row;

/* Counted through all planes. */
static image_row row_of(const pyra_image *image, int y)
{
    for (int plane = 0; plane < pyra_format_describe(image->format)->plane_count; plane++) {
        const int rows = pyra_plane_rows(image->format, plane, image->height);
        if (y < rows)
            return (image_row){(uint8_t *)image->data[plane] + y * image->stride_bytes[plane],
                               pyra_plane_row_bytes(image->format, plane, image->width)};
        y -= rows;
    }
    return (image_row){0};
}

void fill_frame(const pyra_image *image, uint64_t number)
{
    const size_t sample_bytes = pyra_format_describe(image->format)->sample_bytes;
    for (int y = 0; row_of(image, y).data; y++) {
        void *row = row_of(image, y).data;
        const size_t samples = row_of(image, y).bytes / sample_bytes;
        const uint32_t ramp =
            16384 + 32768 * (uint32_t)(y % image->height) / (uint32_t)image->height;
        uint32_t noise = (uint32_t)next_random(&number);
        for (size_t x = 0; x < samples; x++) {
            noise = noise * 1664525 + 1013904223;
            const uint32_t value = ramp + (noise >> 21);
            if (sample_bytes == 1)
                ((uint8_t *)row)[x] = (uint8_t)(value >> 8);
            else if (sample_bytes == 2)
                ((uint16_t *)row)[x] = (uint16_t)value;
            else
                ((float *)row)[x] = (float)value / 65535;
        }
    }
}

uint64_t hash_image(const pyra_image *image)
{
    uint64_t hash = 0;
    image_row row;
    for (int y = 0; (row = row_of(image, y)).data; y++)
        for (size_t x = 0; x < row.bytes; x++)
            hash = (hash ^ row.data[x]) * UINT64_C(0x100000001b3) + 1;
    return hash;
}

static double sample_of(const void *row, size_t x, size_t sample_bytes)
{
    if (sample_bytes == 4)
        return ((const float *)row)[x];
    return sample_bytes == 2 ? ((const uint16_t *)row)[x] : ((const uint8_t *)row)[x];
}

double largest_difference(const pyra_image *a, const pyra_image *b)
{
    const size_t sample_bytes = pyra_format_describe(a->format)->sample_bytes;
    double largest = 0;
    for (int y = 0;; y++) {
        const uint8_t *one = row_of(a, y).data, *other = row_of(b, y).data;
        if (!one || !other)
            break;
        const size_t row_bytes = row_of(a, y).bytes;
        if (memcmp(one, other, row_bytes) == 0)
            continue;
        for (size_t x = 0; x < row_bytes / sample_bytes; x++) {
            const double difference =
                fabs(sample_of(one, x, sample_bytes) - sample_of(other, x, sample_bytes));
            if (!(difference <= largest))
                largest = isnan(difference) ? INFINITY : difference;
        }
    }
    return largest;
}

pyra_image allocate_image(int width, int height, pyra_format format)
{
    pyra_image image;
    void *data = calloc(1, pyra_image_wrap(&image, sizeof image, width, height, format, NULL));
    require(data ? PYRA_OK : PYRA_ERROR_MEMORY, NULL);
    pyra_image_wrap(&image, sizeof image, width, height, format, data);
    return image;
}

void require(pyra_status status, const pyra_error *error)
{
    if (status == PYRA_OK)
        return;
    (void)fflush(stdout);
    (void)fprintf(stderr, "%s: %s\n", pyra_status_name(status),
                  error && status < 0 ? error->message : pyra_status_text(status));
    abort();
}

pyra_stats stats_of(pyra_engine *engine)
{
    pyra_stats stats = {.size = sizeof stats};
    require(pyra_get_stats(engine, &stats, NULL), NULL);
    return stats;
}

void stream_frames(pyra_engine *engine, uint64_t count, const frame_handlers *handlers)
{
    struct pollfd gates[] = {{pyra_receive_descriptor(engine), POLLIN, 0},
                             {pyra_acquire_descriptor(engine), POLLIN, 0}};
    pyra_error error;
    for (uint64_t submitted = 0, received = 0; received < count;) {
        const int ready = poll(gates, submitted < count ? 2 : 1, 120000);
        if (ready < 0) /* a signal, after which `revents` may be those of the last call */
            continue;
        require(ready ? PYRA_OK : PYRA_AGAIN, NULL);
        pyra_frame *frame = NULL;
        if (gates[0].revents) {
            require(pyra_receive(engine, 0, &frame, &error), &error);
            require(frame->tag == received++ ? PYRA_OK : PYRA_ERROR_STATE, NULL);
            if (handlers->take)
                handlers->take(handlers->user, frame);
            pyra_release(engine, frame);
        } else if (submitted < count && gates[1].revents) {
            require(pyra_acquire(engine, 0, &frame, &error), &error);
            if (handlers->fill)
                handlers->fill(handlers->user, frame->image, submitted);
            frame->tag = submitted++;
            require(pyra_submit(engine, frame, &error), &error);
        }
    }
}
