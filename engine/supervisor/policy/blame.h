/* Whose fault it is that workers are lost. Every stream that had work in one is a suspect. One that
 * is a suspect twice in a row runs alone, so the next loss either clears it or leaves no other. It
 * is then banished to the CPU, if other streams have shown meanwhile that the card works. */
#ifndef ENGINE_SUPERVISOR_POLICY_BLAME_H
#define ENGINE_SUPERVISOR_POLICY_BLAME_H

#include "stream.h"

/* Call before a lost worker's runners are stopped. Returns the only suspect, or NULL. */
const policy_stream *blame_note_loss(policy_card *card, int index);

/* At its exit. Nobody is to blame for one that was killed or stopped from outside. */
void blame_pass_verdict(policy_card *card, int index, bool was_from_outside, int64_t now_ns);

/* Whether its attempts may not meet those of another stream in a worker. */
bool blame_isolates(const policy_stream *self);

/* Until when it leaves a new worker to other streams, so that they can show that the card works. */
int64_t blame_hold_ns(const policy_stream *self, int index);

/* When its losses will be forgotten, and the call that does so. */
int64_t blame_pardon_ns(const policy_stream *self);
void blame_pardon(policy_stream *self, int64_t now_ns);

#endif
