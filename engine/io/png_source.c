#include "png_source.h"

#include "foreign.h"
#include "png_codec.h"
#include "png_layout.h"
#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct png_source {
    source base;
    png_feed *feed;
    bool feed_has_ended;
    png_jobs jobs;
} png_source;

/* Stops early at the end of the file. */
static pyra_status read_up_to(png_job *job, size_t size)
{
    buffer *encoded = &job->encoded;
    if (!buffer_reserve(encoded, size))
        return IO_NO_MEMORY(&job->error);
    while (encoded->size < size) {
        const ssize_t bytes =
            read(job->descriptor, encoded->data + encoded->size, size - encoded->size);
        if (bytes == 0)
            break;
        if (bytes < 0 && errno != EINTR)
            return IO_FAIL(&job->error, "%m");
        encoded->size += (size_t)MAX(bytes, 0);
    }
    return PYRA_OK;
}

static pyra_status load_file(png_job *job, uint64_t max_pixels)
{
    pyra_error *error = &job->error;
    if (job->descriptor < 0)
        job->descriptor = open(job->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (job->descriptor < 0 || fstat(job->descriptor, &status) != 0)
        return IO_FAIL(error, "%m");
    if (!S_ISREG(status.st_mode))
        return IO_FAIL(error, "not a regular file");
    job->encoded.size = 0;
    IO_TRY(read_up_to(job, FOREIGN_PROBE_BYTES));
    if (foreign_explain(job->encoded.data, job->encoded.size, job->path, false, error))
        return PYRA_ERROR_SYSTEM;
    uint64_t most_bytes = 0;
    IO_TRY(
        layout_check_start(job->encoded.data, job->encoded.size, max_pixels, &most_bytes, error));
    if ((uint64_t)status.st_size > most_bytes)
        return IO_FAIL(error, "the file is past the limit of %" PRIu64 " bytes for its picture",
                       most_bytes);
    return read_up_to(job, (size_t)status.st_size);
}

static void close_file(png_job *job)
{
    if (job->descriptor >= 0)
        close(job->descriptor);
    job->descriptor = -1;
}

static pyra_status decode(png_job *job, uint64_t max_pixels)
{
    if (job->info.is_named)
        IO_TRY(load_file(job, max_pixels));
    IO_TRY(layout_collect_chunks(&job->encoded, &job->chunks, &job->error));
    IO_TRY(decode_png(&job->encoded, &job->pixels, &job->image, &job->error));
    job->info.shape = (frame_shape){
        .width = job->image.width, .height = job->image.height, .format = job->image.format};
    job->info.chunks = job->chunks.data;
    job->info.chunk_bytes = job->chunks.size;
    return PYRA_OK;
}

static void work(void *owner, png_job *job)
{
    const png_source *self = owner;
    if (job->status == PYRA_OK)
        job->status = decode(job, self->jobs.io->max_pixels);
    close_file(job);
}

static pyra_status ask_feed(png_source *self, png_job *job)
{
    if (self->feed_has_ended)
        return PYRA_END;
    job->info = (frame_info){.origin = job->path, .number = NO_NUMBER};
    job->status = self->feed->next(self->feed, job);
    self->feed_has_ended = job->status == PYRA_END;
    return job->status;
}

static void decode_ahead(png_source *self)
{
    png_job *job = NULL;
    while ((job = png_jobs_vacancy(&self->jobs)) && ask_feed(self, job) <= PYRA_OK)
        png_jobs_start(&self->jobs, job);
}

static pyra_status blame(const png_job *job, pyra_error *error)
{
    text_explain(error, "%s: %s", job->path, job->error.message);
    return job->status;
}

static pyra_status peek(source *base, const frame_info **info, pyra_error *error)
{
    png_source *self = (png_source *)base;
    decode_ahead(self);
    const png_job *job = png_jobs_oldest(&self->jobs);
    if (!job)
        return self->jobs.count == 0 && self->feed_has_ended ? PYRA_END : PYRA_AGAIN;
    if (job->status < 0) {
        const pyra_status status = blame(job, error);
        png_jobs_retire(&self->jobs);
        return status;
    }
    *info = &job->info;
    return PYRA_OK;
}

static pyra_status read_frame(source *base, const pyra_image *const *images, pyra_error *error)
{
    png_source *self = (png_source *)base;
    const pyra_status status =
        pyra_image_copy(images[0], &png_jobs_oldest(&self->jobs)->image, error);
    png_jobs_retire(&self->jobs);
    return status;
}

static pyra_status skip(source *base, pyra_error *error)
{
    png_source *self = (png_source *)base;
    if (self->jobs.count > 0) {
        if (!png_jobs_oldest(&self->jobs))
            return PYRA_AGAIN;
        png_jobs_retire(&self->jobs);
        return PYRA_OK;
    }
    png_job *job = png_jobs_vacancy(&self->jobs);
    const pyra_status status = ask_feed(self, job);
    close_file(job);
    return status < 0 ? blame(job, error) : status;
}

static void close_source(source *base)
{
    png_source *self = (png_source *)base;
    self->feed->close(self->feed);
    png_jobs_close(&self->jobs);
    free(self);
}

pyra_status png_source_open(io_context *io, png_feed *feed, source **opened, pyra_error *error)
{
    if (!feed)
        return IO_NO_MEMORY(error);
    png_source *self = calloc(1, sizeof *self);
    if (!self || !png_jobs_open(&self->jobs, io, work, self)) {
        feed->close(feed);
        free(self);
        return IO_NO_MEMORY(error);
    }
    self->base = (source){peek, read_frame, skip, close_source};
    self->feed = feed;
    *opened = &self->base;
    return PYRA_OK;
}
