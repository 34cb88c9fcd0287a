/* The watchdog of one runner in a worker: its checks, and when its silence is a hang. */
#ifndef ENGINE_SUPERVISOR_POLICY_WATCH_H
#define ENGINE_SUPERVISOR_POLICY_WATCH_H

#include "stream.h"

/* Sends a check that is due. True where the runner has hung, and its worker must be given up now.
 */
bool watch_runner(policy_stream *self, int index, int64_t now_ns);

/* The next time after `now_ns` at which that has something to do. */
int64_t watch_wake_ns(const policy_stream *self, int index, int64_t now_ns);

#endif
