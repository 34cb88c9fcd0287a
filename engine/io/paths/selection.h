/* The files that a folder, a pattern or a glob stands for. */
#ifndef ENGINE_IO_PATHS_SELECTION_H
#define ENGINE_IO_PATHS_SELECTION_H

#include "pattern.h"

typedef struct path_selection {
    enum { SELECT_FOLDER, SELECT_PATTERN, SELECT_GLOB } kind;
    const char *text;      /* as it was given */
    char folder[PATH_MAX]; /* empty, or with its last slash */
    path_pattern pattern;
} path_selection;

/* PYRA_END where `text` names one file. A name that exists is never a pattern or a glob. */
pyra_status selection_parse(path_selection *self, const char *text, pyra_error *error);

/* For a name in the folder. `number` is NO_NUMBER unless a pattern gives it. */
bool selection_match(const path_selection *self, const char *name, int64_t *number);

static inline const char *selection_folder(const path_selection *self)
{
    return *self->folder ? self->folder : ".";
}

typedef pyra_status (*selection_visitor)(void *user, const char *path, int64_t number,
                                         pyra_error *error);

/* Visits the matches in no order. An error if there is none, or if they are GIF or the like. */
pyra_status selection_list(const path_selection *self, selection_visitor visit, void *user,
                           pyra_error *error);

#endif
