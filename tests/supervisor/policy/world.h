/* A simulated world around the recovery policy: a clock, workers that misbehave on demand, and
 * engines whose producer and consumer check every frame. */
#ifndef TESTS_SUPERVISOR_POLICY_WORLD_H
#define TESTS_SUPERVISOR_POLICY_WORLD_H

#include "scene.h"

/* Two CUDA workers, the default rules, and one engine. */
void world_init(world *self, bool is_paced, fate (*decide)(world *, int, const runner_request *));

/* One more, at 60 fps or unpaced, which makes the card a shared one. */
fake_engine *world_add(world *self, bool is_paced);

/* Opens the card and then each engine, up to the first error. */
pyra_status world_open(world *self);

/* Other engines go on with their frames during these. The last two wait for the engine's own. */
pyra_status engine_join(fake_engine *self);
pyra_status engine_reconfigure(fake_engine *self);
void engine_drain(fake_engine *self);

/* With its frames under way. It can join again once it is no longer listed. */
void engine_leave(fake_engine *self);

/* Each open engine has so many frames more to submit. The second waits for them all. */
void world_feed(world *self, int frames);
void world_run(world *self, int frames);

void world_idle(world *self, int64_t duration_ns);
void world_kill(world *self, int index); /* from outside */

/* Checks that the books balance. */
void world_close(world *self);

/* What a healthy runner does: 1 ms for a frame on a worker, 5 on the cover, 200 to start. */
fate healthy(world *self, int index, const runner_request *message);

#endif
