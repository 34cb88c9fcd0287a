/* The frame buffers. Those that workers share lie in a sealed memfd, after a preface. */
#ifndef ENGINE_RUNNER_FRAME_MEMORY_H
#define ENGINE_RUNNER_FRAME_MEMORY_H

#include "backend.h"
#include "lent_memory.h"

#include <stdbool.h>

/* Nobody maps the preface, so a worker gone wrong cannot spoil it for its successor. */
#define FRAME_MEMORY_PREFACE_BYTES ((size_t)128 * 1024)

typedef struct frame_counts {
    int inputs, shared_outputs, reserve_outputs;
    int lent_outputs; /* the first of the shared ones are the caller's */
    int host_cells;   /* of effect state */
    int has_board;
    int constant_bytes; /* in each input */
} frame_counts;

/* What a worker needs to map them all: the memfd, and then a file for each lent buffer. */
typedef struct frame_files {
    int count;
    int at[1 + PYRA_MAX_BUFFERS];
} frame_files;

/* The caller's own images, which stand for the slots while a pyra_process lasts. Either may be
 * NULL. An engine with workers has none. */
typedef struct call_images {
    const void *input;
    void *output;
} call_images;

typedef struct frame_memory {
    frame_counts counts;
    size_t constants_offset_bytes; /* in an input slot, after the pixels and the gauge */
    size_t input_slot_bytes, output_slot_bytes;
    size_t shared_bytes, reserve_bytes;
    size_t cells_bytes; /* in the memfd, after the shared ones */
    size_t table_bytes; /* of each of the two calibrations, which follow the cells */
    uint8_t *shared, *reserve, *cells;
    int file; /* -1 without workers */
    lent_memory lent;
    call_images call;
} frame_memory;

/* Sizes only: it owns nothing until one of the next two succeeds. */
frame_memory frame_memory_measure(const frame_plan *plan, frame_counts counts);

/* It takes `lent` over, after an error too. */
pyra_status frame_memory_create(frame_memory *memory, const lent_memory *lent, bool for_workers,
                                pyra_error *error);

/* A worker's view of the host's `files`, which stay the caller's. */
frame_files frame_memory_files(const frame_memory *memory);
pyra_status frame_memory_attach(frame_memory *memory, const lent_extents *lent,
                                const frame_files *files, pyra_error *error);

/* The frames that a card may copy to or from. Returns how many there are. */
int frame_memory_spans(const frame_memory *memory, host_span spans[MAX_HOST_SPANS]);

void frame_memory_free(frame_memory *memory);

/* Takes the page faults now. No buffer may be in use. */
void frame_memory_touch(const frame_memory *memory);

uint8_t *frame_memory_board(const frame_memory *memory); /* or NULL */
void *frame_memory_input(const frame_memory *memory, int slot);
void *frame_memory_constants(const frame_memory *memory, int slot);
_Atomic uint64_t *frame_memory_gauge(const frame_memory *memory, int slot); /* see slices.h */
void *frame_memory_output(const frame_memory *memory, int slot);

/* Calibrations are numbered, and take turns in two tables. An input slot has the number of its own.
 */
#define FIRST_CALIBRATION 1
void *frame_memory_table(const frame_memory *memory, uint64_t number);
void frame_memory_choose_calibration(const frame_memory *memory, int slot, uint64_t number);
job_calibration frame_memory_calibration(const frame_memory *memory, int slot);
job_calibration frame_memory_any_calibration(const frame_memory *memory); /* for warming up */

/* The same bytes, at the address that the caller knows if they are lent. */
void *frame_memory_result(const frame_memory *memory, int slot);

#endif
