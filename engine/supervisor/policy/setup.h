/* Taking up a workload, at open and at each reconfiguration. Running workers keep their process,
 * and with it their context.
 *
 * The one runner whose effect state is the stream's, the bearer, goes last, and keeps its back end
 * until the new one works. So whoever refuses the workload, the state is still there.
 *
 * On a shared card, an open waits for one runner only, and leaves the others to the roster. */
#ifndef ENGINE_SUPERVISOR_POLICY_SETUP_H
#define ENGINE_SUPERVISOR_POLICY_SETUP_H

#include "stream.h"

/* For a stream that the card has refused before: it opens without CUDA, and goes on trying. */
void setup_note_wait(policy_stream *self, const char *cause, int64_t now_ns);

void setup_begin(policy_stream *self, const stream_work *work, inheritance inherits,
                 int64_t now_ns);
void setup_advance(policy_stream *self, int64_t now_ns);

/* For every start, in a setup or not. A failure either fails the setup or, where this is true, is
 * retried later. So is its worker then, unless that lives on. */
void setup_start_runner(policy_stream *self, int index, int64_t now_ns);
bool setup_note_start_failure(policy_stream *self, int index, pyra_status status, const char *cause,
                              int64_t now_ns);
void setup_note_worker_failure(policy_card *card, int index, const char *cause, int64_t now_ns);

/* Whether the runner is kept. If not, its refusal is a failure to start like any other. */
bool setup_note_refusal(policy_stream *self, int index, pyra_status status, const char *cause,
                        int64_t now_ns);

#endif
