#include "picture_source.h"

#include "foreign.h"
#include "picture_file.h"
#include "survey.h"
#include "text.h"
#include "tiff_stack.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct picture_source {
    io_source base;
    picture_feed feed;
    bool feed_has_ended;
    codec_tasks tasks;
    codec_task stack_file; /* as the feed gave it; its descriptor is open while pages are left */
    tiff_stack stack;
} picture_source;

static void close_file(codec_task *task)
{
    if (task->descriptor >= 0)
        close(task->descriptor);
    task->descriptor = -1;
}

static void work(io_request *request)
{
    codec_task *task = (codec_task *)request;
    const picture_source *self = task->owner;
    if (task->status == PYRA_OK)
        task->status = picture_decode(task, &self->tasks.io->limit);
    close_file(task);
}

static pyra_status ask_feed(picture_source *self, codec_task *task)
{
    if (self->feed_has_ended)
        return PYRA_END;
    task->info = (io_frame_info){.origin = task->path, .number = NO_NUMBER};
    task->page_offset = task->page_shift_bytes = 0;
    task->is_stack = task->is_old = false;
    const pyra_status status = self->feed.next(self->feed.user, task);
    self->feed_has_ended = status == PYRA_END;
    return status;
}

/* False leaves the file to the decoder, which says what is wrong with it. */
static bool begin_stack(picture_source *self, codec_task *task)
{
    if (!picture_open_file(task) || kind_of_file(task->descriptor) != KIND_TIFF)
        return false;
    self->stack_file = *task;
    task->descriptor = -1;
    tiff_stack_open(&self->stack, self->stack_file.descriptor);
    if (self->stack.has_channels)
        io_notice_once(self->tasks.io, task->path,
                       "each plane of a hyperstack is a frame, in the file's order, so an effect "
                       "that remembers frames mixes its channels");
    return true;
}

static pyra_status take_page(picture_source *self, codec_task *task)
{
    const codec_task *file = &self->stack_file;
    tiff_page page = {0};
    pyra_status status = PYRA_OK;
    memcpy(task->path, file->path, sizeof task->path);
    do {
        status = tiff_stack_next(&self->stack, &page, &task->error);
        task->info = file->info;
        task->info.origin = task->path;
        task->info.page = self->stack.taken;
        task->info.file_keys[0] += self->stack.taken;
    } while (status == PYRA_OK && file->is_old && self->feed.is_done(self->feed.user, &task->info));
    IO_TRY(status);
    task->page_offset = page.directory;
    task->page_shift_bytes = page.shift_bytes;
    task->descriptor = fcntl(file->descriptor, F_DUPFD_CLOEXEC, 3);
    return task->descriptor >= 0 ? PYRA_OK : IO_FAIL(&task->error, "%m");
}

static pyra_status find_image(picture_source *self, codec_task *task)
{
    for (;;) {
        if (self->stack_file.descriptor < 0) {
            task->status = ask_feed(self, task);
            if (task->status != PYRA_OK || !task->is_stack || !begin_stack(self, task))
                return task->status;
        }
        task->status = take_page(self, task);
        if (task->status != PYRA_END)
            return task->status;
        close_file(&self->stack_file);
    }
}

static pyra_status blame(const codec_task *task, pyra_error *error)
{
    char page[32] = "";
    if (task->info.page > 0)
        text_format(page, sizeof page, ", page %" PRIu64, task->info.page);
    describe_failure(error, "%s%s: %s", task->path, page, task->error.message);
    return task->status;
}

static void notice_animation(io_context *io, const codec_task *task)
{
    if (!task->is_animated || io->has_noticed_animation)
        return;
    io->has_noticed_animation = true;
    pyra_error advice;
    foreign_explain_animation(task->info.is_named ? task->path : "FILE", &advice);
    describe_failure(&advice, "%s: %s", task->path, advice.message);
    io->notice(advice.message);
}

static pyra_status peek(io_source *base, const io_frame_info **info, pyra_error *error)
{
    picture_source *self = (picture_source *)base;
    const codec_task *task = codec_tasks_oldest(&self->tasks);
    codec_task *next = NULL;
    while ((next = codec_tasks_vacancy(&self->tasks)) && find_image(self, next) <= PYRA_OK)
        codec_tasks_start(&self->tasks, next);
    if (!task)
        return self->tasks.count == 0 && self->feed_has_ended ? PYRA_END : PYRA_AGAIN;
    if (self->feed.drops && self->feed.drops(self->feed.user, task)) {
        codec_tasks_retire(&self->tasks);
        io_wake(self->tasks.io);
        return PYRA_AGAIN;
    }
    if (task->status < 0) {
        const pyra_status status = blame(task, error);
        codec_tasks_retire(&self->tasks);
        return status;
    }
    notice_animation(self->tasks.io, task);
    if (task->caveat)
        io_notice_once(self->tasks.io, task->path, task->caveat);
    *info = &task->info;
    return PYRA_OK;
}

static pyra_status read_frame(io_source *base, const pyra_image *const *images, pyra_error *error)
{
    picture_source *self = (picture_source *)base;
    if (self->tasks.count == 0) { /* skipped before anything was decoded */
        codec_task *task = codec_tasks_vacancy(&self->tasks);
        const pyra_status status = find_image(self, task);
        close_file(task);
        return status < 0 ? blame(task, error) : status;
    }
    const codec_task *task = codec_tasks_oldest(&self->tasks);
    if (!task)
        return PYRA_AGAIN;
    const pyra_status status = images ? pyra_image_copy(images[0], &task->image, error) : PYRA_OK;
    codec_tasks_retire(&self->tasks);
    return status;
}

static void close_source(io_source *base)
{
    picture_source *self = (picture_source *)base;
    if (self->feed.close)
        self->feed.close(self->feed.user);
    close_file(&self->stack_file);
    codec_tasks_close(&self->tasks);
    free(self);
}

pyra_status picture_source_open(io_context *io, picture_feed feed, io_source **opened,
                                pyra_error *error)
{
    picture_source *self = calloc(1, sizeof *self);
    if (!self || !codec_tasks_open(&self->tasks, io, work, self)) {
        free(self);
        return IO_NO_MEMORY(error);
    }
    self->base = (io_source){peek, read_frame, close_source};
    self->feed = feed;
    self->stack_file.descriptor = -1;
    *opened = &self->base;
    return PYRA_OK;
}
