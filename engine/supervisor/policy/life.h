/* The life of one runner, which is the same in a worker and for the cover. */
#ifndef ENGINE_SUPERVISOR_POLICY_LIFE_H
#define ENGINE_SUPERVISOR_POLICY_LIFE_H

#include "clock.h"
#include "protocol.h"
#include "sizes.h"

enum { CARD_WORKERS = 2, COVER = CARD_WORKERS, RUNNER_COUNT, NOBODY = -1 }; /* their indices */

/* All that the policy does to the world. None of these may call back into it. The first three get
 * the `user` of a stream, and the last the card's. */
typedef struct policy_actions {
    /* Starts a runner unless there is one, and its worker likewise, and sends it `setup`, for the
     * stream's workload. */
    pyra_status (*start)(void *user, int index, bool in_process, const runner_request *setup,
                         pyra_error *error);
    void (*send)(void *user, int index, const runner_request *request);
    void (*dismiss)(void *user, int index); /* the runner alone; policy_runner_exited follows */
    void (*stop)(void *user, int index);    /* a whole worker; policy_worker_exited follows */
    void *user;
} policy_actions;

typedef enum life_state {
    LIFE_ABSENT,
    LIFE_STARTING,
    LIFE_READY,
    LIFE_STOPPING /* it may still write to the outputs of its attempts */
} life_state;

typedef struct start_record {
    int failures; /* in a row */
    int64_t due_ns;
} start_record;

typedef struct policy_runner {
    int index;
    policy_actions actions;
    life_state state;
    bool has_served;  /* it has been ready */
    bool is_expected; /* its engine has opened ahead of it, and nothing has gone wrong */
    bool has_faulted; /* in its last setup, which may have spoilt its worker */
    bool has_worked;  /* since then */
    bool is_shed;
    int64_t since_ns;   /* when it began on its oldest attempt, on starting or on stopping */
    int64_t cleared_ns; /* when the last of its rivals got out of its way */
    int64_t heard_ns;   /* its last sign of life while it starts */
    int64_t hung_ns;    /* once it is given up for that long a silence, but may still say why */
    bool is_checking;
    int64_t check_ns; /* when the last known-answer frame was asked for */
    start_record starts;
} policy_runner;

static inline bool is_alive(life_state state)
{
    return state == LIFE_STARTING || state == LIFE_READY;
}

void life_note_start(policy_runner *self, int64_t now_ns);
void life_note_ready(policy_runner *self, int64_t now_ns);
void life_send(const policy_runner *self, const runner_request *request);
void life_note_stop(policy_runner *self, int64_t now_ns);
void life_dismiss(policy_runner *self, int64_t now_ns);

/* How long to wait after so many failures in a row. */
int64_t back_off_ns(int failures);
void back_off(start_record *starts, int64_t now_ns);

static inline void count_up(int *counter)
{
    *counter = SMALLER(*counter + 1, 1000);
}

#endif
