/* Files that have dropped out of `versions`, but whose change times a search may still cover: more
 * than it holds came in one tick, or one was touched during a backlog, or is ahead of the clock.
 * Mostly there are none. */
#ifndef ENGINE_IO_WATCH_STRAGGLERS_H
#define ENGINE_IO_WATCH_STRAGGLERS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct stragglers {
    struct straggler *files; /* for free() */
    size_t count, room;
    bool is_sorted;
    int64_t from_ns;
} stragglers;

/* Lets go of those that changed earlier, and takes no more of them. */
void stragglers_keep_from(stragglers *self, int64_t from_ns);

void stragglers_offer(stragglers *self, uint64_t key, int64_t changed_ns);
bool stragglers_have(stragglers *self, uint64_t key);

#endif
