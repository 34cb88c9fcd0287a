/* A back end that works at half the width and height. It picks and repeats samples, which keeps
 * their histogram and their noise, and so the tone that effects find. */
#include "backend.h"

#include "clock.h"
#include "failure.h"
#include "resources.h"
#include "team.h"

#include <stdlib.h>
#include <string.h>

#define TASK_ROWS 32

typedef struct halved_backend {
    backend base;
    backend *inner;
    team *team;
    int input_count;
    image_layout whole[PYRA_MAX_INPUTS + 1], half[PYRA_MAX_INPUTS + 1]; /* the output is last */
    uint8_t *input, *output;
    backend_job job;
} halved_backend;

typedef struct resampling {
    const image_layout *from, *to;
    const uint8_t *source;
    uint8_t *target;
} resampling;

static inline void resample_row(uint8_t *to, const uint8_t *from, size_t count, size_t last,
                                size_t step_bytes, size_t sample_bytes, bool shrinks)
{
    for (size_t x = 0; x < count; x++)
        memcpy(to + x * step_bytes, from + SMALLER(shrinks ? 2 * x : x / 2, last) * step_bytes,
               sample_bytes);
}

static void resample_rows(void *user, int task, int thread)
{
    (void)thread;
    const resampling *work = user;
    const pyra_pixel_map from = layout_pixel_map(work->from), to = layout_pixel_map(work->to);
    const bool shrinks = work->to->width < work->from->width;
    for (int c = 0; c < 4; c++) {
        if (c == PYRA_ALPHA ? !to.has_alpha : c > 0 && to.model == PYRA_MODEL_GRAY)
            continue;
        const pyra_channel_map *in = &from.channels[c], *out = &to.channels[c];
        const size_t count = (size_t)pyra_level_side(work->to->width, out->shift_x);
        const size_t last = (size_t)(work->from->width - 1) >> in->shift_x;
        const int end = SMALLER((task + 1) * TASK_ROWS >> out->shift_y,
                                pyra_level_side(work->to->height, out->shift_y));
        for (int y = task * TASK_ROWS >> out->shift_y; y < end; y++) {
            const int row =
                SMALLER(shrinks ? 2 * y : y / 2, (work->from->height - 1) >> in->shift_y);
            uint8_t *target = work->target + out->offset_bytes + (size_t)y * out->row_bytes;
            const uint8_t *source = work->source + in->offset_bytes + (size_t)row * in->row_bytes;
            if (to.sample_bytes == 1)
                resample_row(target, source, count, last, out->step_bytes, 1, shrinks);
            else if (to.sample_bytes == 2)
                resample_row(target, source, count, last, out->step_bytes, 2, shrinks);
            else
                resample_row(target, source, count, last, out->step_bytes, 4, shrinks);
        }
    }
}

static void resample(team *threads, resampling work)
{
    team_run(threads, resample_rows, &work, (int)divide_up((size_t)work.to->height, TASK_ROWS));
}

static pyra_status start(backend *base, const backend_job *job, pyra_error *error)
{
    (void)error;
    ((halved_backend *)base)->job = *job;
    return PYRA_OK;
}

static pyra_status finish(backend *base, backend_result *result, pyra_error *error)
{
    const halved_backend *self = (halved_backend *)base;
    const int64_t start_ns = monotonic_ns();
    const int output = self->input_count;
    for (int i = 0; i < output; i++)
        resample(self->team,
                 (resampling){&self->whole[i], &self->half[i], self->job.input, self->input});
    backend_job job = self->job;
    job.input = self->input;
    job.output = self->output;
    RETURN_IF_FAILED(self->inner->start(self->inner, &job, error));
    RETURN_IF_FAILED(self->inner->finish(self->inner, result, error));
    resample(self->team, (resampling){&self->half[output], &self->whole[output], self->output,
                                      self->job.output});
    result->compute_ns = monotonic_ns() - start_ns;
    return PYRA_OK;
}

static void close_backend(backend *base)
{
    halved_backend *self = (halved_backend *)base;
    if (self->inner)
        self->inner->close(self->inner);
    team_close(self->team);
    free(self->input);
    free(self);
}

pyra_status halved_backend_open(const frame_plan *whole, const frame_plan *half,
                                const backend_options *options, backend **opened, pyra_error *error)
{
    halved_backend *self = calloc(1, sizeof *self);
    if (!self)
        return FAIL_MEMORY(error, sizeof *self, "frames at half size");
    self->base = (backend){.start = start,
                           .finish = finish,
                           .close = close_backend,
                           .kind = PYRA_BACKEND_CPU,
                           .vault_file = -1};
    self->input_count = whole->input_count;
    memcpy(self->whole, whole->inputs, sizeof whole->inputs);
    memcpy(self->half, half->inputs, sizeof half->inputs);
    self->whole[self->input_count] = whole->output;
    self->half[self->input_count] = half->output;
    const size_t bytes = half->input_bytes + half->output_bytes;
    self->input = aligned_alloc(PYRA_ROW_ALIGN_BYTES, bytes);
    pyra_status status = self->input ? cpu_backend_open(half, options, &self->inner, error)
                                     : FAIL_MEMORY(error, bytes, "frames at half size");
    const int useful = (int)divide_up((size_t)whole->height, 4 * (size_t)TASK_ROWS);
    const int available = options->threads > 0 ? options->threads : usable_cores();
    if (status == PYRA_OK)
        status = team_open(SMALLER(useful, available), &self->team, error);
    if (status != PYRA_OK) {
        close_backend(&self->base);
        return status;
    }
    self->output = (uint8_t *)memset(self->input, 0, bytes) + half->input_bytes;
    *opened = &self->base;
    return PYRA_OK;
}
