/* What the OUTPUT argument stands for: the names that frames get, and which of those are safe. */
#ifndef ENGINE_IO_DESTINATION_H
#define ENGINE_IO_DESTINATION_H

#include "input.h"
#include "pattern.h"

typedef struct destination {
    enum { TO_NOWHERE, TO_IMAGE, TO_FOLDER, TO_PATTERN, TO_STREAM } kind;
    const char *path;
    container container; /* none: the first frame decides */
    pattern pattern;
    bool overwrites;
    buffer inputs; /* of file_identity, in order */
} destination;

/* `path` must outlive it. Free `self` even after an error. */
pyra_status destination_parse(destination *self, const char *path, container asked, bool overwrites,
                              pyra_error *error);
void destination_free(destination *self);

/* From now on no file of `files` may be written. */
pyra_status destination_protect(destination *self, const input *files, pyra_error *error);

/* Where frames go to files of their own. `position` counts from 1. */
pyra_status destination_name(const destination *self, const frame_info *info, uint64_t position,
                             char path[PATH_MAX], pyra_error *error);

/* The folder of those files, with its last slash unless it is empty. */
void destination_folder(const destination *self, char folder[PATH_MAX]);
pyra_status destination_make_folder(const destination *self, pyra_error *error);

/* PYRA_ERROR_ARGUMENT for an input; PYRA_ERROR_SYSTEM for another file that may not be replaced.
 * Any thread may call it. */
pyra_status destination_check(const destination *self, const char *path, bool replaces,
                              pyra_error *error);

/* Checks, before any work, the names that `count` frames from index `first` on will get, as far as
 * they are known. Each frame takes `group` items. */
pyra_status destination_check_plan(const destination *self, const input *files, int group,
                                   uint64_t first, uint64_t count, pyra_error *error);

/* Checks the name that any still of `files` would keep in a folder. A loop replaces files as its
 * own, so none of them may be anybody else's. */
pyra_status destination_check_stills(const destination *self, const input *files,
                                     pyra_error *error);

#endif
