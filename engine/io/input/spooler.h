/* The feed of a picture_source for a TIFF file in a stream. Its pages can be anywhere in it, so it
 * is first copied to a file without a name in $TMPDIR. */
#ifndef ENGINE_IO_INPUT_SPOOLER_H
#define ENGINE_IO_INPUT_SPOOLER_H

#include "codec_tasks.h"
#include "reader.h"

#include <stdio.h>

/* Set the first two and zero the rest. */
typedef struct io_spooler {
    io_reader *stream;
    const char *origin;
    FILE *copy;
    bool is_done;
} io_spooler;

pyra_status spooler_next(void *spooler, codec_task *task);
void spooler_close(void *spooler);

#endif
