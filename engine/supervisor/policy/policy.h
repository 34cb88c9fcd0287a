/* The recovery policy: who computes each job, and who is replaced when. It reads no clock and
 * makes no system call, so a simulation can drive it through any schedule of faults.
 *
 * Its state is a card and that card's streams, and this brings news and time to its parts. */
#ifndef ENGINE_SUPERVISOR_POLICY_POLICY_H
#define ENGINE_SUPERVISOR_POLICY_POLICY_H

#include "stream.h"

/* Moves a stream's runners to new work. It must have no job until its setup's phase is back at
 * PHASE_DONE. If the status is then an error, they are at the old work, if there was any. */
void policy_set_up(policy_stream *stream, const stream_work *work, inheritance inherits,
                   int64_t now_ns);

/* Call after the last of a batch of stream_add. It starts no runner. */
void policy_dispatch(policy_card *card, int64_t now_ns);

/* Outside a setup. The stream's runners end as they run out of work, and then it can be removed. */
void policy_leave(policy_stream *stream, int64_t now_ns);
/* For one that is slow to leave: stops each worker that may yet write a lent buffer, if any. */
bool policy_evict(policy_stream *stream, int64_t now_ns);
bool policy_has_left(const policy_stream *stream);

/* News of a runner. Call policy_advance after the last of a batch. */
void policy_answered(policy_stream *stream, int index, const runner_answer *answer, int64_t now_ns);
void policy_hung_up(policy_stream *stream, int index, int64_t now_ns);
void policy_runner_exited(policy_stream *stream, int index, const char *how, int64_t now_ns);

/* And of a worker. `cause` is NULL where it has only hung up. One that is ended from outside was
 * killed or stopped by a signal that neither the supervisor nor a fault has sent. */
void policy_worker_failed(policy_card *card, int index, const char *cause, int64_t now_ns);
void policy_worker_exited(policy_card *card, int index, const char *how, bool was_from_outside,
                          int64_t now_ns);

void policy_advance(policy_card *card, int64_t now_ns);

#endif
