#include "spooler.h"

#include "text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { WINDOWS_PER_WAKE = 64 };

static pyra_status explain_no_room(pyra_error *error)
{
    return IO_FAIL(error, "cannot keep a copy of the TIFF file: %m; name the file itself, or set "
                          "TMPDIR to a folder with room");
}

static FILE *open_copy(void)
{
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    text_format(path, sizeof path, "%s/.pipe-run-XXXXXX", folder && *folder ? folder : P_tmpdir);
    const int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0)
        return NULL;
    unlink(path);
    FILE *copy = fdopen(descriptor, "w");
    if (!copy)
        close(descriptor);
    return copy;
}

static pyra_status copy_stream(io_spooler *self, pyra_error *error)
{
    io_reader *stream = self->stream;
    if (!self->copy && !(self->copy = open_copy()))
        return explain_no_room(error);
    for (int i = 0; i < WINDOWS_PER_WAKE; i++) {
        const pyra_status status = reader_look(stream, 1, error);
        if (status == PYRA_END)
            return fflush(self->copy) == 0 ? PYRA_OK : explain_no_room(error);
        IO_TRY(status);
        if (fwrite(reader_data(stream), reader_visible(stream), 1, self->copy) != 1)
            return explain_no_room(error);
        reader_consume(stream, reader_visible(stream));
    }
    io_wake(stream->channel.io);
    return PYRA_AGAIN;
}

pyra_status spooler_next(void *spooler, codec_task *task)
{
    io_spooler *self = spooler;
    if (self->is_done)
        return PYRA_END;
    text_format(task->path, sizeof task->path, "%s", self->origin);
    const int descriptor = self->stream->channel.descriptor;
    const bool is_whole_file =
        !self->copy && self->stream->channel.file_bytes > 0 &&
        lseek(descriptor, 0, SEEK_CUR) == (off_t)reader_visible(self->stream);
    const pyra_status status = is_whole_file ? PYRA_OK : copy_stream(self, &task->error);
    self->is_done = status != PYRA_AGAIN;
    IO_TRY(status);
    task->descriptor = fcntl(self->copy ? fileno(self->copy) : descriptor, F_DUPFD_CLOEXEC, 3);
    task->is_stack = true;
    task->info.container = CONTAINER_PNG;
    return task->descriptor >= 0 ? PYRA_OK : IO_FAIL(&task->error, "%m");
}

void spooler_close(void *spooler)
{
    io_spooler *self = spooler;
    if (self->copy)
        (void)fclose(self->copy);
}
