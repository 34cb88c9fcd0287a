/* When a stream gets its turn in a worker, or among the covers. Enough streams run at one time to
 * keep the hardware busy, and the others wait here, where the earliest deadline can go first. */
#ifndef ENGINE_SUPERVISOR_POLICY_TURNS_H
#define ENGINE_SUPERVISOR_POLICY_TURNS_H

#include "stream.h"

typedef enum turn {
    TURN_NOW,
    TURN_LATER,
    TURN_NEVER /* what is in its way is overdue, or will take long */
} turn;

/* One pass over a card's streams. */
typedef struct turn_line {
    policy_stream *first;          /* of those that have a job without a result, by next_in_line */
    bool has_waiter[RUNNER_COUNT]; /* no job may then go there ahead of its turn */
} turn_line;

turn_line turns_line_up(const policy_card *card);

/* For the oldest job of each stream, in the order of the line. */
turn turns_ask(turn_line *line, const policy_stream *self, int index, int64_t now_ns);

/* From when the runner's attempts no longer hold a place. NEVER_NS without any. */
int64_t turns_expiry_ns(const policy_stream *self, int index);

#endif
