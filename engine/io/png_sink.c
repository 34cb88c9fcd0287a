#include "png_sink.h"

#include "png_codec.h"
#include "png_jobs.h"
#include "text.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>

/* A job's status for trouble with one name, which says nothing of the next. */
#define NAME_IS_UNUSABLE PYRA_ERROR_STATE

struct png_sink {
    const sink_settings *settings;
    writer *stream;
    png_jobs jobs;
    size_t bytes_sent; /* of the oldest job */
    bool is_broken;

    pthread_mutex_t lock; /* for the rest, which the threads share */
    pthread_cond_t turn_passed;
    uint64_t turn;
    bool has_given_up;
};

static pyra_status judge(const png_job *job, pyra_status status)
{
    const bool concerns_name = errno == EEXIST || errno == EISDIR || errno == ENAMETOOLONG;
    return status == PYRA_ERROR_SYSTEM && concerns_name && job->info.is_named ? NAME_IS_UNUSABLE
                                                                              : status;
}

static bool replaces(const png_sink *self, const png_job *job)
{
    const destination *to = self->settings->destination;
    return to->overwrites || (to->kind == TO_FOLDER && job->info.is_encore);
}

static pyra_status stage(const png_sink *self, png_job *job, staged_file *file)
{
    IO_TRY(destination_check(self->settings->destination, job->path, replaces(self, job),
                             &job->error));
    IO_TRY(staged_open(file, job->path, &job->error));
    const pyra_status status =
        staged_write(file, job->encoded.data, job->encoded.size, &job->error);
    if (status != PYRA_OK)
        staged_discard(file);
    return status;
}

/* Files appear in order, for whoever watches the folder. Jobs start in order, so the one whose
 * turn it is always has a thread. */
static void save(png_sink *self, png_job *job)
{
    staged_file file;
    if (job->status == PYRA_OK)
        job->status = judge(job, stage(self, job, &file));
    pthread_mutex_lock(&self->lock);
    while (self->turn != job->turn)
        pthread_cond_wait(&self->turn_passed, &self->lock);
    if (job->status == PYRA_OK && self->has_given_up) {
        staged_discard(&file);
        job->status = PYRA_ERROR_SYSTEM;
    } else if (job->status == PYRA_OK) {
        job->status = judge(job, staged_commit(&file, replaces(self, job), &job->error));
    }
    self->has_given_up |= job->status != PYRA_OK && job->status != NAME_IS_UNUSABLE;
    self->turn++;
    pthread_cond_broadcast(&self->turn_passed);
    pthread_mutex_unlock(&self->lock);
}

static void work(void *owner, png_job *job)
{
    png_sink *self = owner;
    if (job->status == PYRA_OK)
        job->status = encode_png(&job->image, &job->info, self->settings->png_level, &job->encoded,
                                 &job->error);
    if (!self->stream)
        save(self, job);
}

png_sink *png_sink_open(const sink_settings *settings, writer *stream)
{
    png_sink *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (png_sink){.settings = settings,
                       .stream = stream,
                       .lock = PTHREAD_MUTEX_INITIALIZER,
                       .turn_passed = PTHREAD_COND_INITIALIZER};
    if (png_jobs_open(&self->jobs, settings->io, work, self))
        return self;
    free(self);
    return NULL;
}

static pyra_status send_encoded(png_sink *self, png_job *job)
{
    while (self->bytes_sent < job->encoded.size) {
        const uv_buf_t rest = {(char *)job->encoded.data + self->bytes_sent,
                               job->encoded.size - self->bytes_sent};
        IO_TRY(writer_put(self->stream, &rest, 1, &self->bytes_sent, &job->error));
    }
    return PYRA_OK;
}

pyra_status png_sink_flush(png_sink *self)
{
    png_job *job = NULL;
    while ((job = png_jobs_oldest(&self->jobs))) {
        pyra_status status = self->is_broken ? PYRA_ERROR_SYSTEM : job->status;
        if (status == PYRA_OK && self->stream)
            status = send_encoded(self, job);
        if (status == PYRA_AGAIN)
            break;
        const frame_fate fate = status == PYRA_OK            ? FATE_WRITTEN
                                : status == NAME_IS_UNUSABLE ? FATE_FAILED
                                                             : FATE_FAILED_FOR_GOOD;
        self->settings->on_fate(self->settings->user, job->mark, fate,
                                fate == FATE_WRITTEN || self->is_broken ? NULL
                                                                        : job->error.message);
        self->is_broken |= fate == FATE_FAILED_FOR_GOOD;
        self->bytes_sent = 0;
        png_jobs_retire(&self->jobs);
    }
    return self->jobs.count > 0 ? PYRA_AGAIN : PYRA_OK;
}

/* The engine gets its frame back at once, so that its queue does not limit the threads. */
static pyra_status fill(const png_sink *self, png_job *job, const outgoing_frame *frame)
{
    const pyra_image *image = frame->image;
    job->chunks.size = 0;
    if (!buffer_hold_image(&job->pixels, &job->image, image->width, image->height, image->format) ||
        !buffer_append(&job->chunks, frame->info->chunks, frame->info->chunk_bytes))
        return IO_NO_MEMORY(&job->error);
    job->info.chunks = job->chunks.data;
    IO_TRY(pyra_image_copy(&job->image, image, &job->error));
    if (self->stream)
        return PYRA_OK;
    return destination_name(self->settings->destination, frame->info, frame->position, job->path,
                            &job->error);
}

pyra_status png_sink_write(png_sink *self, const outgoing_frame *frame)
{
    png_sink_flush(self);
    png_job *job = png_jobs_vacancy(&self->jobs);
    if (!job)
        return PYRA_AGAIN;
    job->info = *frame->info;
    job->info.origin = NULL;
    job->mark = frame->mark;
    job->status = fill(self, job, frame);
    self->jobs.image_bytes = job->pixels.size;
    png_jobs_start(&self->jobs, job);
    return PYRA_OK;
}

void png_sink_close(png_sink *self)
{
    if (!self)
        return;
    png_jobs_close(&self->jobs);
    pthread_cond_destroy(&self->turn_passed);
    pthread_mutex_destroy(&self->lock);
    free(self);
}
