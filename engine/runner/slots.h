/* Who holds each slot of the frame memory. The engine's lock guards it. */
#ifndef ENGINE_RUNNER_SLOTS_H
#define ENGINE_RUNNER_SLOTS_H

#include <pyrapipe/pyrapipe.h>

#include <stdbool.h>

#define NO_SLOT (-1)
#define MAX_DEPTH 16 /* jobs with the supervisor */
#define MAX_SLOTS (PYRA_MAX_QUEUE_FRAMES + 2 * MAX_DEPTH + 1)

typedef struct slot_pool {
    int count;
    uint16_t holds[MAX_SLOTS];
} slot_pool;

typedef struct frame_slots {
    slot_pool inputs, outputs;
    int shared_outputs; /* the outputs after these are the reserve, which no worker maps */
    bool take_turns;    /* the inputs, so that neighbouring frames on the GPU can overlap */
    int next_input;
} frame_slots;

/* The lowest free slot in a range, so that a shallow queue stays in the cache. */
static inline int slot_find(const slot_pool *pool, int begin, int end)
{
    for (int slot = begin; slot < end; slot++)
        if (pool->holds[slot] == 0)
            return slot;
    return NO_SLOT;
}

/* Both pass over NO_SLOT. */
static inline int slot_hold(slot_pool *pool, int slot)
{
    if (slot != NO_SLOT)
        pool->holds[slot]++;
    return slot;
}

static inline void slot_release(slot_pool *pool, int slot)
{
    if (slot != NO_SLOT)
        pool->holds[slot]--;
}

#endif
