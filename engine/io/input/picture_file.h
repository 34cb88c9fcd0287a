/* The work of one task of a picture_source, on any thread: from a file, a page or bytes to pixels.
 */
#ifndef ENGINE_IO_INPUT_PICTURE_FILE_H
#define ENGINE_IO_INPUT_PICTURE_FILE_H

#include "codec_tasks.h"

/* It may open the task's descriptor, and never closes it. */
pyra_status picture_decode(codec_task *task, const io_size_limit *limit);

/* Unless its descriptor is open already. False with errno set. */
bool picture_open_file(codec_task *task);

#endif
