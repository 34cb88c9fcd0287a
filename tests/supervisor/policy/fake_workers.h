/* The world's workers and runners: what they do with a request, and what the policy hears of it. */
#ifndef TESTS_SUPERVISOR_POLICY_FAKE_WORKERS_H
#define TESTS_SUPERVISOR_POLICY_FAKE_WORKERS_H

#include "scene.h"

policy_actions fake_actions(world *self);

/* When the next of them acts, and the call that lets it. */
int64_t fake_next_ns(world *self);
void fake_act(world *self);

/* What a frame becomes, which is also the effect state after it. */
uint64_t fake_compute(uint64_t state, uint64_t input);
int64_t fake_cover_ns(const fake_engine *engine, int rung);

#endif
