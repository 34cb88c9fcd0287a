/* What the engines with the same workers have in common: those, one lock and one loop. An engine
 * that shares none has a hub to itself. */
#ifndef ENGINE_PIPELINE_HUB_H
#define ENGINE_PIPELINE_HUB_H

#include "crew.h"
#include "loop.h"

typedef struct hub {
    pthread_mutex_t lock; /* recursive, for pyra_get_stats in an event callback */
    crew *crew;
    pyra_engine *engines; /* not read here */
    event_loop loop;
    int64_t wake_ns;  /* the earliest that an engine has asked for since the alarm rang */
    int64_t alarm_ns; /* as it is set */
    bool is_closing;
} hub;

/* As crew_open. `turn` gets the hub, and must end the loop once that is closing. */
pyra_status hub_open(hub **opened, const pyra_config *config, bool is_shared, const cuda_wait *wait,
                     loop_turn turn, pyra_error *error);

/* Without the lock. After either, nothing in this process uses the workloads of its engines. The
 * first leaves only the lock, which a frame on its way from the caller's stream may still take. */
void hub_stop(hub *self);
void hub_close(hub *self);

/* With the lock, after a change to wake_ns or to the crew. */
void hub_set_alarm(hub *self);

#endif
