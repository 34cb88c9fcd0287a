#include "stream_source.h"

#include "foreign.h"
#include "picture_source.h"
#include "png_layout.h"
#include "splitter.h"
#include "spooler.h"
#include "survey.h"
#include "text.h"
#include "y4m.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* For the padding of a frame that has come through a pipe but for that. */
enum { PADDING_PATIENCE_MS = 100 };

typedef struct stream_source {
    io_source base;
    const char *path;
    io_frame_info info;
    row_map rows;
    io_source *pictures; /* does the work if the stream turns out to be images */
    io_splitter splitter;
    io_spooler spooler;
    bool is_in_frame, is_broken;
    bool is_header_unproven; /* no frame of its size has yet ended where it should */
    io_alarm *padding_limit;
    uint64_t frames_begun, frame_offset;
    io_reader stream;
    uint8_t scrap[SCRAP_BYTES];
} stream_source;

static bool starts_with(const io_reader *stream, const char *word)
{
    const size_t length = strlen(word);
    return reader_visible(stream) >= length && memcmp(reader_data(stream), word, length) == 0;
}

/* Whether the bytes that have come so far could begin the word. */
static bool may_start_with(const io_reader *stream, const char *word)
{
    return memcmp(reader_data(stream), word, SMALLER(reader_visible(stream), strlen(word))) == 0;
}

/* Looks no further than it must, since a live frame may be shorter than a signature. */
static pyra_status check_is_raw(io_reader *stream, pyra_error *error)
{
    while (may_start_with(stream, Y4M_SIGNATURE) || may_start_with(stream, PNG_SIGNATURE)) {
        const bool is_y4m = starts_with(stream, Y4M_SIGNATURE);
        if (is_y4m || starts_with(stream, PNG_SIGNATURE))
            return IO_FAIL(error, "this is %s, not raw frames; leave out --size and --format",
                           is_y4m ? "Y4M" : "PNG");
        const pyra_status status = reader_look(stream, reader_visible(stream) + 1, error);
        if (status != PYRA_OK)
            return status == PYRA_END ? PYRA_OK : status;
    }
    return PYRA_OK;
}

static pyra_status identify(stream_source *self, pyra_error *error)
{
    io_reader *stream = &self->stream;
    IO_TRY(reader_look_at_most(stream, 16, error));
    const file_kind kind = kind_of_start(reader_data(stream), reader_visible(stream));
    if (starts_with(stream, Y4M_SIGNATURE)) {
        self->info.container = CONTAINER_Y4M;
        return PYRA_OK;
    }
    if (kind != KIND_OTHER) {
        self->info.container = CONTAINER_PNG;
        self->splitter = (io_splitter){.stream = stream, .origin = self->info.origin};
        self->spooler = (io_spooler){.stream = stream, .origin = self->info.origin};
        const picture_feed feed =
            kind == KIND_TIFF
                ? (picture_feed){spooler_next, spooler_close, .user = &self->spooler}
                : (picture_feed){splitter_next, splitter_close, .user = &self->splitter};
        return picture_source_open(stream->channel.io, feed, &self->pictures, error);
    }
    if (foreign_explain(reader_data(stream), reader_visible(stream), self->path, false, error))
        return PYRA_ERROR_SYSTEM;
    return IO_FAIL(error, "neither PNG, TIFF, JPEG nor Y4M; raw frames need --size and --format");
}

static pyra_status take_line(io_reader *stream, char line[Y4M_MAX_LINE_BYTES], pyra_error *error)
{
    for (;;) {
        const size_t visible = reader_visible(stream);
        if (memccpy(line, reader_data(stream), '\n', SMALLER(visible, Y4M_MAX_LINE_BYTES)))
            break;
        if (visible >= Y4M_MAX_LINE_BYTES)
            return IO_FAIL(error, "the Y4M line at byte %" PRIu64 " is past the limit of %d bytes",
                           stream->offset, Y4M_MAX_LINE_BYTES);
        const pyra_status status = reader_look(stream, visible + 1, error);
        if (status == PYRA_END)
            return IO_FAIL(error, "cut short at byte %" PRIu64 ", inside a Y4M header",
                           stream->offset + visible);
        IO_TRY(status);
    }
    char *newline = memchr(line, '\n', Y4M_MAX_LINE_BYTES);
    *newline = '\0';
    reader_consume(stream, (size_t)(newline - line) + 1);
    return PYRA_OK;
}

/* A stream header may come again, as when files are joined with cat. */
static pyra_status take_y4m_headers(stream_source *self, pyra_error *error)
{
    io_reader *stream = &self->stream;
    io_shape *shape = &self->info.shape;
    char line[Y4M_MAX_LINE_BYTES];
    for (;;) {
        IO_TRY(reader_check_goes_on(stream, error));
        IO_TRY(reader_look_at_most(stream, strlen(Y4M_FRAME_MARK), error));
        if (starts_with(stream, Y4M_FRAME_MARK))
            return take_line(stream, line, error);
        IO_TRY(reader_look_at_most(stream, strlen(Y4M_SIGNATURE), error));
        if (!starts_with(stream, Y4M_SIGNATURE))
            return IO_FAIL(error,
                           "no FRAME at byte %" PRIu64 ", where frame %" PRIu64
                           " should start; the stream is cut, or its rows are padded",
                           stream->offset, self->frames_begun + 1);
        IO_TRY(take_line(stream, line, error));
        IO_TRY(y4m_parse_header(line + strlen(Y4M_SIGNATURE), stream->channel.io->limit.max_pixels,
                                shape, &self->info.video, error));
        row_map_packed(&self->rows, shape->width, shape->height, shape->format);
        self->is_header_unproven = true;
    }
}

static pyra_status begin_frame(stream_source *self, pyra_error *error)
{
    if (self->is_broken)
        return PYRA_END;
    if (self->info.container == CONTAINER_NONE)
        IO_TRY(identify(self, error));
    if (self->is_in_frame || self->pictures)
        return PYRA_OK;
    if (self->info.container == CONTAINER_RAW && self->frames_begun == 0)
        IO_TRY(check_is_raw(&self->stream, error));
    IO_TRY(self->info.container == CONTAINER_Y4M ? take_y4m_headers(self, error)
                                                 : reader_look(&self->stream, 1, error));
    self->is_in_frame = true;
    if (self->frames_begun++ == 0 && self->stream.channel.file_bytes > self->stream.offset) {
        const size_t mark_bytes = self->info.container == CONTAINER_Y4M ? sizeof Y4M_FRAME_MARK : 0;
        self->info.stream_frames =
            (self->stream.channel.file_bytes - self->stream.offset + mark_bytes) /
            (self->rows.frame_bytes + mark_bytes);
    }
    self->frame_offset = self->stream.offset;
    self->info.arrived_ns = reader_arrival_ns(&self->stream);
    return PYRA_OK;
}

/* GStreamer pads rows to 4 bytes, and planes to even heights. */
static bool invites_padding(const stream_source *self)
{
    bool invites = self->info.shape.height % 2 != 0;
    for (int plane = 0; plane < self->rows.plane_count; plane++)
        invites |= self->rows.planes[plane].row_bytes % 4 != 0;
    return invites;
}

/* Only what follows a frame shows whether its rows were as long as the header says. A live stream
 * may send nothing more for now, so it is waited for briefly, and only at sizes that invite it. */
static pyra_status prove_header(stream_source *self, pyra_error *error)
{
    io_reader *stream = &self->stream;
    pyra_status status = reader_check_goes_on(stream, error);
    const bool is_undecided = status == PYRA_AGAIN && reader_visible(stream) > 0;
    if (status == PYRA_OK)
        status = reader_look(stream, strlen(Y4M_FRAME_MARK), error);
    if (status < 0 || is_undecided || (status == PYRA_AGAIN && !self->info.is_live))
        return status;
    if (!may_start_with(stream, Y4M_FRAME_MARK) && !may_start_with(stream, Y4M_SIGNATURE))
        return IO_FAIL(error,
                       "frame %" PRIu64 " does not end at byte %" PRIu64
                       ", so its rows are padded or cut, as GStreamer's and ffmpeg's are at some "
                       "widths; send raw frames, with --stride if they are padded",
                       self->frames_begun, stream->offset);
    if (status == PYRA_AGAIN && invites_padding(self)) {
        if (!self->padding_limit && (self->padding_limit = io_alarm_on_time(stream->channel.io)))
            io_alarm_after(self->padding_limit, PADDING_PATIENCE_MS);
        if (self->padding_limit && !io_alarm_has_rung(self->padding_limit))
            return PYRA_AGAIN;
    }
    io_alarm_close(self->padding_limit);
    self->padding_limit = NULL;
    self->is_header_unproven = false;
    return PYRA_OK;
}

/* With no images, skips the pixels. */
static pyra_status take_pixels(stream_source *self, const pyra_image *const *images,
                               pyra_error *error)
{
    io_reader *stream = &self->stream;
    const size_t frame_bytes = self->rows.frame_bytes;
    for (size_t done = 0; (done = stream->offset - self->frame_offset) < frame_bytes;) {
        struct iovec spans[IOV_MAX];
        const int count =
            images ? row_map_spans(&self->rows, images[0], done, self->scrap, spans, IOV_MAX) : 0;
        const pyra_status status = images ? reader_take(stream, spans, count, error)
                                          : reader_skip(stream, frame_bytes - done, error);
        if (status == PYRA_END)
            return IO_FAIL(
                error, "cut short at byte %" PRIu64 ": frame %" PRIu64 " has %zu of %zu bytes%s",
                stream->offset, self->frames_begun, done, frame_bytes,
                self->info.container == CONTAINER_RAW ? "; are --size, --format and --stride right?"
                                                      : "");
        IO_TRY(status);
    }
    if (self->is_header_unproven)
        IO_TRY(prove_header(self, error));
    self->is_in_frame = false;
    return PYRA_OK;
}

/* There is no finding the next frame after an error. */
static pyra_status checked(stream_source *self, pyra_status status, pyra_error *error)
{
    if (status < 0) {
        self->is_broken = true;
        describe_failure(error, "%s: %s", self->info.origin, error->message);
    }
    return status;
}

static pyra_status peek(io_source *base, const io_frame_info **info, pyra_error *error)
{
    stream_source *self = (stream_source *)base;
    IO_TRY(checked(self, begin_frame(self, error), error));
    *info = &self->info;
    return self->pictures ? self->pictures->peek(self->pictures, info, error) : PYRA_OK;
}

static pyra_status read_frame(io_source *base, const pyra_image *const *images, pyra_error *error)
{
    stream_source *self = (stream_source *)base;
    IO_TRY(checked(self, begin_frame(self, error), error));
    return self->pictures ? self->pictures->read(self->pictures, images, error)
                          : checked(self, take_pixels(self, images, error), error);
}

static void close_source(io_source *base)
{
    stream_source *self = (stream_source *)base;
    io_alarm_close(self->padding_limit);
    source_close(self->pictures);
    reader_close(&self->stream);
    free(self);
}

pyra_status stream_source_open(io_context *io, const char *path, const row_map *raw,
                               io_source **opened, pyra_error *error)
{
    stream_source *self = calloc(1, sizeof *self);
    if (!self)
        return IO_NO_MEMORY(error);
    self->base = (io_source){peek, read_frame, close_source};
    self->path = path;
    self->info.origin = strcmp(path, "-") == 0 ? "stdin" : path;
    self->info.number = NO_NUMBER;
    if (raw) {
        self->info.container = CONTAINER_RAW;
        self->info.shape = raw->shape;
        self->rows = *raw;
    }
    if (checked(self, reader_open(&self->stream, io, path, error), error) != PYRA_OK) {
        free(self);
        return PYRA_ERROR_SYSTEM;
    }
    self->info.is_live = self->stream.channel.ready != NULL;
    *opened = &self->base;
    return PYRA_OK;
}
