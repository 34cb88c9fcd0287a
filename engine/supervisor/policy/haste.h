/* Which rung of the ladder a job gets, where cheaper frames are preferred to late ones. */
#ifndef ENGINE_SUPERVISOR_POLICY_HASTE_H
#define ENGINE_SUPERVISOR_POLICY_HASTE_H

#include "stream.h"

/* For the cover, at the oldest job. */
int haste_rung(const policy_stream *self, int64_t now_ns);

/* The cover's usual time at the first rung that keeps up with the rate. */
int64_t haste_cover_ns(const policy_stream *self);

/* Whether the workers would be too slow for the oldest job, and the cover would not. */
bool haste_passes_workers(const policy_stream *self, int64_t now_ns);

#endif
