/* What is given up when a runner fails: the runner alone, or its worker with all that is in it. */
#ifndef ENGINE_SUPERVISOR_POLICY_LOSS_H
#define ENGINE_SUPERVISOR_POLICY_LOSS_H

#include "stream.h"

/* It has said why it cannot go on, or cannot start. */
void loss_of_runner(policy_stream *self, int index, pyra_status status, const char *cause,
                    int64_t now_ns);

/* It has hung up, or talks nonsense. A NULL cause is one that its exit will tell. */
void loss_of_contact(policy_stream *self, int index, const char *cause, int64_t now_ns);
void loss_by_hang(policy_stream *self, int index, int64_t now_ns);

/* The same for a worker itself. */
void loss_of_worker(policy_card *card, int index, const char *cause, int64_t now_ns);

#endif
