/* PNG images that are decoded or encoded on several threads, and come back in order. */
#ifndef ENGINE_IO_PNG_JOBS_H
#define ENGINE_IO_PNG_JOBS_H

#include "context.h"
#include "frame.h"

#include <limits.h>

typedef struct png_jobs png_jobs;

typedef struct png_job {
    char path[PATH_MAX];
    int descriptor; /* of `path` if it is open already, else -1 */
    frame_info info;
    buffer encoded, pixels, chunks;
    pyra_image image;
    uint64_t turn; /* counts the jobs, from 0 */
    uint32_t mark;
    pyra_status status;
    pyra_error error;

    png_jobs *queue;
    uv_work_t request;
    bool is_done;
} png_job;

struct png_jobs {
    io_context *io;
    void (*work)(void *owner, png_job *job); /* on another thread */
    void *owner;
    png_job *ring;
    int capacity, first, count;
    uint64_t started;
    size_t image_bytes; /* of the latest job that is known; 0 before any */
};

bool png_jobs_open(png_jobs *self, io_context *io, void (*work)(void *, png_job *), void *owner);
void png_jobs_close(png_jobs *self);

/* The job to fill next, as it was left; NULL while enough are at work. */
png_job *png_jobs_vacancy(png_jobs *self);
void png_jobs_start(png_jobs *self, png_job *job);

/* The oldest job if it is done; else NULL. */
png_job *png_jobs_oldest(png_jobs *self);
void png_jobs_retire(png_jobs *self);

#endif
