/* All that an engine sees of where its frames are computed: jobs go in and results come out in the
 * same order, whatever happens to the hardware. No call blocks. */
#ifndef ENGINE_SUPERVISOR_SUPERVISOR_H
#define ENGINE_SUPERVISOR_SUPERVISOR_H

#include "crew.h"

/* `wait` may be NULL. The crew frees it: when that closes, or after supervisor_close. */
pyra_status supervisor_open(supervisor **opened, crew *team, const cuda_wait *wait,
                            const event_sink *events, int64_t now_ns, pyra_error *error);

/* For a crew that goes on. After the first, there are no more events and its jobs are forgotten.
 * The workload is then in use in this process until the second is false, and in a worker until the
 * third is true. The last need not wait for that. */
void supervisor_leave(supervisor *self, int64_t now_ns);
bool supervisor_has_cover(const supervisor *self);
bool supervisor_has_left(const supervisor *self);
void supervisor_close(supervisor *self);

bool supervisor_evict(supervisor *self, int64_t now_ns); /* see policy_evict */

/* Begins the move to a workload, while there is no job. It and the one before stay alive until the
 * status is known. After an error the runners are at the one before, with its effect state.
 * `keeps_state` is as in pyra_config, and false for the first workload. */
pyra_status supervisor_set_up(supervisor *self, const workload *work, frame_slots *slots,
                              bool keeps_state, int64_t now_ns, pyra_error *error);
pyra_status supervisor_setup_status(const supervisor *self, pyra_error *error); /* or PYRA_AGAIN */

/* `job` comes without a result, and stays in place until it is collected. At most work->depth do so
 * at one time, and one that is only queued comes first. crew_dispatch starts it. */
void supervisor_submit(supervisor *self, frame_job *job, int64_t now_ns);
frame_job *supervisor_collect(supervisor *self); /* the next that has its result, or NULL */

/* Says that a job will come within half a millisecond. */
void supervisor_rouse(supervisor *self);

/* Says that so much of the input of the next job is in its slot, and may go to the card. */
void supervisor_preload(supervisor *self, uint64_t frame_number, int input, size_t filled_bytes);

/* Whether the worker is a thread of this process that has no job, and whose last was only queued.
 * Until the next submit, the caller may then queue further such jobs on its back end. */
bool supervisor_is_idle(const supervisor *self);

pyra_health supervisor_health(const supervisor *self);

/* Whether workers use CUDA: not yet, for an engine that waits for it. */
bool supervisor_has_cuda(const supervisor *self);

/* Why not yet, or NULL where they do or never will. */
const char *supervisor_cuda_failure(const supervisor *self);

/* Whether an incident may be about to be told. Never for more than 1.5 s after a result. */
bool supervisor_has_open_case(const supervisor *self);

/* Fills in the back end, health, workers and counts of faults. */
void supervisor_report(const supervisor *self, pyra_stats *stats);

#endif
