#include "selection.h"

#include "foreign.h"
#include "text.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <glob.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

pyra_status selection_parse(path_selection *self, const char *text, pyra_error *error)
{
    self->text = text;
    struct stat status;
    if (stat(text, &status) == 0) {
        self->kind = SELECT_FOLDER;
        text_format(self->folder, sizeof self->folder, "%s%s", text, *path_name(text) ? "/" : "");
        return S_ISDIR(status.st_mode) ? PYRA_OK : PYRA_END;
    }
    text_format(self->folder, sizeof self->folder, "%.*s", (int)(path_name(text) - text), text);
    const pyra_status parsed = pattern_parse(&self->pattern, text, error);
    self->kind = parsed == PYRA_END ? SELECT_GLOB : SELECT_PATTERN;
    return parsed == PYRA_END && strpbrk(text, "*?[") ? PYRA_OK : parsed;
}

bool selection_match(const path_selection *self, const char *name, int64_t *number)
{
    *number = NO_NUMBER;
    if (self->kind == SELECT_PATTERN)
        return pattern_match(&self->pattern, name, number);
    if (self->kind == SELECT_GLOB)
        return fnmatch(path_name(self->text), name, FNM_PERIOD) == 0;
    return name[0] != '.' && path_is_picture(name);
}

/* All that is in the folder, or that a glob matches. Folders end in a slash. */
static pyra_status list_paths(const path_selection *self, glob_t *paths, pyra_error *error)
{
    char all[2 * PATH_MAX + 1], *end = all;
    for (const char *letter = self->folder; *letter; *end++ = *letter++)
        if (strchr("*?[\\", *letter))
            *end++ = '\\';
    memcpy(end, "*", sizeof "*");
    const bool is_glob = self->kind == SELECT_GLOB;
    const int code =
        glob(is_glob ? self->text : all,
             GLOB_NOSORT | GLOB_MARK | (is_glob ? 0 : GLOB_PERIOD | GLOB_ERR), NULL, paths);
    if (code == GLOB_ABORTED || (!is_glob && eaccess(selection_folder(self), F_OK) != 0))
        return IO_FAIL(error, "%s: %m", self->text);
    return code == GLOB_NOSPACE ? IO_NO_MEMORY(error) : PYRA_OK;
}

static bool is_named_as_readable(const char *path)
{
    if (path_is_tiff(path))
        return HAS_LIBTIFF;
    return path_has_extension(path, "png") || (HAS_LIBJPEG && path_is_picture(path));
}

/* One message, with one command, for a whole sequence in another format. */
static bool explain_sample(const path_selection *self, const char *sample, pyra_error *error)
{
    struct stat status;
    if (path_container(sample) == CONTAINER_RAW || stat(sample, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return false;
    const int descriptor = open(sample, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    uint8_t start[FOREIGN_PROBE_BYTES];
    const ssize_t size = read(descriptor, start, sizeof start);
    close(descriptor);
    char siblings[PATH_MAX];
    text_format(siblings, sizeof siblings, "%s*%s", self->folder, path_extension(sample));
    return size > 0 &&
           foreign_explain(start, (size_t)size, self->kind == SELECT_FOLDER ? siblings : self->text,
                           self->kind != SELECT_PATTERN, error);
}

pyra_status selection_list(const path_selection *self, selection_visitor visit, void *user,
                           pyra_error *error)
{
    glob_t paths = {0};
    size_t matches = 0, readable = 0;
    const char *sample = ""; /* a match, or failing that another file of the folder */
    pyra_status status = list_paths(self, &paths, error);
    for (size_t i = 0; i < paths.gl_pathc && status == PYRA_OK; i++) {
        const char *path = paths.gl_pathv[i], *name = path_name(path);
        int64_t number = NO_NUMBER;
        const bool is_match =
            *name && (self->kind == SELECT_GLOB || selection_match(self, name, &number));
        if (matches == 0 && (is_match || (self->kind == SELECT_FOLDER && *name && *name != '.')))
            sample = path;
        matches += is_match;
        readable += is_match && is_named_as_readable(path);
        status = is_match ? visit(user, path, number, error) : PYRA_OK;
    }
    if (status == PYRA_OK && readable == 0 && explain_sample(self, sample, error))
        status = IO_FAIL(error, "%s has no files that can be read; %s is %s", self->text,
                         path_name(sample), error->message);
    else if (status == PYRA_OK && matches == 0)
        status = IO_FAIL(error,
                         self->kind == SELECT_FOLDER ? "%s has no files named as PNG, TIFF or JPEG"
                                                     : "no file matches %s",
                         self->text);
    globfree(&paths);
    return status;
}
