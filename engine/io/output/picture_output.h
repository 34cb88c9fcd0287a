/* Encodes PNG images and TIFF pages on several threads, and saves those that are files of their
 * own, in order. */
#ifndef ENGINE_IO_OUTPUT_PICTURE_OUTPUT_H
#define ENGINE_IO_OUTPUT_PICTURE_OUTPUT_H

#include "codec_tasks.h"
#include "destination.h"

#include <pyrapipe/pyrapipe.h>

#include <pthread.h>

/* A task's status for trouble with one file, which says nothing of the next. */
#define ONE_FILE_FAILED PYRA_ERROR_STATE

typedef struct picture_output {
    const io_destination *destination;
    int level;
    uint64_t stack_bytes; /* of the pages that were started for a stream */
    codec_tasks tasks;    /* the caller retires them */

    pthread_mutex_t lock; /* for the turns */
    pthread_cond_t turn_passed;
    uint64_t turn_to_admit, turn_to_commit;
    bool has_given_up; /* for the task whose turn it is to be admitted */
} picture_output;

/* `to` must outlive it. codec_tasks_close ends it. False without memory. */
bool picture_output_open(picture_output *self, io_context *io, const io_destination *to, int level);

/* Copies the frame into a task and starts that. PYRA_AGAIN while enough are at work. */
pyra_status picture_output_start(picture_output *self, const pyra_frame *frame,
                                 const io_frame_info *info, uint64_t position);

#endif
