/* What the INPUT arguments stand for. */
#ifndef ENGINE_IO_INPUT_INPUT_H
#define ENGINE_IO_INPUT_INPUT_H

#include "bytes.h"
#include "context.h"
#include "rows.h"
#include "sieve.h"

#include <sys/types.h>

typedef struct file_identity {
    dev_t device;
    ino_t inode; /* 0: no regular file */
} file_identity;

typedef struct input_item {
    enum { ITEM_STILL, ITEM_STACK, ITEM_STREAM, ITEM_RAW_STREAM, ITEM_SCENE } kind;
    char *path;
    int64_t number;
    uint64_t pages; /* of a stack */
    file_identity identity;
    bool is_tiff;
    bool is_missing; /* it holds the place of a still, and has a neighbour's path */
} input_item;

typedef struct input_settings {
    io_raw_layout raw;
    io_shape scene; /* its bits, range and matrix; its argument gives the rest */
    sieve_rule rule;
} input_settings;

typedef struct io_input {
    input_settings settings;
    io_bytes room;
    input_item *items; /* in `room` */
    size_t count, still_count;
    uint64_t known_frames; /* of the stills and stacks */
    bool has_stream;       /* any other item */
    row_map raw_rows;
    bool is_endless, has_raw, has_doubted_order;
    bool is_sequence, is_from_pattern; /* stills whose names differ only in a rising number */
    bool is_read_once;                 /* some of it comes through a pipe */
} io_input;

/* Finds the files. PYRA_ERROR_ARGUMENT where the arguments are wrong whatever the files hold. */
pyra_status input_resolve(io_input *self, io_context *io, const char *const *arguments,
                          int argument_count, const input_settings *settings, pyra_error *error);
pyra_status input_append(io_input *self, input_item item, const char *path, pyra_error *error);
void input_free(io_input *self); /* even after an error */

/* A still or a stack. */
static inline bool item_is_pictures(const input_item *item)
{
    return item->kind == ITEM_STILL || item->kind == ITEM_STACK;
}

static inline uint64_t item_known_frames(const input_item *item)
{
    return item->kind == ITEM_STACK ? item->pages : item->kind == ITEM_STILL;
}

#endif
