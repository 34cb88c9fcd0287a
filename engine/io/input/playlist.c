#include "playlist.h"

#include "picture_source.h"
#include "scene_source.h"
#include "stream_source.h"
#include "text.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct playlist {
    io_source base;
    io_context *io;
    const io_input *input;
    bool loops;
    size_t next; /* item */
    uint64_t lap;
    uint64_t barren_items; /* in a row; a loop ends when a whole lap has given no frame */
    uint64_t lap_items;    /* each page of a stack counts as one */
    io_source *part;
    bool part_is_stills, part_gave_frame;
} playlist;

static const input_item *upcoming_item(playlist *self)
{
    if (self->next == self->input->count && self->loops) {
        self->next = 0;
        self->lap++;
    }
    return self->next < self->input->count ? &self->input->items[self->next] : NULL;
}

static pyra_status next_still(void *user, codec_task *task)
{
    playlist *self = user;
    const input_item *item = upcoming_item(self);
    if (!item || !item_is_pictures(item))
        return PYRA_END;
    self->next++;
    text_format(task->path, sizeof task->path, "%s", item->path);
    if (item->is_missing)
        return IO_FAIL(&task->error, "number %" PRId64 " is missing near it, which costs a frame",
                       item->number);
    task->is_stack = item->kind == ITEM_STACK;
    task->info.is_named = true;
    task->info.is_encore = self->lap > 0;
    if (item->number != NO_NUMBER) { /* a loop counts on */
        const input_item *items = self->input->items;
        const uint64_t span =
            (uint64_t)(items[self->input->count - 1].number - items[0].number) + 1;
        task->info.number = (int64_t)(((uint64_t)item->number + self->lap * span) & INT64_MAX);
    }
    return PYRA_OK;
}

static pyra_status open_part(playlist *self, pyra_error *error)
{
    const input_item *item = upcoming_item(self);
    if (!item)
        return PYRA_END;
    self->part_is_stills = item_is_pictures(item);
    self->part_gave_frame = false;
    if (self->part_is_stills)
        return picture_source_open(self->io, (picture_feed){.next = next_still, .user = self},
                                   &self->part, error);
    self->next++;
    if (item->kind == ITEM_SCENE)
        return scene_source_open(&self->input->settings.scene, item->path, &self->part, error);
    return stream_source_open(self->io, item->path,
                              item->kind == ITEM_RAW_STREAM ? &self->input->raw_rows : NULL,
                              &self->part, error);
}

/* Peeks, or with no `info` skips. */
static pyra_status advance(io_source *base, const io_frame_info **info, pyra_error *error)
{
    playlist *self = (playlist *)base;
    while (!self->loops || self->barren_items < self->lap_items) {
        pyra_status status = self->part ? PYRA_OK : open_part(self, error);
        if (status != PYRA_OK) {
            self->barren_items++;
            return status;
        }
        status = info ? self->part->peek(self->part, info, error)
                      : self->part->read(self->part, NULL, error);
        if (status != PYRA_END) {
            self->barren_items += status < 0 && self->part_is_stills;
            return status;
        }
        self->barren_items += !self->part_is_stills && !self->part_gave_frame;
        source_close(self->part);
        self->part = NULL;
    }
    return PYRA_END;
}

static pyra_status read_frame(io_source *base, const pyra_image *const *images, pyra_error *error)
{
    playlist *self = (playlist *)base;
    IO_TRY(images ? self->part->read(self->part, images, error) : advance(base, NULL, error));
    self->barren_items = 0;
    self->part_gave_frame = true;
    return PYRA_OK;
}

static void close_source(io_source *base)
{
    playlist *self = (playlist *)base;
    source_close(self->part);
    free(self);
}

pyra_status playlist_open(const io_input *files, io_context *io, bool loops, io_source **opened,
                          pyra_error *error)
{
    playlist *self = malloc(sizeof *self);
    if (!self)
        return IO_NO_MEMORY(error);
    *self = (playlist){
        .base = {advance, read_frame, close_source}, .io = io, .input = files, .loops = loops};
    for (size_t i = 0; i < files->count; i++)
        self->lap_items += LARGER(item_known_frames(&files->items[i]), 1);
    *opened = &self->base;
    return PYRA_OK;
}
