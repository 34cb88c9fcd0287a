/* Whose effect state each attempt sees, and when a checkpoint is taken.
 *
 * The committed state is that of the last whole result. No runner is ever asked to write its cell:
 * one with n cells has at most n - 1 attempts. So it is good for as long as its vault is held. */
#ifndef ENGINE_SUPERVISOR_POLICY_HERITAGE_H
#define ENGINE_SUPERVISOR_POLICY_HERITAGE_H

#include "life.h"

enum {
    NO_VAULT,
    HOST_VAULT,
    FIRST_VAULT
}; /* the vaults of a stream's workers have further numbers */

#define OLDEST_STATE_FRAMES 256 /* state that is further behind than this is of no use */

typedef struct state_place {
    uint32_t vault;
    uint8_t cell, cell_count;
    bool on_cuda;
    uint64_t sequence, frame_number;
} state_place;

/* It starts as zeros. */
typedef struct state_heritage {
    int host_cells; /* of the workload that runs; with none, the cover's cells are its own alone */
    bool reduces;   /* its cover has cheaper plans */
    state_place committed, checkpoint;
    bool has_board; /* reduced frames have followed the committed state */
    uint32_t vaults[CARD_WORKERS];
    uint8_t cell_counts[CARD_WORKERS];

    /* The checkpoint that is under way. It has no vault once it is no longer wanted. */
    bool is_saving;
    int saver;
    state_place saved;
    int failed_saves; /* in a row */
    int64_t save_due_ns;
    uint64_t checkpoints;
} state_heritage;

/* Sets the request's source, or its restart, for an attempt at `sequence` by a runner that did not
 * compute the frame before. */
void heritage_choose(state_heritage *self, int index, bool on_cuda, uint64_t sequence,
                     runner_request *request);

/* For every attempt of the cover. */
uint8_t heritage_spared_cells(const state_heritage *self);

/* How many attempts the runner may have at one time. */
int heritage_depth(const state_heritage *self, int index);

/* From every answer to a job; the second only from one that has won with the whole chain. */
void heritage_note_vault(state_heritage *self, int index, const state_report *report);
void heritage_commit(state_heritage *self, int index, state_place place);

/* The runner has let go of its cells, though the host may still hold them; or, for the cover, is
 * about to overwrite them all. */
void heritage_note_reset(state_heritage *self, int index);
void heritage_note_exit(state_heritage *self, int index);

/* No state so far belongs to the workload that runs from now on. */
void heritage_forget(state_heritage *self, int host_cells, bool reduces);

/* Whether the host must keep that vault's file. */
bool heritage_needs(const state_heritage *self, uint32_t vault);

/* The worker that could take a checkpoint newer than the last, or NOBODY. */
int heritage_saver(const state_heritage *self);
runner_request heritage_begin_save(state_heritage *self);
void heritage_end_save(state_heritage *self, bool is_whole, int64_t now_ns);

#endif
