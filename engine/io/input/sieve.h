/* Release 0.1.0 took only a folder's .png files. So that no other file beside them fails a run that
 * worked then, one that cannot be a frame of the run is left out with a warning. */
#ifndef ENGINE_IO_INPUT_SIEVE_H
#define ENGINE_IO_INPUT_SIEVE_H

#include "codec_tasks.h"
#include "selection.h"

typedef struct sieve_rule {
    /* Says why a run cannot take `other` beside PNG files of that shape. NULL: it takes any. */
    pyra_status (*check)(const void *user, const io_shape *png, const io_shape *other,
                         pyra_error *error);
    const void *user;
} sieve_rule;

/* The caller sets the first three fields, and zeroes the rest. */
typedef struct sieve {
    io_context *io;
    const path_selection *files;
    sieve_rule rule;

    bool has_searched, has_png;
    io_shape png;         /* no format until one has been read */
    io_shape admitted;    /* the latest that the rule has passed beside `png` */
    char named[PATH_MAX]; /* in the latest warning */
} sieve;

/* Before a run, so that the file gets no number and no place in a group. It decodes every page. */
bool sieve_drops_file(sieve *self, const char *path);

/* During a run. It must be shown each finished task, of PNG files too. */
bool sieve_drops_task(sieve *self, const codec_task *task);

#endif
