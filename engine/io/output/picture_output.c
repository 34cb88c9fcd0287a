#include "picture_output.h"

#include "png_codec.h"
#include "png_layout.h"
#include "staged_file.h"
#include "text.h"
#include "tiff_encode.h"

#include <errno.h>
#include <unistd.h>

/* Trouble with a file of its own says nothing of the next, unless no file can be written. */
static pyra_status judge(const picture_output *self, const codec_task *task,
                         const staged_file *file)
{
    if (task->status == PYRA_OK || !task->info.is_named)
        return task->status;
    const bool is_full = *file->temporary && (errno == ENOSPC || errno == EDQUOT);
    char folder[PATH_MAX];
    destination_folder(self->destination, folder);
    return is_full || eaccess(*folder ? folder : ".", W_OK | X_OK) != 0 ? task->status
                                                                        : ONE_FILE_FAILED;
}

static bool replaces(const picture_output *self, const codec_task *task)
{
    const io_destination *to = self->destination;
    return to->overwrites || (to->kind == TO_FOLDER && task->info.is_encore);
}

/* The name of a single image was checked before the run. If a file has come since, the image is
 * written all the same, and kept beside it. */
static void admit(picture_output *self, codec_task *task, staged_file *file)
{
    if (self->has_given_up) {
        task->status = PYRA_ERROR_SYSTEM;
        return;
    }
    if (task->status == PYRA_OK)
        task->status = destination_check(
            self->destination, task->path,
            replaces(self, task) || self->destination->kind == TO_IMAGE, &task->error);
    task->status = judge(self, task, file);
    self->has_given_up = task->status != PYRA_OK && task->status != ONE_FILE_FAILED;
}

static pyra_status stage(codec_task *task, staged_file *file)
{
    IO_TRY(staged_open(file, task->path, &task->error));
    return staged_write(file, task->encoded.data, task->encoded.size, &task->error);
}

static void commit(picture_output *self, codec_task *task, staged_file *file)
{
    if (task->status != PYRA_OK)
        return;
    task->status = staged_commit(file, replaces(self, task), &task->error);
    task->status = judge(self, task, file);
    if (task->status == PYRA_OK)
        return;
    const char *kept = file->has_lost_bytes ? NULL : staged_keep(file);
    task->is_kept = kept != NULL;
    if (kept)
        describe_failure(&task->error, "%s; the image is kept in %s", task->error.message, kept);
    else
        staged_discard(file);
}

/* Tasks start in order, so the one whose turn it is always has a thread. */
static void do_in_turn(picture_output *self, uint64_t *turn, codec_task *task, staged_file *file,
                       void (*action)(picture_output *, codec_task *, staged_file *))
{
    pthread_mutex_lock(&self->lock);
    while (*turn != task->turn)
        pthread_cond_wait(&self->turn_passed, &self->lock);
    pthread_mutex_unlock(&self->lock);
    action(self, task, file);
    pthread_mutex_lock(&self->lock);
    ++*turn;
    pthread_cond_broadcast(&self->turn_passed);
    pthread_mutex_unlock(&self->lock);
}

/* Names are checked in order, so that nothing is written behind one that ends the run. Files are
 * written side by side, and each that is whole appears, whatever became of those before it. They
 * appear in order, for whoever watches the folder. */
static void save(picture_output *self, codec_task *task)
{
    staged_file file = {.descriptor = -1};
    do_in_turn(self, &self->turn_to_admit, task, &file, admit);
    if (task->status == PYRA_OK) {
        task->status = stage(task, &file);
        task->status = judge(self, task, &file);
    }
    do_in_turn(self, &self->turn_to_commit, task, &file, commit);
}

static bool is_tiff(const picture_output *self, const io_frame_info *info)
{
    const io_destination *to = self->destination;
    return (to->kind == TO_STREAM ? to->container : destination_container(to, info)) ==
           CONTAINER_TIFF;
}

static void work(io_request *request)
{
    codec_task *task = (codec_task *)request;
    picture_output *self = task->owner;
    if (task->status == PYRA_OK && is_tiff(self, &task->info))
        task->status = encode_tiff(&task->image, &task->info, &task->chunks, task->page_offset,
                                   &task->encoded, &task->error);
    else if (task->status == PYRA_OK)
        task->status =
            encode_png(&task->image, &task->info, self->level, &task->encoded, &task->error);
    if (self->destination->kind != TO_STREAM)
        save(self, task);
}

bool picture_output_open(picture_output *self, io_context *io, const io_destination *to, int level)
{
    *self = (picture_output){.destination = to,
                             .level = level,
                             .lock = PTHREAD_MUTEX_INITIALIZER,
                             .turn_passed = PTHREAD_COND_INITIALIZER};
    return codec_tasks_open(&self->tasks, io, work, self);
}

/* The engine gets its frame back at once, so that its queue does not limit the threads. */
static pyra_status fill(codec_task *task, const pyra_image *image, const io_frame_info *info)
{
    task->info = *info;
    task->chunks.size = 0;
    if (!bytes_hold_image(&task->pixels, &task->image, image->width, image->height,
                          image->format) ||
        !bytes_append(&task->chunks, info->chunks, info->chunk_bytes))
        return IO_NO_MEMORY(&task->error);
    task->info.origin = task->path;
    task->info.chunks = task->chunks.data;
    return pyra_image_copy(&task->image, image, &task->error);
}

/* The task's `chunks` become the bare profile, which is either for grey or for colour. */
static pyra_status place_page(picture_output *self, codec_task *task, const io_frame_info *info)
{
    const bool keeps_profile = pyra_format_describe(info->shape.format)->model ==
                               pyra_format_describe(task->image.format)->model;
    if (!chunks_extract_profile(info->chunks, keeps_profile ? info->chunk_bytes : 0, &task->chunks))
        return IO_NO_MEMORY(&task->error);
    task->page_offset = self->stack_bytes;
    if (self->destination->kind == TO_STREAM)
        self->stack_bytes += tiff_page_bytes(&task->image, &task->chunks);
    return PYRA_OK;
}

pyra_status picture_output_start(picture_output *self, const pyra_frame *frame,
                                 const io_frame_info *info, uint64_t position)
{
    codec_task *task = codec_tasks_vacancy(&self->tasks);
    if (!task)
        return PYRA_AGAIN;
    task->flags = frame->flags;
    task->is_kept = false;
    task->status = fill(task, frame->image, info);
    if (task->status == PYRA_OK && is_tiff(self, info))
        task->status = place_page(self, task, info);
    if (task->status == PYRA_OK && self->destination->kind != TO_STREAM)
        task->status =
            destination_name(self->destination, info, position, task->path, &task->error);
    self->tasks.image_bytes = task->pixels.size;
    codec_tasks_start(&self->tasks, task);
    return PYRA_OK;
}
