/* How well a stream is served by its card. */
#ifndef ENGINE_SUPERVISOR_POLICY_HEALTH_H
#define ENGINE_SUPERVISOR_POLICY_HEALTH_H

#include "stream.h"

/* Sends an event where it has changed. Due after any news, and at the stream's degrades_ns. */
void health_update(policy_stream *self, int64_t now_ns);

/* Why health is as it is; empty while all is well. */
void health_explain(const policy_stream *self, char *reason, size_t reason_bytes);

#endif
