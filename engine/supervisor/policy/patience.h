/* How long a runner may take. Its rivals are the work of other streams that was in its worker
 * before its own time was up, and the wait for those does not count against it. */
#ifndef ENGINE_SUPERVISOR_POLICY_PATIENCE_H
#define ENGINE_SUPERVISOR_POLICY_PATIENCE_H

#include "stream.h"

/* When its oldest attempt is overdue; NEVER_NS without one. */
int64_t patience_overdue_ns(const policy_stream *self, int index);

/* From when the runner has no excuse for being silent about an attempt or a check. */
int64_t patience_excused_ns(const policy_stream *self, int index);

/* Call before the runner's setup, oldest attempt or stop is noted as ended. */
void patience_note_end(const policy_stream *self, int index, int64_t now_ns);

#endif
