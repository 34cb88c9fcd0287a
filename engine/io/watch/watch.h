/* A folder that files arrive in, for as long as the run lasts. */
#ifndef ENGINE_IO_WATCH_WATCH_H
#define ENGINE_IO_WATCH_WATCH_H

#include "context.h"
#include "selection.h"
#include "sieve.h"
#include "source.h"

typedef struct watch_settings {
    path_selection files;
    size_t batch_files;   /* names held at once; memory is in proportion. 0: the default */
    uint64_t patience_ms; /* for a file that has stopped growing before its end. 0: the default */
    bool gives_file_keys;
    sieve_rule rule;

    /* Asked of each file that was there before the start, and of each page of such a stack.
     * May be NULL. */
    bool (*is_done)(void *user, const io_frame_info *info);
    void *user;
} watch_settings;

/* Gives the files that are there, then each new one when it is complete, and all of them once. */
pyra_status watch_source_open(io_context *io, const watch_settings *settings, io_source **opened,
                              pyra_error *error);

#endif
