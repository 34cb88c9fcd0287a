/* Which runners there are outside a setup: those that are missing start, and those that are not
 * needed end, or let go of their memory on the card. */
#ifndef ENGINE_SUPERVISOR_POLICY_ROSTER_H
#define ENGINE_SUPERVISOR_POLICY_ROSTER_H

#include "stream.h"

void roster_update(policy_card *card, int64_t now_ns);

/* The next time after `now_ns` at which that has something to do for this stream. */
int64_t roster_wake_ns(const policy_stream *self, int64_t now_ns);

#endif
