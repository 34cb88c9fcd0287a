#include "codec_tasks.h"

#include <stdlib.h>

/* Huge images are worked on by fewer threads. */
#define PIXEL_BUDGET_BYTES ((size_t)1 << 30)

bool codec_tasks_open(codec_tasks *self, io_context *io, void (*work)(io_request *), void *owner)
{
    *self = (codec_tasks){.io = io, .work = work};
    self->ring = calloc((size_t)io->codec_tasks, sizeof *self->ring);
    for (; self->ring && self->capacity < io->codec_tasks; self->capacity++)
        self->ring[self->capacity] = (codec_task){.owner = owner, .descriptor = -1};
    return self->ring != NULL;
}

void codec_task_free_bytes(codec_task *task)
{
    bytes_free(&task->encoded);
    bytes_free(&task->pixels);
    bytes_free(&task->chunks);
}

void codec_tasks_close(codec_tasks *self)
{
    for (int i = 0; i < self->capacity; i++)
        codec_task_free_bytes(&self->ring[i]);
    free(self->ring);
}

codec_task *codec_tasks_vacancy(codec_tasks *self)
{
    const bool is_within_budget =
        self->image_bytes > 0 &&
        (size_t)(self->count + 1) * self->image_bytes <= PIXEL_BUDGET_BYTES;
    if (self->count == self->capacity || (self->count > 0 && !is_within_budget))
        return NULL;
    return &self->ring[(self->first + self->count) % self->capacity];
}

void codec_tasks_start(codec_tasks *self, codec_task *task)
{
    task->turn = self->started++;
    self->count++;
    io_request_start(self->io, &task->request, self->work);
}

codec_task *codec_tasks_oldest(codec_tasks *self)
{
    codec_task *task = &self->ring[self->first];
    if (self->count == 0 || task->request.is_running)
        return NULL;
    if (task->status == PYRA_OK)
        self->image_bytes = task->pixels.size;
    return task;
}

void codec_tasks_retire(codec_tasks *self)
{
    codec_task *task = &self->ring[self->first];
    if (task->pixels.capacity * (size_t)self->capacity > PIXEL_BUDGET_BYTES)
        codec_task_free_bytes(task);
    self->first = (self->first + 1) % self->capacity;
    self->count--;
}
