#include "staged_file.h"

#include "clock.h"
#include "path.h"
#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

pyra_status explain_existing(const char *path, pyra_error *error)
{
    errno = EEXIST;
    return IO_FAIL(error, "%s exists; -y overwrites it", path);
}

pyra_status explain_unwritable(const char *path, pyra_error *error)
{
    path = strcmp(path, "-") == 0 ? "stdout" : path;
    return errno == EPIPE ? IO_FAIL(error, "cannot write %s: its reader has gone away", path)
                          : IO_FAIL(error, "cannot write %s: %m", path);
}

/* mkstemp would ignore the umask. */
static int create_temporary(staged_file *self)
{
    const int folder_length = (int)(path_name(self->target) - self->target);
    int descriptor = -1;
    do {
        if (!text_format(self->temporary, sizeof self->temporary,
                         "%.*s.pipe-run-%x-%" PRIx64 ".part", folder_length, self->target,
                         (unsigned)getpid(), (uint64_t)monotonic_ns())) {
            errno = ENAMETOOLONG;
            return -1;
        }
        descriptor = open(self->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    } while (descriptor < 0 && errno == EEXIST);
    return descriptor;
}

int staged_named_descriptor(const char *path)
{
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0)
        return STDOUT_FILENO;
    uint64_t number = 0;
    const char *name = path;
    if ((text_take(&name, "/dev/fd/") || text_take(&name, "/proc/self/fd/")) &&
        text_read_number(name, &number) && number <= INT_MAX)
        return (int)number;
    return strcmp(path, "/dev/stderr") == 0 ? STDERR_FILENO : -1;
}

pyra_status staged_open(staged_file *self, const char *path, pyra_error *error)
{
    self->path = path;
    self->has_lost_bytes = false;
    self->temporary[0] = '\0';
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (!exists && errno != ENOENT)
        return explain_unwritable(path, error);
    if (staged_named_descriptor(path) >= 0) {
        self->descriptor = fcntl(staged_named_descriptor(path), F_DUPFD_CLOEXEC, 3);
    } else if (exists && !S_ISREG(status.st_mode)) {
        /* Opening must not wait for the reader of a FIFO. */
        self->descriptor = open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
        if (self->descriptor >= 0)
            fcntl(self->descriptor, F_SETFL, 0);
    } else {
        if (!exists || !realpath(path, self->target))
            text_format(self->target, sizeof self->target, "%s", path);
        self->descriptor = create_temporary(self);
        if (self->descriptor >= 0 && exists)
            fchmod(self->descriptor, status.st_mode & ACCESSPERMS);
    }
    return self->descriptor < 0 ? explain_unwritable(path, error) : PYRA_OK;
}

pyra_status staged_write(staged_file *self, const void *data, size_t size, pyra_error *error)
{
    for (size_t done = 0; done < size;) {
        const ssize_t bytes = write(self->descriptor, (const char *)data + done, size - done);
        if (bytes < 0 && errno != EINTR) {
            staged_discard(self);
            return explain_unwritable(self->path, error);
        }
        done += bytes > 0 ? (size_t)bytes : 0;
    }
    return PYRA_OK;
}

static int rename_unless_taken(const char *from, const char *to)
{
    const int result = renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE);
    if (result == 0 || errno != EINVAL)
        return result;
    /* NFS has no such flag. */
    if (eaccess(to, F_OK) != 0)
        return rename(from, to);
    errno = EEXIST;
    return -1;
}

/* Some file systems tell of a full disk only on closing. */
static bool shut(staged_file *self)
{
    const int descriptor = self->descriptor;
    self->descriptor = -1;
    self->has_lost_bytes |= descriptor >= 0 && close(descriptor) != 0;
    return !self->has_lost_bytes;
}

pyra_status staged_commit(staged_file *self, bool replaces, pyra_error *error)
{
    if (shut(self) && (!*self->temporary || (replaces ? rename : rename_unless_taken)(
                                                self->temporary, self->target) == 0))
        return PYRA_OK;
    return (errno == EEXIST ? explain_existing : explain_unwritable)(self->path, error);
}

const char *staged_keep(staged_file *self)
{
    enum { MOST_STEM_BYTES = 200, MOST_EXTENSION_BYTES = 16 }; /* leave room in a name */
    shut(self);
    const char *name = path_name(self->target), *extension = path_extension(self->target);
    const int stem_length = (int)(name - self->target + SMALLER(extension - name, MOST_STEM_BYTES));
    char spare[PATH_MAX], count[16] = "";
    for (int next = 2; text_format(spare, sizeof spare, "%.*s.kept%s%.*s", stem_length,
                                   self->target, count, MOST_EXTENSION_BYTES, extension);
         next++) {
        if (rename_unless_taken(self->temporary, spare) == 0)
            return memcpy(self->target, spare, sizeof spare);
        if (errno != EEXIST)
            break;
        text_format(count, sizeof count, "-%d", next);
    }
    return eaccess(self->temporary, F_OK) == 0 ? self->temporary : NULL;
}

void staged_discard(staged_file *self)
{
    const int saved_errno = errno;
    shut(self);
    if (*self->temporary)
        unlink(self->temporary);
    errno = saved_errno;
}

pyra_status staged_save(const char *path, const void *data, size_t size, pyra_error *error)
{
    staged_file file;
    IO_TRY(staged_open(&file, path, error));
    IO_TRY(staged_write(&file, data, size, error));
    const pyra_status status = staged_commit(&file, true, error);
    if (status != PYRA_OK)
        staged_discard(&file);
    return status;
}

pyra_status staged_probe(const char *path, pyra_error *error)
{
    struct stat status;
    if (staged_named_descriptor(path) < 0 && stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        return PYRA_OK; /* closing it would end its reader */
    staged_file file;
    IO_TRY(staged_open(&file, path, error));
    staged_discard(&file);
    return PYRA_OK;
}
