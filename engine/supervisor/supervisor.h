/* All that the pipeline sees of where frames are computed: jobs go in and results come out in the
 * same order, whatever happens to the hardware. Only `close` blocks, and the caller lets one
 * thread in at a time. */
#ifndef ENGINE_SUPERVISOR_SUPERVISOR_H
#define ENGINE_SUPERVISOR_SUPERVISOR_H

#include "events.h"
#include "job.h"
#include "workload.h"

typedef struct supervisor supervisor;

/* For an engine that is to run on CUDA, and on the CPU until that can be used. */
typedef struct cuda_wait {
    const char *cause;
    bool in_worker; /* the CPU, and not in the host */
} cuda_wait;

/* `config` has no defaults left for back end, isolation, deadline and faults, and no standby
 * without isolation. `wait` may be NULL.
 */
pyra_status supervisor_open(supervisor **opened, const pyra_config *config, const cuda_wait *wait,
                            const event_sink *events, pyra_error *error);

/* Afterwards nothing in this process uses the workload. NULL is fine. */
void supervisor_close(supervisor *self);

/* Begins the move to a workload, while there is no job. It and the one before stay alive until the
 * status is known. After an error the runners are at the one before, with its effect state.
 * `keeps_state` is as in pyra_config, and false for the first workload. */
pyra_status supervisor_set_up(supervisor *self, const workload *work, frame_slots *slots,
                              bool keeps_state, int64_t now_ns, pyra_error *error);
pyra_status supervisor_setup_status(const supervisor *self, pyra_error *error); /* or PYRA_AGAIN */

/* `job` comes without a result, and stays in place until it is collected. At most work->depth do so
 * at one time, and one that is only queued comes first. */
void supervisor_submit(supervisor *self, frame_job *job, int64_t now_ns);
frame_job *supervisor_collect(supervisor *self); /* the next that has its result, or NULL */

/* Says that a job will come within half a millisecond. */
void supervisor_rouse(const supervisor *self);

/* Says that so much of the input of the next job is in its slot, and may go to the card. */
void supervisor_preload(const supervisor *self, uint64_t frame_number, int input,
                        size_t filled_bytes);

/* Whether the worker is a thread of this process that has no job, and whose last was only queued.
 * Until the next submit, the caller may then queue further such jobs on its back end. */
bool supervisor_is_idle(const supervisor *self);

/* Call when the descriptor is readable or the time has come. */
void supervisor_service(supervisor *self, int64_t now_ns);
int supervisor_descriptor(const supervisor *self);
int64_t supervisor_wake_ns(const supervisor *self);

pyra_health supervisor_health(const supervisor *self);

/* Whether workers use CUDA: not yet, for an engine that waits for it. */
bool supervisor_has_cuda(const supervisor *self);

/* Whether an incident may be about to be told. Never for more than 1.5 s after a result. */
bool supervisor_has_open_case(const supervisor *self);

/* Fills in the back end, health, workers and counts of faults. */
void supervisor_report(const supervisor *self, pyra_stats *stats);

#endif
