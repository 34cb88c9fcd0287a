#include "sieve.h"

#include "picture_file.h"
#include "survey.h"
#include "text.h"
#include "tiff_stack.h"

#include <string.h>
#include <unistd.h>

static void open_task(codec_task *task, const char *path)
{
    *task = (codec_task){.descriptor = -1, .info.is_named = true};
    text_format(task->path, sizeof task->path, "%s", path);
}

static void close_task(codec_task *task)
{
    if (task->descriptor >= 0)
        close(task->descriptor);
    codec_task_free_bytes(task);
}

static pyra_status keep_first_png(void *user, const char *path, int64_t number, pyra_error *error)
{
    (void)number, (void)error;
    char *first = user;
    if (path_has_extension(path, "png") && (!*first || path_compare_naturally(path, first) < 0))
        text_format(first, PATH_MAX, "%s", path);
    return PYRA_OK;
}

static void search_for_png(sieve *self)
{
    char first[PATH_MAX] = "";
    codec_task task;
    selection_list(self->files, keep_first_png, first, &task.error);
    open_task(&task, first);
    self->has_searched = true;
    self->has_png = *first != '\0';
    if (self->has_png && picture_decode(&task, &self->io->limit) == PYRA_OK)
        self->png = task.info.shape;
    close_task(&task);
}

static bool is_in_doubt(sieve *self, const char *path)
{
    if (self->files->kind != SELECT_FOLDER || path_has_extension(path, "png"))
        return false;
    if (!self->has_png && !self->has_searched)
        search_for_png(self);
    return self->has_png;
}

bool sieve_drops_task(sieve *self, const codec_task *task)
{
    const io_shape *shape = &task->info.shape;
    if (path_has_extension(task->path, "png")) {
        self->has_png = true;
        if (task->status == PYRA_OK && !shapes_equal(&self->png, shape)) {
            self->png = *shape;
            self->admitted = (io_shape){0};
        }
    }
    if (!is_in_doubt(self, task->path))
        return false;
    pyra_error why = task->error;
    if (task->status == PYRA_OK &&
        (!self->rule.check || shapes_equal(&self->admitted, shape) ||
         self->rule.check(self->rule.user, self->png.format ? &self->png : shape, shape, &why) ==
             PYRA_OK)) {
        self->admitted = *shape;
        return false;
    }
    if (strcmp(self->named, task->path) != 0) {
        describe_failure(&why, "%s%s is left out: %s", task->info.page > 1 ? "part of " : "",
                         task->path, why.message);
        self->io->notice(why.message);
        memcpy(self->named, task->path, sizeof self->named);
    }
    return true;
}

bool sieve_drops_file(sieve *self, const char *path)
{
    if (!is_in_doubt(self, path))
        return false;
    codec_task task;
    open_task(&task, path);
    tiff_stack stack = {0};
    if (picture_open_file(&task) && kind_of_file(task.descriptor) == KIND_TIFF)
        tiff_stack_open(&stack, task.descriptor);
    bool drops = false;
    for (uint64_t i = 0; i < LARGER(stack.frames, 1) && !drops; i++) {
        tiff_page page = {0};
        if (stack.frames > 1)
            task.status = tiff_stack_next(&stack, &page, &task.error);
        task.info = (io_frame_info){.is_named = true};
        task.page_offset = page.directory;
        task.page_shift_bytes = page.shift_bytes;
        if (task.status == PYRA_OK)
            task.status = picture_decode(&task, &self->io->limit);
        drops = sieve_drops_task(self, &task);
    }
    close_task(&task);
    return drops;
}
