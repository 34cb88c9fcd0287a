#include "sink.h"

#include "negotiate.h"
#include "picture_output.h"
#include "text.h"
#include "tiff_encode.h"
#include "writer.h"
#include "y4m.h"

#include <stdlib.h>
#include <string.h>

struct io_sink {
    sink_settings settings;
    io_container container;
    io_shape stream_shape; /* no format until the first frame is on its way */
    io_writer stream;
    picture_output pictures;
    tiff_lists pages;
    uint64_t frames_written;
    bool is_broken;
    char lines[Y4M_MAX_HEADER_BYTES + sizeof Y4M_FRAME_MARK + 1]; /* that are going out */
};

static bool is_of_pictures(io_container container)
{
    return container == CONTAINER_PNG || container == CONTAINER_TIFF;
}

static io_container container_for(const io_sink *self, const io_frame_info *info)
{
    return self->container ? self->container
                           : destination_container(self->settings.destination, info);
}

/* Only the first failure of a broken sink is news. */
static void tell_fate(io_sink *self, uint32_t flags, pyra_status status, const pyra_error *error)
{
    const io_fate fate = status == PYRA_OK           ? FATE_WRITTEN
                         : status == ONE_FILE_FAILED ? FATE_FAILED
                                                     : FATE_FAILED_FOR_GOOD;
    const char *message = fate == FATE_WRITTEN || self->is_broken ? NULL : error->message;
    self->frames_written += fate == FATE_WRITTEN;
    self->is_broken |= fate == FATE_FAILED_FOR_GOOD;
    self->settings.on_fate(self->settings.user, flags, fate, message);
}

static pyra_status prepare(io_sink *self, pyra_error *error)
{
    const io_destination *to = self->settings.destination;
    self->container = to->container;
    if (!picture_output_open(&self->pictures, self->settings.io, to, self->settings.png_level))
        return IO_NO_MEMORY(error);
    if (to->kind == TO_STREAM)
        return writer_open(&self->stream, self->settings.io, to->path, to->overwrites, error);
    if (to->kind == TO_IMAGE)
        return staged_probe(to->path, error);
    return to->kind == TO_NOWHERE ? PYRA_OK : destination_make_folder(to, error);
}

pyra_status sink_open(const sink_settings *settings, io_sink **opened, pyra_error *error)
{
    io_sink *self = calloc(1, sizeof *self);
    if (!self)
        return IO_NO_MEMORY(error);
    self->settings = *settings;
    const pyra_status status = prepare(self, error);
    if (status == PYRA_OK)
        *opened = self;
    else
        sink_close(self);
    return status;
}

static pyra_status hold_stream_shape(io_sink *self, const io_frame_info *info,
                                     const io_shape *shape, pyra_error *error)
{
    const io_shape *held = &self->stream_shape;
    if (!held->format)
        self->stream_shape = *shape;
    const bool range_changes = held->range && shape->range && held->range != shape->range;
    if (held->width == shape->width && held->height == shape->height &&
        held->format == shape->format && held->bits == shape->bits && !range_changes)
        return PYRA_OK;
    return IO_FAIL(
        error,
        "%s is %dx%d %s%s, but %s began as %dx%d %s and cannot change; PNG and TIFF output can",
        info->origin, shape->width, shape->height, format_name(shape->format),
        range_changes ? " of another range" : "", self->stream.name, held->width, held->height,
        format_name(held->format));
}

pyra_status sink_negotiate(io_sink *self, const io_frame_info *info, io_shape *shape,
                           pyra_error *error)
{
    const sink_settings *settings = &self->settings;
    const bool is_stream = settings->destination->kind == TO_STREAM;
    if (is_stream && self->container == CONTAINER_NONE)
        self->container = negotiate_container(info, settings->format);
    IO_TRY(negotiate_shape(info, container_for(self, info), settings->format, settings->bits, shape,
                           error));
    return is_stream && !is_of_pictures(self->container)
               ? hold_stream_shape(self, info, shape, error)
               : PYRA_OK;
}

void sink_withdraw(io_sink *self)
{
    self->container = self->settings.destination->container;
    self->stream_shape = (io_shape){0};
}

static pyra_status write_uncompressed(io_sink *self, const io_outgoing *out, pyra_error *error)
{
    char *lines = self->lines;
    if (self->container == CONTAINER_Y4M && !*lines) {
        io_video_tags video = out->info->video;
        video.rate = self->settings.rate.num ? self->settings.rate : video.rate;
        const size_t length =
            self->frames_written == 0 ? y4m_format_header(lines, &out->shape, &video) : 0;
        text_format(lines + length, sizeof self->lines - length, Y4M_FRAME_MARK "\n");
    }
    IO_TRY(writer_send(&self->stream, lines, strlen(lines), out->frame->image, error));
    *lines = '\0';
    return PYRA_OK;
}

/* A repeat would only write its file once more. */
static bool is_on_disk_already(const io_destination *to, const io_outgoing *out)
{
    return (out->frame->flags & PYRA_FRAME_REPEATED) &&
           (to->kind == TO_IMAGE || (to->kind == TO_FOLDER && out->info->is_named) ||
            (to->kind == TO_PATTERN && out->info->number != NO_NUMBER));
}

static pyra_status check_fits(const io_sink *self, const io_outgoing *out, pyra_error *error)
{
    const io_destination *to = self->settings.destination;
    const io_container container = container_for(self, out->info);
    if (container != CONTAINER_RAW && container != CONTAINER_TIFF &&
        out->frame->image->format != out->shape.format)
        return IO_FAIL(
            error,
            "%s holds no sheet of levels, which is grayf32; x.tif, x.raw and --container raw do",
            to->path);
    if (to->kind == TO_IMAGE && self->pictures.tasks.started > 0)
        return IO_FAIL(
            error,
            "%s takes one image, and there is a second; a pattern such as o_%%04d.png takes more",
            to->path);
    return PYRA_OK;
}

pyra_status sink_write(io_sink *self, const io_outgoing *out)
{
    const io_destination *to = self->settings.destination;
    const pyra_status flushed = sink_flush(self);
    if (self->settings.stays_fresh && codec_tasks_oldest(&self->pictures.tasks))
        return PYRA_AGAIN;
    if (self->is_broken)
        IO_TRY(flushed); /* fates are told in order */
    pyra_error error;
    pyra_status status = self->is_broken ? PYRA_ERROR_SYSTEM : PYRA_OK;
    if (status == PYRA_OK && to->kind != TO_NOWHERE && !is_on_disk_already(to, out)) {
        status = check_fits(self, out, &error);
        if (status != PYRA_OK)
            IO_TRY(flushed); /* the frames before it are written first */
        else if (is_of_pictures(container_for(self, out->info)))
            return picture_output_start(&self->pictures, out->frame, out->info, out->position);
        else
            status = write_uncompressed(self, out, &error);
    }
    if (status == PYRA_AGAIN)
        return status;
    tell_fate(self, out->frame->flags, status, &error);
    return PYRA_OK;
}

static pyra_status send_picture(io_sink *self, codec_task *task)
{
    io_writer *stream = &self->stream;
    IO_TRY(writer_send(stream, task->encoded.data, task->encoded.size, NULL, &task->error));
    if (self->container != CONTAINER_TIFF ||
        tiff_link_page(&self->pages, stream->file.descriptor, &task->encoded, task->page_offset))
        return PYRA_OK;
    return explain_unwritable(stream->name, &task->error);
}

pyra_status sink_flush(io_sink *self)
{
    codec_tasks *tasks = &self->pictures.tasks;
    for (codec_task *task; (task = codec_tasks_oldest(tasks)); codec_tasks_retire(tasks)) {
        pyra_status status = task->status;
        if (status == PYRA_OK && self->settings.destination->kind == TO_STREAM)
            status = self->is_broken ? PYRA_ERROR_SYSTEM : send_picture(self, task);
        if (status == PYRA_AGAIN)
            break;
        if (self->is_broken && task->is_kept)
            self->settings.io->notice(task->error.message);
        tell_fate(self, task->flags, status, &task->error);
    }
    return tasks->count > 0 ? PYRA_AGAIN : PYRA_OK;
}

bool sink_finish(io_sink *self, bool is_cut, pyra_error *error)
{
    error->message[0] = '\0';
    if (self->frames_written > 0)
        return writer_finish(&self->stream, is_cut || self->is_broken, error);
    writer_discard(&self->stream);
    return true;
}

void sink_close(io_sink *self)
{
    if (!self)
        return;
    writer_discard(&self->stream);
    codec_tasks_close(&self->pictures.tasks);
    free(self);
}
