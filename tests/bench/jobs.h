/* The work that the benchmarks time, with default levels and parameters. */
#ifndef TESTS_BENCH_JOBS_H
#define TESTS_BENCH_JOBS_H

#include "rig.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct bench_job {
    const char *effects;
    int width, height;
    pyra_format format;
    int input_count;
} bench_job;

/* Returns whether the job's name starts with `filter`. */
static inline int name_job(const bench_job *job, const char *filter, char name[64])
{
    (void)snprintf(name, 64, "%s %dx%d %s", job->effects, job->width, job->height,
                   pyra_format_describe(job->format)->name);
    return strncmp(name, filter, strlen(filter)) == 0;
}

/* Noise in every byte, since the time does not depend on the samples. */
static inline void fill_with_bytes(void *bytes, size_t count, int least, int span)
{
    for (size_t i = 0; i < count; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)(least + random_below(span));
}

/* All three frames, with a defect in each thousand pixels. */
static inline void calibrate_job(const rig *self)
{
    pyra_image frames[3];
    const size_t count = (size_t)self->plan.width * (size_t)self->plan.height;
    uint8_t *samples = calloc(3, count);
    for (size_t i = 0; i < 3; i++)
        pyra_image_wrap(&frames[i], sizeof *frames, self->plan.width, self->plan.height,
                        PYRA_FORMAT_GRAY, samples + i * count);
    fill_with_bytes(samples, count, 0, 20);
    fill_with_bytes(samples + count, count, 200, 50);
    for (size_t i = 0; i < count / 1000; i++)
        samples[2 * count + (size_t)random_below((int)count)] = 1;
    pyra_error error;
    rig_require(calibration_fold(&self->plan.calibration,
                                 (calibration_frames){frames, frames + 1, frames + 2},
                                 (void *)self->calibration.table, &error),
                &error);
    free(samples);
}

/* Mono12p is calibrated, and a mosaic becomes rgb24. */
static inline rig *open_job(const bench_job *job, int threads)
{
    const bool is_mosaic = job->format >= PYRA_FORMAT_BAYER_RGGB8;
    rig *self = rig_open(&(pyra_config){.width = job->width,
                                        .height = job->height,
                                        .format = job->format,
                                        .output_format = is_mosaic ? PYRA_FORMAT_RGB24 : 0,
                                        .effects = job->effects,
                                        .input_count = job->input_count,
                                        .calibrates = job->format == PYRA_FORMAT_MONO12P,
                                        .threads = threads});
    memset(self->input_buffer, 0, self->plan.input_bytes);
    if (job->format >= PYRA_FORMAT_FIRST_RAW)
        fill_with_bytes(self->input_buffer, self->plan.input_bytes, 64, 128);
    else
        rig_fill(self, job->input_count > 1 ? CONTENT_TEXTURE : CONTENT_SCENE, 0);
    if (self->calibration.table)
        calibrate_job(self);
    return self;
}

/* Makes another frame of the last, far faster than drawing one. */
static inline void scroll_input(const rig *self)
{
    const size_t moved_bytes = 6 * self->plan.inputs[0].stride_bytes[0];
    memmove(self->input_buffer + moved_bytes, self->input_buffer,
            self->plan.input_bytes - moved_bytes);
}

/* Where an effect measures, a tie may fall differently and move a few pixels. */
static inline bool is_as_expected(picture expected, const rig *self, double most_steps)
{
    if (!self->plan.has_readings)
        return picture_distance(expected, &self->output, self->plan.output.bits) <= most_steps;
    const picture got = picture_read(&self->output, self->plan.output.bits);
    double differing = 0;
    for (int c = 0; c < 3; c++)
        EACH_PIXEL (got.channels[c], x, y)
            differing += fabs(AT(got.channels[c], x, y) -
                              fmin(fmax(AT(expected.channels[c], x, y), 0), 1)) > 1.001 / 255;
    return differing <= 0.001 * 3 * self->plan.width * self->plan.height;
}

static inline int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static inline double median(double *values, size_t count)
{
    qsort(values, count, sizeof *values, compare_doubles);
    return values[count / 2];
}

#endif
