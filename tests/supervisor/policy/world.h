/* A simulated world around the recovery policy: a clock, runners that misbehave on demand, and a
 * producer and consumer who check every frame. Pixels are stood in for by one number. */
#ifndef TESTS_SUPERVISOR_POLICY_WORLD_H
#define TESTS_SUPERVISOR_POLICY_WORLD_H

#include "policy.h"
#include "rig.h"

#define MS NS_PER_MS
#define WORLD_QUEUE 5
#define WORLD_SLOTS (WORLD_QUEUE + 2 * MAX_DEPTH)

typedef enum outcome {
    WORKS,
    DIES,
    FAILS,    /* says so: a CUDA error, or a plan that does not fit */
    CORRUPTS, /* which only verification notices */
    BABBLES,
    HANGS /* without a heartbeat */
} outcome;

typedef struct fate {
    outcome outcome;
    int64_t after_ns;
} fate;

typedef struct buffers {
    frame_slots slots;
    uint64_t inputs[WORLD_SLOTS], outputs[WORLD_SLOTS], device[BERTH_OUTPUTS];
    bool is_mapped; /* in the host */
} buffers;

typedef struct fake_runner {
    bool is_alive, is_stopped, is_thread, on_cuda;
    bool has_served, has_work;
    runner_request requests[MAX_DEPTH + 2];
    int request_count;
    outcome outcome; /* of the first runner_request */
    int64_t next_ns, beat_ns;
    uint64_t state;
    buffers *memory, *offered; /* of its workload, and of its last setup */
} fake_runner;

typedef struct world world;

struct world {
    /* Set before world_open. */
    card_rules rules;
    bool has_state, verifies;
    bool on_device; /* the frames, so the depth is 1 */
    int depth;
    int64_t period_ns, deadline_ns; /* 0: unpaced, and none */
    bool is_restless; /* the policy is also woken just before its time, and must then do nothing */
    fate (*decide)(world *self, int index, const runner_request *message);
    uint64_t seed;
    int spawn_failure_percent;
    int64_t longest_exit_ns;
    int64_t card_ns;      /* until then, CUDA cannot start */
    inheritance inherits; /* at a reconfiguration; a part is modelled as nothing */

    policy policy;
    int64_t now_ns, tick_ns;
    fake_runner runners[RUNNER_COUNT];
    buffers generations[8], *memory;
    int generation;
    uint64_t submitted, delivered, last_pixels;
    frame_job jobs[MAX_DEPTH];
    int held_output;                /* the consumer keeps each result until the next */
    bool is_reporting, is_refusing; /* news to the policy, and a refusal of a setup */
    bool is_fresh;                  /* effect state must restart with the next frame */

    int failed, late, replayed, on_cover, state_restarts;
    int requests, probes, worker_starts, losses, thread_mismatches, incidents;
    int64_t worst_latency_ns;
    pyra_event incident;
    char incident_text[600];
};

/* Two CUDA workers and the default rules, at 60 fps or unpaced. */
void world_init(world *self, bool is_paced, fate (*decide)(world *, int, const runner_request *));

pyra_status world_open(world *self);
pyra_status world_reconfigure(world *self);
void world_run(world *self, int frames);
void world_idle(world *self, int64_t duration_ns);
void world_kill(world *self, int index);

/* Checks that the books balance. */
void world_close(world *self);

/* What a healthy runner does: 1 ms for a frame on a worker, 5 on the cover, 200 to start. */
fate healthy(world *self, int index, const runner_request *message);

#endif
