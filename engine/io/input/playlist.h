/* Plays the items of an input in turn. Stills and stacks that follow each other share one decoder.
 */
#ifndef ENGINE_IO_INPUT_PLAYLIST_H
#define ENGINE_IO_INPUT_PLAYLIST_H

#include "input.h"
#include "source.h"

/* `files` must outlive the source. */
pyra_status playlist_open(const io_input *files, io_context *io, bool loops, io_source **opened,
                          pyra_error *error);

#endif
