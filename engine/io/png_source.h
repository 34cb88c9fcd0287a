/* A source that decodes ahead whatever PNG images a feed finds. */
#ifndef ENGINE_IO_PNG_SOURCE_H
#define ENGINE_IO_PNG_SOURCE_H

#include "png_jobs.h"
#include "reader.h"
#include "source.h"

typedef struct png_feed png_feed;

struct png_feed {
    /* Sets the job's path and what it knows of its info. An image that is not a file of its own
     * comes as `encoded`. An error stands for one image, and its message follows the path. */
    pyra_status (*next)(png_feed *self, png_job *job);
    void (*close)(png_feed *self);
};

/* Owns the feed, even after an error. NULL stands for one that there was no memory for. */
pyra_status png_source_open(io_context *io, png_feed *feed, source **opened, pyra_error *error);

/* Splits concatenated images. The reader and `origin` must outlive it. */
png_feed *png_stream_feed_open(reader *stream, const char *origin);

#endif
