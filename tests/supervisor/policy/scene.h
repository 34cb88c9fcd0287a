/* All that the simulated world holds. Pixels are stood in for by one number. */
#ifndef TESTS_SUPERVISOR_POLICY_SCENE_H
#define TESTS_SUPERVISOR_POLICY_SCENE_H

#include "policy.h"
#include "rig.h"

#define MS NS_PER_MS
#define WORLD_ENGINES 16
#define WORLD_VAULTS 512 /* by their number, which wraps */
#define WORLD_QUEUE (MAX_DEPTH + 1)
#define WORLD_SLOTS (WORLD_QUEUE + 2 * MAX_DEPTH)

typedef enum outcome {
    WORKS,
    DIES,
    FAILS,    /* says so: a plan that does not fit, or a CUDA error, which halts its whole worker */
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
    uint64_t inputs[WORLD_SLOTS], outputs[WORLD_SLOTS], device[WORLD_QUEUE][BERTH_OUTPUTS];
    uint64_t host_cells[CHECKPOINT_CELLS];
    bool is_mapped; /* in the host */
} buffers;

typedef struct fake_runner {
    bool is_alive, is_stopped;
    bool has_served, has_work, is_shed;
    int request_count;
    outcome outcome; /* of the first runner_request */
    int64_t next_ns, beat_ns;
    uint32_t vault;
    bool has_sent_vault;
    uint64_t own_cells[MAX_CELLS], cell_frames[MAX_CELLS];
    int cell, last_asked_cell; /* that has its state; that will have, after its requests */
    int64_t save_ns;           /* when the checkpoint under way will be answered, or 0 */
    runner_request save;
    buffers *save_memory;
    buffers *memory, *offered; /* of its workload, and of its last setup */
    runner_request requests[MAX_DEPTH + 2];
} fake_runner;

typedef struct fake_worker {
    bool is_alive, is_thread, on_cuda;
    bool is_halted, was_killed;
    int64_t exit_ns; /* once it is stopped */
    int64_t free_ns; /* when the jobs that it has begun will be done */
} fake_worker;

typedef struct world world;

typedef struct fake_engine {
    /* Set before it opens. */
    bool has_state, verifies;
    int device_percent; /* of its frames, which are in device memory */
    int depth;
    int64_t period_ns, deadline_ns; /* 0: unpaced, and none */
    inheritance inherits;           /* at a reconfiguration; a part is modelled as nothing */
    int64_t frame_ns;               /* on a healthy worker, where that is more than 1 ms */
    uint64_t drilled_frame;
    int vault_cells, host_cells; /* 0 for none */
    int rungs;
    int64_t cover_ns; /* for the whole chain, where that is not 5 ms; each rung takes a quarter */

    world *world;
    bool is_listed, is_open; /* with the card, and from its open to its close */
    int64_t tick_ns;
    buffers *memory;
    int generation;
    uint64_t submitted, delivered, quota, last_pixels;
    uint64_t last_state;
    uint32_t vaults_made;
    int held_output; /* the consumer keeps each result until the next */
    bool is_fresh;   /* effect state must restart with the next frame */
    bool was_on_cpu; /* the last whole frame */

    int failed, failed_on_host, late, replayed, on_cover, state_restarts, stale, reduced;
    int last_rung;
    int losses, thread_mismatches, incidents;
    int64_t worst_latency_ns;
    pyra_event incident;
    char incident_text[600], health_text[600];

    fake_runner runners[RUNNER_COUNT];
    policy_stream stream;
    frame_job jobs[MAX_DEPTH];
    buffers generations[16];
    uint64_t vaults[WORLD_VAULTS][MAX_CELLS];
    uint64_t states[OLDEST_STATE_FRAMES]; /* after each frame that was delivered */
} fake_engine;

struct world {
    /* Set before world_open. */
    card_rules rules;
    bool is_restless; /* the policy is also woken just before its time, and must then do nothing */
    bool is_serial;   /* a worker does one job at a time, whichever runner has it */
    fate (*decide)(world *self, int index, const runner_request *message);
    uint64_t seed;
    int spawn_failure_percent;
    int64_t longest_exit_ns;
    int64_t card_ns; /* until then, CUDA cannot start */

    policy_card card;
    int64_t now_ns;
    fake_worker workers[CARD_WORKERS];
    const fake_engine *asker;   /* for `decide` */
    const fake_engine *refuser; /* of a setup, while the policy hears of it */
    bool is_reporting;          /* news to the policy */
    int requests, probes, worker_starts, worker_stops;
    int most_busy[RUNNER_COUNT]; /* runners with jobs, at one time */
    int engine_count;
    fake_engine engines[WORLD_ENGINES];
};

#define FOR_EACH_ENGINE(engine, world)                                                             \
    for (fake_engine * (engine) = (world)->engines;                                                \
         (engine) < (world)->engines + (world)->engine_count; (engine)++)

#endif
