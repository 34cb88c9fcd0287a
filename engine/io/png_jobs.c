#include "png_jobs.h"

#include <stdlib.h>

/* Huge images are worked on by fewer threads. */
#define PIXEL_BUDGET_BYTES ((size_t)1 << 30)

bool png_jobs_open(png_jobs *self, io_context *io, void (*work)(void *, png_job *), void *owner)
{
    *self = (png_jobs){.io = io, .work = work, .owner = owner};
    self->ring = calloc((size_t)io->codec_jobs, sizeof *self->ring);
    if (!self->ring)
        return false;
    self->capacity = io->codec_jobs;
    for (int i = 0; i < self->capacity; i++) {
        self->ring[i].queue = self;
        self->ring[i].descriptor = -1;
    }
    return true;
}

static void free_buffers(png_job *job)
{
    buffer_free(&job->encoded);
    buffer_free(&job->pixels);
    buffer_free(&job->chunks);
}

void png_jobs_close(png_jobs *self)
{
    for (int i = 0; i < self->capacity; i++)
        free_buffers(&self->ring[i]);
    free(self->ring);
}

png_job *png_jobs_vacancy(png_jobs *self)
{
    const bool is_within_budget =
        self->image_bytes > 0 &&
        (size_t)(self->count + 1) * self->image_bytes <= PIXEL_BUDGET_BYTES;
    if (self->count == self->capacity || (self->count > 0 && !is_within_budget))
        return NULL;
    return &self->ring[(self->first + self->count) % self->capacity];
}

static void run_job(uv_work_t *request)
{
    png_job *job = request->data;
    job->queue->work(job->queue->owner, job);
}

static void on_job_done(uv_work_t *request, int status)
{
    (void)status;
    png_job *job = request->data;
    png_jobs *self = job->queue;
    job->is_done = true;
    if (job->status == PYRA_OK)
        self->image_bytes = job->pixels.size;
    self->io->requests_running--;
    io_wake(self->io);
}

void png_jobs_start(png_jobs *self, png_job *job)
{
    job->is_done = false;
    job->turn = self->started++;
    job->request.data = job;
    self->count++;
    self->io->requests_running++;
    uv_queue_work(&self->io->loop, &job->request, run_job, on_job_done);
}

png_job *png_jobs_oldest(png_jobs *self)
{
    return self->count > 0 && self->ring[self->first].is_done ? &self->ring[self->first] : NULL;
}

void png_jobs_retire(png_jobs *self)
{
    png_job *job = &self->ring[self->first];
    if (job->pixels.capacity * (size_t)self->capacity > PIXEL_BUDGET_BYTES)
        free_buffers(job);
    self->first = (self->first + 1) % self->capacity;
    self->count--;
}
