/* A source that decodes ahead whatever images a feed finds, and the pages of its stacks. */
#ifndef ENGINE_IO_INPUT_PICTURE_SOURCE_H
#define ENGINE_IO_INPUT_PICTURE_SOURCE_H

#include "codec_tasks.h"
#include "source.h"

typedef struct picture_feed {
    /* Sets the task's path, `is_stack`, and what it knows of its info. An image that is not a file
     * of its own comes as `encoded`. An error stands for one image, and its message follows the
     * path. */
    pyra_status (*next)(void *user, codec_task *task);
    void (*close)(void *user); /* may be NULL; not called if the source does not open */
    bool (*is_done)(void *user, const io_frame_info *page); /* for the stacks that are `is_old` */
    bool (*drops)(void *user, const codec_task *finished);  /* may be NULL */
    void *user;
} picture_feed;

pyra_status picture_source_open(io_context *io, picture_feed feed, io_source **opened,
                                pyra_error *error);

#endif
