/* What the OUTPUT argument stands for: the names that frames get, and which of those are safe. */
#ifndef ENGINE_IO_OUTPUT_DESTINATION_H
#define ENGINE_IO_OUTPUT_DESTINATION_H

#include "input.h"
#include "pattern.h"

typedef struct io_destination {
    enum { TO_NOWHERE, TO_IMAGE, TO_FOLDER, TO_PATTERN, TO_STREAM } kind;
    const char *path;
    io_container container; /* none: the first frame decides, or in a folder each frame */
    path_pattern pattern;
    uint64_t last_number; /* of an earlier run; positions count on from it */
    bool overwrites;
    io_bytes inputs; /* of file_identity, in order */
} io_destination;

/* `path` must outlive it. Its memory lasts as long as the process. */
pyra_status destination_parse(io_destination *self, const char *path, io_container asked,
                              bool overwrites, pyra_error *error);

/* From now on no file of `files` may be written. */
pyra_status destination_protect(io_destination *self, const io_input *files, pyra_error *error);

/* Of a frame that goes to a file of its own. */
io_container destination_container(const io_destination *self, const io_frame_info *info);

/* Where frames go to files of their own. `position` counts from 1. */
pyra_status destination_name(const io_destination *self, const io_frame_info *info,
                             uint64_t position, char path[PATH_MAX], pyra_error *error);

/* The folder of those files, with its last slash unless it is empty. */
void destination_folder(const io_destination *self, char folder[PATH_MAX]);
pyra_status destination_make_folder(const io_destination *self, pyra_error *error);

/* PYRA_ERROR_ARGUMENT for an input; PYRA_ERROR_SYSTEM for another file that may not be replaced.
 * Any thread may call it. */
pyra_status destination_check(const io_destination *self, const char *path, bool replaces,
                              pyra_error *error);

/* Checks, before any work, the names that `count` frames from index `first` on will get, as far as
 * they are known. Each frame takes `group` images. */
pyra_status destination_check_ahead(const io_destination *self, const io_input *files, int group,
                                    uint64_t first, uint64_t count, pyra_error *error);

/* Checks the name that any still or page of `files` would keep in a folder. A loop replaces files
 * as its own, so none of them may be anybody else's. */
pyra_status destination_check_stills(const io_destination *self, const io_input *files,
                                     pyra_error *error);

#endif
