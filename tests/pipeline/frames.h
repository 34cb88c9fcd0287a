/* Numbered frames for the tests and benchmarks of a whole engine. */
#ifndef TESTS_PIPELINE_FRAMES_H
#define TESTS_PIPELINE_FRAMES_H

#include <pyrapipe/pyrapipe.h>

/* splitmix64. */
static inline uint64_t next_random(uint64_t *seed)
{
    uint64_t bits = *seed += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

/* Faint noise on a ramp. */
void fill_frame(const pyra_image *image, uint64_t number);

uint64_t hash_image(const pyra_image *image);

/* In units of a sample, between images of one size and format. */
double largest_difference(const pyra_image *a, const pyra_image *b);

/* Free its data[0]. */
pyra_image allocate_image(int width, int height, pyra_format format);

/* Ends the program with the message unless `status` is PYRA_OK. */
void require(pyra_status status, const pyra_error *error);

pyra_stats stats_of(pyra_engine *engine);

/* Streams `count` frames from this thread, keeping the queue full. Either function may be NULL. */
typedef struct frame_handlers {
    void (*fill)(void *user, const pyra_image *image, uint64_t index);
    void (*take)(void *user, const pyra_frame *frame); /* its tag is the index */
    void *user;
} frame_handlers;

void stream_frames(pyra_engine *engine, uint64_t count, const frame_handlers *handlers);

#endif
