/* A world with one engine, and the troubles that several of its tests share. */
#ifndef TESTS_SUPERVISOR_POLICY_SOLO_H
#define TESTS_SUPERVISOR_POLICY_SOLO_H

#include "world.h"

extern world scene;
extern fake_engine *const solo;
extern fate planned;
extern int64_t from_ns, until_ns;

void open_scene(bool is_paced, fate (*decide)(world *, int, const runner_request *));

fate strikes_frame_10_once(world *self, int index, const runner_request *message);
fate has_no_card(world *self, int index, const runner_request *message);     /* before until_ns */
fate stalls_the_card(world *self, int index, const runner_request *message); /* from, until */

#endif
