#include "splitter.h"

#include "png_layout.h"
#include "survey.h"
#include "text.h"

#include <ctype.h>
#include <inttypes.h>

/* Cameras pad their JPEG images, and phones append data of their own. */
static pyra_status skip_trailer(io_splitter *self, pyra_error *error)
{
    io_reader *stream = self->stream;
    for (;; reader_consume(stream, 1)) {
        IO_TRY(reader_look(stream, 1, error));
        const uint8_t byte = *reader_data(stream);
        if (byte == (uint8_t)*JPEG_SIGNATURE || byte == (uint8_t)*PNG_SIGNATURE) {
            IO_TRY(reader_look_at_most(stream, PNG_SIGNATURE_BYTES, error));
            if (kind_of_start(reader_data(stream), reader_visible(stream)) != KIND_OTHER)
                return PYRA_OK;
        }
        if (byte != 0 && byte != UINT8_MAX && !isspace(byte))
            io_notice_once(stream->channel.io, self->origin,
                           "data behind a JPEG image is passed over, up to the next image");
    }
}

static pyra_status begin_jpeg(io_splitter *self, size_t consumed_bytes, pyra_error *error)
{
    self->place = IN_JPEG;
    self->image_offset -= consumed_bytes;
    self->walk = (jpeg_walk){0};
    jpeg_walk_on(&self->walk, (const uint8_t *)JPEG_SIGNATURE, consumed_bytes);
    return bytes_append(&self->image, JPEG_SIGNATURE, consumed_bytes) ? PYRA_OK
                                                                      : IO_NO_MEMORY(error);
}

static pyra_status begin_image(io_splitter *self, pyra_error *error)
{
    io_reader *stream = self->stream;
    if (self->walk.state == WALK_ENDED)
        IO_TRY(skip_trailer(self, error));
    self->image_offset = stream->offset;
    self->image.size = 0;
    IO_TRY(reader_check_goes_on(stream, error));
    IO_TRY(reader_look_at_most(stream, PNG_START_BYTES, error));
    self->arrived_ns = reader_arrival_ns(stream);
    if (self->walk.state == WALK_INTERRUPTED)
        return begin_jpeg(self, JPEG_MARKER_BYTES, error);
    const file_kind kind = kind_of_start(reader_data(stream), reader_visible(stream));
    if (kind == KIND_JPEG)
        return begin_jpeg(self, 0, error);
    if (kind == KIND_TIFF)
        return IO_FAIL(error, "a TIFF file must be alone in its stream");
    IO_TRY(layout_check_start(reader_data(stream), reader_visible(stream),
                              &stream->channel.io->limit, &self->most_bytes, error));
    self->place = IN_PNG;
    self->walk = self->latest_frame = (jpeg_walk){0};
    self->chunk_end = PNG_SIGNATURE_BYTES;
    self->is_last_chunk = false;
    return PYRA_OK;
}

static pyra_status begin_chunk(io_splitter *self, pyra_error *error)
{
    IO_TRY(reader_look(self->stream, PNG_CHUNK_HEAD_BYTES, error));
    const uint8_t *head = reader_data(self->stream);
    self->chunk_end += chunk_total_bytes(head);
    self->is_last_chunk = chunk_is(head, "IEND");
    if (self->chunk_end > self->most_bytes)
        return IO_FAIL(error, "past the limit of %" PRIu64 " bytes for its picture",
                       self->most_bytes);
    return PYRA_OK;
}

static pyra_status collect_png(io_splitter *self, pyra_error *error)
{
    io_reader *stream = self->stream;
    while (self->image.size < self->chunk_end || !self->is_last_chunk) {
        if (self->image.size == self->chunk_end)
            IO_TRY(begin_chunk(self, error));
        IO_TRY(reader_look(stream, 1, error));
        const size_t bytes = SMALLER(reader_visible(stream), self->chunk_end - self->image.size);
        if (!bytes_append(&self->image, reader_data(stream), bytes))
            return IO_NO_MEMORY(error);
        reader_consume(stream, bytes);
    }
    return PYRA_OK;
}

static pyra_status collect_jpeg(io_splitter *self, pyra_error *error)
{
    io_reader *stream = self->stream;
    while (!jpeg_walk_is_over(&self->walk)) {
        IO_TRY(reader_look(stream, 1, error));
        const size_t bytes = jpeg_walk_on(&self->walk, reader_data(stream), reader_visible(stream));
        IO_TRY(jpeg_walk_check(&self->walk, &stream->channel.io->limit, error));
        if (!bytes_append(&self->image, reader_data(stream), bytes))
            return IO_NO_MEMORY(error);
        reader_consume(stream, bytes);
    }
    return PYRA_OK;
}

static pyra_status collect_image(io_splitter *self, pyra_error *error)
{
    for (;; self->place = BETWEEN_IMAGES) {
        if (self->place == BETWEEN_IMAGES)
            IO_TRY(begin_image(self, error));
        if (self->place == IN_PNG)
            return collect_png(self, error);
        IO_TRY(collect_jpeg(self, error));
        if (!jpeg_claim_attachment(&self->latest_frame, &self->walk)) {
            self->latest_frame = self->walk;
            return PYRA_OK;
        }
    }
}

pyra_status splitter_next(void *splitter, codec_task *task)
{
    io_splitter *self = splitter;
    pyra_status status = self->is_broken ? PYRA_END : collect_image(self, &task->error);
    if (status == PYRA_END && self->place != BETWEEN_IMAGES)
        status = IO_FAIL(&task->error, "the stream is cut short at byte %" PRIu64,
                         self->stream->offset + reader_visible(self->stream));
    if (status > PYRA_OK)
        return status;
    self->is_broken = status < 0;
    self->place = BETWEEN_IMAGES;
    const io_bytes spare = task->encoded;
    task->encoded = self->image;
    self->image = spare;
    text_format(task->path, sizeof task->path, "%s, image at byte %" PRIu64, self->origin,
                self->image_offset);
    task->info.arrived_ns = self->arrived_ns;
    task->info.container = CONTAINER_PNG;
    task->info.is_live = self->stream->channel.ready != NULL;
    return status;
}

void splitter_close(void *splitter)
{
    bytes_free(&((io_splitter *)splitter)->image);
}
