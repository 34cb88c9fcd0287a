/* Who gets which job, and when another gets it too. */
#ifndef ENGINE_SUPERVISOR_POLICY_DISPATCH_H
#define ENGINE_SUPERVISOR_POLICY_DISPATCH_H

#include "stream.h"

/* True where a stream is left with a result to collect, as of a job that has failed. */
bool dispatch_jobs(policy_card *card, int64_t now_ns);

/* The next time after `now_ns` at which that may have something to do for this stream without
 * news. */
int64_t dispatch_wake_ns(const policy_stream *self, int64_t now_ns);

#endif
