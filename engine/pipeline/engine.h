/* The engine: the flow and the supervisor under its hub's lock. Whichever thread changes something
 * also starts the frames that it has made due, so a frame does not wait for a hand-over. The loop's
 * thread does so for ticks and for answers. */
#ifndef ENGINE_PIPELINE_ENGINE_H
#define ENGINE_PIPELINE_ENGINE_H

#include "assembly.h"
#include "drills.h"
#include "flow.h"
#include "hub.h"
#include "supervisor.h"

/* Tells those who wait or poll that a call would no longer answer PYRA_AGAIN. */
typedef struct gate {
    pthread_cond_t waiters;
    int descriptor;
    bool is_open;
} gate;

struct pyra_engine {
    uint64_t owner; /* the identity of the process that opened it */
    hub *hub;
    pyra_engine *neighbour;   /* in the hub */
    pyra_device *device;      /* which it keeps open; may be NULL */
    pthread_cond_t can_go_on; /* for the one who is exclusive, or closes it */
    gate acquire_gate, receive_gate;
    /* Held by pyra_process and pyra_reconfigure, which have the queue to themselves, and by
     * pyra_calibrate. */
    pthread_mutex_t exclusive_lock;
    bool is_exclusive;

    pyra_config config; /* with no defaults left but the queue's and the plan's */
    bool isolates_cpu;  /* while frames run on the CPU, they do so in a worker process */
    event_sink events;
    assembly *assembly;
    supervisor *supervisor;
    flow flow;
    drill_plan drills;

    int64_t started_ns;    /* the last job */
    int64_t roused_for_ns; /* the last tick that a worker was woken for */
    bool is_closing;
};

static inline void engine_lock(pyra_engine *engine)
{
    pthread_mutex_lock(&engine->hub->lock);
}

static inline void engine_unlock(pyra_engine *engine)
{
    pthread_mutex_unlock(&engine->hub->lock);
}

/* Gives up the lock meanwhile. False once the time has come. */
bool engine_wait(pyra_engine *engine, pthread_cond_t *change, int64_t until_ns);

/* Every public call begins with this. It refuses NULL, and an engine inherited through fork: the
 * child has neither its threads nor its locks, and shares its descriptors, frames and workers. */
pyra_status engine_admit(const pyra_engine *engine, const char *call, pyra_error *error);

/* At first, and while exclusive. */
void engine_use(pyra_engine *engine, assembly *next);

/* Call with the lock after any change: moves frames on, sets the alarm and wakes who waits. */
void engine_advance(pyra_engine *engine, int64_t now_ns);

/* With the lock: what pyra_acquire and pyra_receive would answer without waiting. */
pyra_status engine_acquire_status(const pyra_engine *engine, int64_t now_ns);
pyra_status engine_receive_status(const pyra_engine *engine);

/* A hub's loop_turn. */
bool engines_turn(void *user, bool alarm_rang);

/* Takes both locks and sets is_exclusive, or returns false where frames are queued or lent. */
bool engine_enter_exclusive(pyra_engine *engine);
void engine_leave_exclusive(pyra_engine *engine);

/* While exclusive, with one frame submitted. */
void engine_await_result(pyra_engine *engine);

/* With the lock: what pyra_submit, pyra_receive and pyra_release do once they need not wait. The
 * second lets go of it while it hands back a frame on the GPU. */
void engine_submit(pyra_engine *engine, loan *lent, frame_route route);
pyra_status engine_receive(pyra_engine *engine, loan **lent, pyra_error *error);
void engine_end_loan(pyra_engine *engine, loan *lent);

#endif
