#include "single_image.h"

#include "playlist.h"
#include "text.h"

typedef struct reading {
    single_image *result;
    const char *path;
    const io_size_limit *limit;
    io_source *source;
    bool has_room, has_image;
    pyra_status status;
    pyra_error *error;
} reading;

static pyra_status make_room(reading *self)
{
    const io_frame_info *info = NULL;
    IO_TRY(self->source->peek(self->source, &info, self->error));
    const io_shape *shape = &info->shape;
    if (shape_admit((uint64_t)shape->width, (uint64_t)shape->height, self->limit, self->error) < 0)
        return IO_FAIL(self->error, "%s: %s", self->path, self->error->message);
    self->result->bits = shape->bits;
    self->has_room = bytes_hold_image(&self->result->pixels, &self->result->image, shape->width,
                                      shape->height, shape->format);
    return self->has_room ? PYRA_OK : IO_NO_MEMORY(self->error);
}

static pyra_status read_to_the_end(reading *self)
{
    const pyra_image *image = &self->result->image;
    if (!self->has_room)
        IO_TRY(make_room(self));
    if (!self->has_image)
        IO_TRY(self->source->read(self->source, &image, self->error));
    self->has_image = true;
    const io_frame_info *second = NULL;
    IO_TRY(self->source->peek(self->source, &second, self->error));
    return IO_FAIL(self->error, "%s holds more than one image", self->path);
}

static bool read_on(void *user)
{
    reading *self = user;
    self->status = read_to_the_end(self);
    return self->status != PYRA_AGAIN;
}

static bool is_idle(void *io)
{
    return ((io_context *)io)->requests_running == 0;
}

pyra_status single_image_read(single_image *self, const char *path, const io_size_limit *limit,
                              const io_raw_layout *raw, void (*notice)(const char *text),
                              pyra_error *error)
{
    io_context io = {.limit = *limit, .codec_tasks = 1, .notice = notice};
    if (!io_open(&io, 2))
        return IO_FAIL(error, "cannot start to read %s: %m", path);
    static const io_raw_layout not_raw;
    const input_settings settings = {.raw = raw ? *raw : not_raw};
    reading state = {.result = self, .path = path, .limit = limit, .error = error};
    io_input files;
    state.status = input_resolve(&files, &io, &path, 1, &settings, error);
    if (state.status == PYRA_OK)
        state.status = playlist_open(&files, &io, false, &state.source, error);
    if (state.status == PYRA_OK)
        io_run(&io, read_on, &state);
    io_run(&io, is_idle, &io);
    source_close(state.source);
    input_free(&files);
    io_close(&io);
    if (state.status != PYRA_END)
        return state.status;
    return state.has_image ? PYRA_OK : IO_FAIL(error, "%s holds no image", path);
}
