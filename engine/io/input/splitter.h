/* The feed of a picture_source for PNG and JPEG images that follow each other in a stream. */
#ifndef ENGINE_IO_INPUT_SPLITTER_H
#define ENGINE_IO_INPUT_SPLITTER_H

#include "codec_tasks.h"
#include "jpeg_layout.h"
#include "reader.h"

/* Set the first two and zero the rest. */
typedef struct io_splitter {
    io_reader *stream;
    const char *origin;
    enum { BETWEEN_IMAGES, IN_PNG, IN_JPEG } place;
    io_bytes image;
    uint64_t image_offset;
    int64_t arrived_ns;
    bool is_broken;

    uint64_t most_bytes, chunk_end; /* the latter in `image` */
    bool is_last_chunk;

    jpeg_walk walk, latest_frame; /* `walk` keeps its state until another image begins */
} io_splitter;

pyra_status splitter_next(void *splitter, codec_task *task);
void splitter_close(void *splitter);

#endif
