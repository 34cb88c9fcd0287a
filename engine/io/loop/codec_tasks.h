/* Images that are decoded or encoded on several threads, and come back in order. */
#ifndef ENGINE_IO_LOOP_CODEC_TASKS_H
#define ENGINE_IO_LOOP_CODEC_TASKS_H

#include "bytes.h"
#include "context.h"
#include "frame_info.h"

#include <limits.h>

typedef struct codec_task {
    io_request request; /* first, so that the work can cast it */
    void *owner;
    char path[PATH_MAX];
    int descriptor; /* of `path` if it is open already, else -1 */
    io_frame_info info;
    io_bytes encoded, pixels, chunks;
    pyra_image image;
    uint64_t page_offset, page_shift_bytes; /* in a TIFF file that is read or written */
    uint64_t turn;                          /* counts the tasks, from 0 */
    uint32_t flags;                         /* of its frame */
    pyra_status status;
    pyra_error error;
    bool is_kept;       /* its file has another name, which `error` gives */
    bool is_animated;   /* its file has images that were not decoded */
    bool is_stack;      /* its file is to be taken page by page */
    bool is_old;        /* its file was there before the run, so some pages may be done */
    const char *caveat; /* for io_notice_once, or NULL */
} codec_task;

void codec_task_free_bytes(codec_task *task);

typedef struct codec_tasks {
    io_context *io;
    void (*work)(io_request *task); /* on another thread */
    codec_task *ring;
    int capacity, first, count;
    uint64_t started;
    size_t image_bytes; /* of the latest task that is known; 0 before any */
} codec_tasks;

bool codec_tasks_open(codec_tasks *self, io_context *io, void (*work)(io_request *), void *owner);
void codec_tasks_close(codec_tasks *self);

/* The task to fill next, as it was left; NULL while enough are at work. */
codec_task *codec_tasks_vacancy(codec_tasks *self);
void codec_tasks_start(codec_tasks *self, codec_task *task);

/* The oldest task if it is done; else NULL. */
codec_task *codec_tasks_oldest(codec_tasks *self);
void codec_tasks_retire(codec_tasks *self);

#endif
