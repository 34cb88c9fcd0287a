/* What the engines of a device share: the workers and their restart budget. It knows of no job. */
#ifndef ENGINE_SUPERVISOR_POLICY_CARD_H
#define ENGINE_SUPERVISOR_POLICY_CARD_H

#include "incidents.h"
#include "life.h"

#define LONG_LIFE_NS (60 * NS_PER_S) /* losses that are further apart are not in a row */
#define FIRST_PROBE_FAILURES 5       /* so that a short run is over before the next try */

enum { PROBE, STAND_IN }; /* the workers of a card that is seeking */

typedef struct card_rules {
    int workers;     /* 0 to CARD_WORKERS */
    bool on_cuda;    /* the workers */
    bool in_process; /* the first worker, until it is lost */
    /* CUDA could not be used at open. The first worker goes on trying it, and until one is ready
     * frames run on the cover or, with a stand-in, on a second worker that uses the CPU. */
    bool seeks_cuda, has_stand_in;
    bool is_shared; /* it may have more streams than one, and no worker in this process */
    int cores;      /* of the host */
    int restarts_per_minute;
    int64_t hang_timeout_ns;
} card_rules;

/* A process with a runner for each stream, or a thread that is one. It is ready once a runner is.
 */
typedef struct policy_worker {
    life_state state;
    bool in_process; /* a thread, for as long as it lives */
    bool on_cuda;    /* likewise */
    bool is_tainted; /* it was lost, so its successors are processes */
    int64_t ready_ns;
    start_record starts;
} policy_worker;

/* It does not move. */
typedef struct policy_card {
    card_rules rules;
    policy_actions actions;
    policy_worker workers[CARD_WORKERS];
    struct policy_stream *streams; /* in the order of their coming; not read here */
    int active;                    /* the worker for a stream whose effect state is on neither */
    uint64_t wins;                 /* by workers */
    int losses_in_a_row;           /* since the last */
    int64_t budget_ns;             /* when the restart budget will be full again */
    bool has_opened;               /* a setup has succeeded */
    bool is_seeking;               /* see seeks_cuda */
    char cause[CAUSE_BYTES];       /* of the last trouble of any stream */
    int64_t save_due_ns;           /* no checkpoint begins before then */
    uint64_t wins_at_last_look;    /* for a checkpoint to take */
    int64_t wake_ns;               /* policy_advance is due then */
} policy_card;

void card_init(policy_card *self, const card_rules *rules, const policy_actions *actions);

/* Whether there should be a worker in this place. */
bool card_wants(const policy_card *self, int index);

static inline bool card_is_probe(const policy_card *self, int index)
{
    return self->is_seeking && index == PROBE;
}

/* Whether it is a stand-in whose time is over. It finishes its attempts, and gets no more. */
bool card_is_retiring(const policy_card *self, int index);

/* These two also take the cover's index. */
static inline bool card_runs_in_host(const policy_card *self, int index)
{
    return index == COVER || self->workers[index].in_process;
}

static inline bool card_runs_on_cuda(const policy_card *self, int index)
{
    return index != COVER && self->workers[index].on_cuda;
}

void card_note_ready(policy_card *self, int index, int64_t now_ns); /* of a runner in it */
void card_note_loss(policy_card *self, int index, int64_t now_ns);  /* of one that was ready */
void card_note_exit(policy_card *self, int index);

/* From when the budget allows a restart, and from when this worker may have one, if it is missing.
 */
int64_t card_budget_ns(const policy_card *self);
int64_t card_restart_ns(const policy_card *self, int index);
void card_pay_for_restart(policy_card *self, int index, int64_t now_ns);

#endif
