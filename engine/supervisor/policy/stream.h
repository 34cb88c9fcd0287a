/* One engine's jobs, in order, and the attempts at them by a card's workers and by the cover.
 *
 * Whichever runner takes up the oldest job goes on from there in order, so a result that is still
 * wanted is always that of the oldest job, and the first one wins. */
#ifndef ENGINE_SUPERVISOR_POLICY_STREAM_H
#define ENGINE_SUPERVISOR_POLICY_STREAM_H

#include "card.h"
#include "heritage.h"
#include "job.h"
#include "slots.h"

typedef struct stream_work {
    const struct workload *workload; /* not read here */
    frame_slots *slots;
    int depth;
    int threads; /* on the CPU */
    bool has_state;
    bool has_lent_outputs; /* in the caller's own memory */
    int64_t deadline_ns;   /* from a tick; 0 for none */
    int64_t start_timeout_ns;
    int64_t period_ns; /* 0 for none */
    int host_cells, rungs;
    /* For a frame: learnt, from a warm-up or from 0. */
    int64_t worker_usual_ns, cover_usual_ns[MAX_RUNGS];
    int64_t worker_warm_ns, cover_warm_ns[MAX_RUNGS];
} stream_work;

/* It can outlive its job, and so keeps what an incident will say of it. */
typedef struct stream_attempt {
    uint64_t sequence, frame_number, tag;
    frame_slots *slots; /* NULL once that workload is gone */
    int held_input, output, rung;
    bool is_live; /* its result is still wanted */
    bool restarts_state, reads_host_cell, has_drill;
    bool regains_memory; /* that its runner has shed */
    bool may_write_lent; /* memory of the caller's */
    bool is_only_queued; /* on the caller's CUDA stream */
    bool is_untimed;     /* it may wait for that, so its time says nothing of the card */
    int64_t sent_ns, turn_ns;
    int64_t settled_ns; /* when its job got a result, or NEVER_NS */
} stream_attempt;

/* What one runner has been given. */
typedef struct attempt_queue {
    int count;
    uint64_t next_sequence;
    bool is_in_step;     /* its effect state leads up to next_sequence, and is good */
    bool follows_caller; /* it has queued a frame and finished none since */
    stream_attempt attempts[MAX_DEPTH]; /* oldest first */
} attempt_queue;

/* Each lasts until the runners are quiet. */
typedef enum setup_phase {
    PHASE_DONE,
    PHASE_JOINING,  /* instead of all the others, at open on a shared card */
    PHASE_QUIETING, /* nobody may use the old workload's buffers */
    PHASE_FIRST,    /* one worker alone, so that a plan too large is refused at once */
    PHASE_OTHERS,
    PHASE_BEARER,
    PHASE_RETURNING /* to the old workload, after a refusal */
} setup_phase;

/* How much of the new chain's effect state is to come from the old one's. */
typedef enum inheritance { INHERITS_NONE, INHERITS_PART, INHERITS_ALL } inheritance;

/* See setup.h. */
typedef struct stream_setup {
    setup_phase phase;
    stream_work other_work; /* the new until the runners are quiet, and then the old */
    inheritance inherits;
    int bearer;
    bool has_moved[RUNNER_COUNT]; /* it has been told to give up the old workload */
    bool is_refused;              /* for a reason that no other worker would judge otherwise */
    pyra_status status;
    pyra_error error;
} stream_setup;

/* See blame.h. */
typedef struct stream_record {
    bool awaits_verdict[CARD_WORKERS];
    int losses;                     /* of workers, in a row, that it was suspected of */
    int64_t loss_ns;                /* the last */
    uint64_t own_wins, others_wins; /* until then */
    bool is_banished;
} stream_record;

/* It does not move. */
typedef struct policy_stream {
    policy_card *card;
    struct policy_stream *neighbour, *next_in_line;
    policy_runner runners[RUNNER_COUNT];
    stream_work work;
    bool has_opened; /* a setup has succeeded */
    bool is_leaving; /* its engine is closed */
    int last_winner;
    uint64_t wins;       /* by workers */
    int hangs_in_a_row;  /* since the last */
    bool has_lost_state; /* in a part of the chain, and no result has said so yet */

    /* By sequence: jobs with a result up to `oldest`, then those without one up to `next`. */
    uint64_t collected, oldest, next;
    int64_t oldest_since_ns;
    int64_t worker_timed_ns;    /* when a worker last ended an attempt */
    int strikes, cover_strikes; /* attempts at the oldest job that have gone wrong */
    bool oldest_is_overdue;
    int carrier;      /* the worker that is in good time with it, or NOBODY */
    bool awaits_turn; /* a worker will take that job, after those of other streams */
    frame_job *jobs[MAX_DEPTH];
    attempt_queue queues[RUNNER_COUNT];

    pyra_health health;
    bool has_told_banishment;
    bool has_open_case;      /* see stream_open_case_ns */
    int64_t degrades_ns;     /* while there is no worker; else NEVER_NS */
    char cause[CAUSE_BYTES]; /* of the last trouble */
    uint64_t recoveries, mismatches;
    state_heritage heritage;
    stream_record record;
    stream_setup setup;
    incident_log incidents;
} policy_stream;

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `stream` */
#define FOR_EACH_STREAM(stream, card)                                                              \
    for (policy_stream *stream = (card)->streams; stream; stream = stream->neighbour)
/* NOLINTEND(bugprone-macro-parentheses) */

/* Adds it to the card's streams, and takes it from them. `user` is for the card's actions. */
void stream_init(policy_stream *self, policy_card *card, void *user, const event_sink *events);
void stream_remove(policy_stream *self);

/* For a setup: none of its runners is restarted or checked. */
static inline bool stream_is_paused(const policy_stream *self)
{
    return !self->has_opened || self->setup.phase != PHASE_DONE;
}

static inline bool stream_uses_workers(const policy_stream *self)
{
    return !self->is_leaving && !self->record.is_banished;
}

/* Whether the runner is ready, and owes no answer. */
static inline bool stream_is_idle(const policy_stream *self, int index)
{
    const policy_runner *runner = &self->runners[index];
    return runner->state == LIFE_READY && self->queues[index].count == 0 && !runner->is_checking;
}

/* Whether the runner is starting with nobody waiting for it, as in a new worker. */
static inline bool stream_is_catching_up(const policy_stream *self, int index)
{
    return self->runners[index].state == LIFE_STARTING && !stream_is_paused(self);
}

/* The runner whose effect state is the stream's, or NOBODY. */
int stream_bearer(const policy_stream *self);

/* The worker that is asked first. */
int stream_home(const policy_stream *self);

static inline frame_job *stream_job(const policy_stream *self, uint64_t sequence)
{
    return self->jobs[sequence % MAX_DEPTH];
}

/* `job` comes without a result, and stays in place until it is collected. At most work.depth do so
 * at one time. */
void stream_add(policy_stream *self, frame_job *job, int64_t now_ns);
frame_job *stream_collect(policy_stream *self); /* the next that has its result, or NULL */

/* A job's place among those of other streams: the earliest goes first. */
int64_t stream_turn_ns(const policy_stream *self, uint64_t sequence);

/* Sends a job to a runner. False where no output is free. */
bool stream_begin_attempt(policy_stream *self, int index, uint64_t sequence, int rung,
                          int64_t now_ns);

/* The runner has done its oldest attempt, which wins if it is live. */
void stream_end_attempt(policy_stream *self, int index, const runner_answer *done, int64_t now_ns);
void stream_fail_oldest(policy_stream *self, const char *failure, int64_t now_ns);

/* No result of the runner's attempts is wanted, and its effect state is not to be trusted. */
void stream_discard_attempts(policy_stream *self, int index);

/* The cover is about to write cells from which a worker may yet take its state. */
void stream_distrust_readers(policy_stream *self);

/* Stops a worker, and with it the runner of each stream. */
void streams_stop_worker(policy_card *card, int index, int64_t now_ns);

/* Sends a hint of the next job to the worker that will get it, if that has nothing else to do. */
void stream_forewarn(policy_stream *self, const runner_request *hint);

/* Forgets its jobs and slots, and tells nothing more. Its runners are still watched. */
void stream_abandon(policy_stream *self, int64_t now_ns);

void stream_note_cause(policy_stream *self, int index, const char *cause);

/* Tells of the runner's oldest attempt, which gets a strike if no other stream can be at fault. A
 * NULL cause is one that the runner's exit will tell. */
void stream_note_incident(policy_stream *self, int index, const char *cause, bool is_at_fault,
                          int64_t now_ns);
void stream_note_exit(policy_stream *self, int index, const char *how);

/* Until when an incident may be about to be told: a worker that has lost a job will soon be cleared
 * or given up. 0 where none is. */
int64_t stream_open_case_ns(const policy_stream *self);

#endif
