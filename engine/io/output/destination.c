#include "destination.h"

#include "staged_file.h"
#include "text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static pyra_status classify_file(io_destination *self, io_container asked, pyra_error *error)
{
    const bool is_tiff = path_is_tiff(self->path);
    /* --container has always been free to put any stream under such a name. */
    const io_container named = is_tiff && !asked ? CONTAINER_TIFF : path_container(self->path);
    const pyra_status parsed = pattern_parse(&self->pattern, self->path, error);
    if (parsed < 0)
        return parsed;
    if (parsed == PYRA_OK) {
        self->kind = TO_PATTERN;
        self->container = is_tiff ? CONTAINER_TIFF : named;
        if (!is_tiff && named != CONTAINER_PNG)
            return IO_REFUSE(error, "%s: numbered files must end in .png or .tif", self->path);
        return asked && asked != self->container
                   ? IO_REFUSE(error, "%s: its extension contradicts --container", self->path)
                   : PYRA_OK;
    }
    if (asked && named && asked != named)
        return IO_REFUSE(error, "%s: its extension contradicts --container", self->path);
    if (!asked && !named)
        return IO_REFUSE(
            error,
            "%s: the output must end in .png, .tif, .y4m or .raw, or in / for a folder; "
            "for other formats, pipe -o - into ffmpeg",
            self->path);
    self->kind = !asked && named == CONTAINER_PNG ? TO_IMAGE : TO_STREAM;
    self->container = asked ? asked : named;
    return PYRA_OK;
}

static pyra_status check_takes_stream(const io_destination *self, pyra_error *error)
{
    return self->container == CONTAINER_TIFF
               ? IO_REFUSE(error,
                           "%s cannot take TIFF, whose pages are linked afterwards; name a file or "
                           "a folder",
                           strcmp(self->path, "-") == 0 ? "stdout" : self->path)
               : PYRA_OK;
}

pyra_status destination_parse(io_destination *self, const char *path, io_container asked,
                              bool overwrites, pyra_error *error)
{
    *self = (io_destination){
        .kind = TO_STREAM, .path = path, .container = asked, .overwrites = overwrites};
    if (strcmp(path, "null") == 0)
        *self = (io_destination){.kind = TO_NOWHERE, .path = path, .container = CONTAINER_RAW};
    if (self->kind == TO_NOWHERE || staged_named_descriptor(path) >= 0)
        return check_takes_stream(self, error);
    struct stat status;
    const bool exists = stat(path, &status) == 0;
    if (*path && (!*path_name(path) || (exists && S_ISDIR(status.st_mode)))) {
        self->kind = TO_FOLDER;
        return asked == CONTAINER_Y4M || asked == CONTAINER_RAW
                   ? IO_REFUSE(error, "%s takes PNG or TIFF files; this --container is for streams",
                               path)
                   : PYRA_OK;
    }
    if (!exists || S_ISREG(status.st_mode))
        return classify_file(self, asked, error);
    self->container = asked ? asked : path_container(path);
    return check_takes_stream(self, error);
}

static int compare_identities(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(file_identity));
}

pyra_status destination_protect(io_destination *self, const io_input *files, pyra_error *error)
{
    for (size_t i = 0; i < files->count; i++)
        if (!bytes_append(&self->inputs, &files->items[i].identity, sizeof(file_identity)))
            return IO_NO_MEMORY(error);
    if (self->inputs.data)
        qsort(self->inputs.data, self->inputs.size / sizeof(file_identity), sizeof(file_identity),
              compare_identities);
    return PYRA_OK;
}

void destination_folder(const io_destination *self, char folder[PATH_MAX])
{
    const char *name = path_name(self->path);
    if (self->kind == TO_FOLDER)
        text_format(folder, PATH_MAX, "%s%s", self->path, *name ? "/" : "");
    else
        text_format(folder, PATH_MAX, "%.*s", (int)(name - self->path), self->path);
}

pyra_status destination_make_folder(const io_destination *self, pyra_error *error)
{
    char path[PATH_MAX];
    destination_folder(self, path);
    for (char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (*path && mkdir(path, 0777) != 0 && errno != EEXIST)
            return IO_FAIL(error, "cannot make the folder %s: %m", path);
        *slash = '/';
    }
    const char *folder = *path ? path : ".";
    return eaccess(folder, W_OK | X_OK) == 0 ? PYRA_OK : explain_unwritable(folder, error);
}

io_container destination_container(const io_destination *self, const io_frame_info *info)
{
    return self->container ? self->container : info->tiff.is_tiff ? CONTAINER_TIFF : CONTAINER_PNG;
}

/* A file keeps its name, and gains the extension unless it has it. A page's number joins the stem.
 */
static bool name_after(const char *model, uint64_t page, io_container container, char *name,
                       size_t room)
{
    const bool is_tiff = container == CONTAINER_TIFF;
    const bool suits = is_tiff ? path_is_tiff(model) : path_has_extension(model, "png");
    const char *own = path_extension(model), *extension = suits ? own : is_tiff ? ".tif" : ".png";
    if (page == 0)
        return text_format(name, room, "%s%s", model, suits ? "" : extension);
    return text_format(name, room, "%.*s_%06" PRIu64 "%s", (int)(own - model), model, page,
                       extension);
}

pyra_status destination_name(const io_destination *self, const io_frame_info *info,
                             uint64_t position, char path[PATH_MAX], pyra_error *error)
{
    destination_folder(self, path);
    char *name = path + strlen(path);
    const size_t room = (size_t)(path + PATH_MAX - name);
    const io_container container = destination_container(self, info);
    char numbered[NAME_MAX + 1];
    bool fits = false;
    if (self->kind == TO_PATTERN && info->number == NO_NUMBER)
        fits = pattern_format(&self->pattern, (int64_t)(self->last_number + position), name, room);
    else if (self->kind == TO_PATTERN)
        fits = pattern_format(&self->pattern, info->number, numbered, sizeof numbered) &&
               name_after(numbered, info->page, container, name, room);
    else if (self->kind != TO_FOLDER)
        fits = text_format(name, room, "%s", path_name(self->path));
    else if (info->is_named)
        fits = name_after(path_name(info->origin), info->page, container, name, room);
    else
        fits = text_format(numbered, sizeof numbered, "%06" PRIu64, position) &&
               name_after(numbered, 0, container, name, room);
    errno = ENAMETOOLONG;
    return fits ? PYRA_OK : explain_unwritable(self->path, error);
}

pyra_status destination_check(const io_destination *self, const char *path, bool replaces,
                              pyra_error *error)
{
    const int descriptor = staged_named_descriptor(path);
    struct stat status;
    if ((descriptor >= 0 ? fstat(descriptor, &status) : stat(path, &status)) != 0) {
        const bool is_link_to_nothing = errno == ENOENT && lstat(path, &status) == 0;
        return is_link_to_nothing && !replaces ? explain_existing(path, error) : PYRA_OK;
    }
    if (!S_ISREG(status.st_mode))
        return PYRA_OK;
    const file_identity identity = {status.st_dev, status.st_ino};
    if (self->inputs.data &&
        bsearch(&identity, self->inputs.data, self->inputs.size / sizeof identity, sizeof identity,
                compare_identities))
        return IO_REFUSE(error, "%s is also an input, and is never overwritten",
                         descriptor == STDOUT_FILENO ? "stdout" : path);
    return replaces || descriptor >= 0 ? PYRA_OK : explain_existing(path, error);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(path_name(*(const char *const *)a), path_name(*(const char *const *)b));
}

static pyra_status check_names_differ(const io_destination *self, const io_input *files, int group,
                                      pyra_error *error)
{
    const char **paths = calloc(files->count, sizeof *paths);
    if (!paths)
        return IO_NO_MEMORY(error);
    size_t count = 0;
    for (size_t i = 0; i < files->count; i += (size_t)group)
        if (item_is_pictures(&files->items[i]) && !files->items[i].is_missing)
            paths[count++] = files->items[i].path;
    qsort((void *)paths, count, sizeof *paths, compare_names);
    pyra_status status = PYRA_OK;
    for (size_t i = 1; i < count && status == PYRA_OK; i++)
        if (compare_names(&paths[i - 1], &paths[i]) == 0)
            status = IO_REFUSE(error,
                               "%s and %s would get the same name in %s; a pattern such as "
                               "o_%%04d.png numbers them",
                               paths[i - 1], paths[i], self->path);
    free((void *)paths);
    return status;
}

/* Of the image at `index` within the item. */
static pyra_status check_name(const io_destination *self, const input_item *item, uint64_t index,
                              int64_t number, uint64_t position, pyra_error *error)
{
    const io_frame_info info = {.origin = item->path,
                                .is_named = item_is_pictures(item),
                                .number = number,
                                .page = item->kind == ITEM_STACK ? index + 1 : 0,
                                .tiff.is_tiff = item->is_tiff};
    char path[PATH_MAX];
    if (item->is_missing)
        return PYRA_OK;
    IO_TRY(destination_name(self, &info, position, path, error));
    return destination_check(self, path, self->overwrites, error);
}

pyra_status destination_check_ahead(const io_destination *self, const io_input *files, int group,
                                    uint64_t first, uint64_t count, pyra_error *error)
{
    if (self->kind == TO_NOWHERE)
        return PYRA_OK;
    if (self->kind == TO_STREAM || self->kind == TO_IMAGE)
        return destination_check(self, self->path, self->overwrites, error);
    if (files->count == 0)
        return PYRA_OK;
    if (self->kind == TO_FOLDER)
        IO_TRY(check_names_differ(self, files, group, error));
    const input_item *item = files->items;
    if (files->has_stream && item->kind == ITEM_STACK)
        count = first < item->pages / (uint64_t)group ? count : 0;
    const uint64_t known_end = files->has_stream ? first + 1 : files->known_frames / (size_t)group;
    uint64_t item_start = 0;
    for (uint64_t index = first; index < known_end && index - first < count; index++) {
        const uint64_t image = index * (uint64_t)group;
        for (; !files->has_stream && image - item_start >= item_known_frames(item); item++)
            item_start += item_known_frames(item);
        IO_TRY(check_name(self, item, image - item_start, group == 1 ? item->number : NO_NUMBER,
                          index + 1, error));
    }
    return PYRA_OK;
}

pyra_status destination_check_stills(const io_destination *self, const io_input *files,
                                     pyra_error *error)
{
    for (size_t i = 0; i < files->count && self->kind == TO_FOLDER; i++)
        for (uint64_t index = 0; index < item_known_frames(&files->items[i]); index++)
            IO_TRY(check_name(self, &files->items[i], index, NO_NUMBER, 0, error));
    return PYRA_OK;
}
