#include "resume.h"

#include "png_layout.h"
#include "text.h"
#include "tiff_directory.h"

#include <dirent.h>
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Hard links share a key, so each output stands only for the first name that claims it. */
typedef struct done_file {
    uint64_t key, claimant; /* the latter is a hash of that name, or 0 */
} done_file;

/* Both return the number of bytes: a file that is not ours has no keys. */
static size_t read_tiff_keys(tiff_file *file, uint64_t keys[PYRA_MAX_INPUTS])
{
    tiff_directory first;
    tiff_read_directory(file, file->first_directory, &first);
    const tiff_field *field = &first.fields[FIELD_FILE_KEYS];
    return tiff_read(file, field->offset, keys,
                     SMALLER(field->count, PYRA_MAX_INPUTS * sizeof *keys));
}

static size_t read_png_keys(int descriptor, uint64_t keys[PYRA_MAX_INPUTS])
{
    uint8_t chunk[PNG_CHUNK_HEAD_BYTES + PYRA_MAX_INPUTS * sizeof *keys] = {0};
    const ssize_t size = pread(descriptor, chunk, sizeof chunk, PNG_START_BYTES);
    if (size < PNG_CHUNK_HEAD_BYTES || !chunk_is(chunk, PNG_FILE_KEYS_CHUNK))
        return 0;
    memcpy(keys, chunk + PNG_CHUNK_HEAD_BYTES, PYRA_MAX_INPUTS * sizeof *keys);
    return chunk_total_bytes(chunk) - PNG_CHUNK_FRAME_BYTES;
}

/* False only without memory. */
static bool read_keys(io_resume *self, int folder, const char *name)
{
    const int descriptor = openat(folder, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return true;
    uint64_t keys[PYRA_MAX_INPUTS] = {0};
    tiff_file tiff;
    const size_t bytes = path_is_tiff(name) && tiff_open_descriptor(&tiff, descriptor)
                             ? read_tiff_keys(&tiff, keys)
                             : read_png_keys(descriptor, keys);
    close(descriptor);
    for (size_t i = 0; i < SMALLER(bytes / sizeof *keys, COUNT_OF(keys)); i++)
        if (!bytes_append(&self->keys, &(done_file){le64toh(keys[i]), 0}, sizeof(done_file)))
            return false;
    return true;
}

static int compare_keys(const void *a, const void *b)
{
    const done_file *left = a, *right = b;
    return (left->key > right->key) - (left->key < right->key);
}

pyra_status resume_open(io_resume *self, io_destination *to, bool needs_keys, pyra_error *error)
{
    *self = (io_resume){.destination = to};
    if (!needs_keys)
        return PYRA_OK;
    char path[PATH_MAX];
    destination_folder(to, path);
    DIR *folder = opendir(*path ? path : ".");
    /* A folder that may only be written to hides its past, and nothing in it is replaced. */
    if (!folder)
        return errno == ENOENT || errno == EACCES ? PYRA_OK
                                                  : IO_FAIL(error, "cannot read %s: %m", to->path);
    bool fits = true;
    for (const struct dirent *entry = NULL; fits && (entry = readdir(folder));) {
        int64_t number = 0;
        if (to->kind == TO_PATTERN ? !pattern_match(&to->pattern, entry->d_name, &number)
                                   : !path_is_picture(entry->d_name))
            continue;
        if (number < INT64_MAX / 2) /* there must be numbers left */
            to->last_number = LARGER(to->last_number, (uint64_t)number);
        fits = read_keys(self, dirfd(folder), entry->d_name);
    }
    closedir(folder);
    if (self->keys.data)
        qsort(self->keys.data, self->keys.size / sizeof(done_file), sizeof(done_file),
              compare_keys);
    return fits ? PYRA_OK : IO_NO_MEMORY(error);
}

static bool claim(io_resume *self, uint64_t key, const char *name)
{
    done_file *files = (done_file *)self->keys.data;
    const size_t count = self->keys.size / sizeof *files;
    done_file *file =
        files ? bsearch(&(done_file){key, 0}, files, count, sizeof *files, compare_keys) : NULL;
    if (!file)
        return false;
    uint64_t claimant = 1;
    for (; *name; name++)
        claimant = claimant * 131 + (unsigned char)*name;
    while (file > files && file[-1].key == key)
        file--;
    for (; file < files + count && file->key == key; file++) {
        if (file->claimant == 0 || file->claimant == claimant) {
            file->claimant = claimant;
            return true;
        }
    }
    return false;
}

static bool has_output(const io_resume *self, io_frame_info info, bool is_tiff)
{
    char path[PATH_MAX];
    pyra_error ignored;
    info.tiff.is_tiff = is_tiff;
    return destination_name(self->destination, &info, 0, path, &ignored) == PYRA_OK &&
           eaccess(path, F_OK) == 0;
}

bool resume_is_done(void *resume, const io_frame_info *info)
{
    io_resume *self = resume;
    if (info->file_key_count > 0)
        return claim(self, info->file_keys[0], info->origin);
    /* Its kind is not known without opening it. */
    return has_output(self, *info, false) || has_output(self, *info, true);
}
