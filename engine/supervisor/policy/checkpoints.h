/* When a card's streams take their checkpoints: one at a time, each while it has no job. */
#ifndef ENGINE_SUPERVISOR_POLICY_CHECKPOINTS_H
#define ENGINE_SUPERVISOR_POLICY_CHECKPOINTS_H

#include "stream.h"

/* It asks for no alarm, since it acts only on the call that follows a result. */
void checkpoints_begin(policy_card *card, int64_t now_ns);
void checkpoints_end(policy_stream *stream, const runner_answer *saved, int64_t now_ns);

#endif
