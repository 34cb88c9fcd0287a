/* Keeps several jobs in flight on a back end, and answers each as it finishes. One thread starts
 * jobs. With more than one lane a second thread finishes them, and wakes while the device works. */
#ifndef ENGINE_RUNNER_LANES_H
#define ENGINE_RUNNER_LANES_H

#include "backend.h"

#include <pthread.h>
#include <stdbool.h>

typedef struct lane_set {
    backend *hardware;
    int socket;
    int count;
    pthread_t finisher;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t frame_numbers[BACKEND_MAX_LANES];
    uint64_t started, finished;
    bool closing, broken;
    atomic_bool has_sent_vault; /* clear it when the back end sheds */
} lane_set;

pyra_status lanes_open(lane_set *lanes, backend *hardware, int count, int socket,
                       pyra_error *error);

/* Waits for a free lane. PYRA_END where an earlier job has failed, and has been answered so. */
pyra_status lanes_start(lane_set *lanes, const backend_job *job, pyra_error *error);

/* The same for one lane, on another back end. */
pyra_status lanes_run_on(lane_set *lanes, backend *other, const backend_job *job,
                         bool has_lost_state, pyra_error *error);

/* Finishes the jobs in flight. */
void lanes_close(lane_set *lanes);

/* One job from start to finish, on a back end that has no other. */
pyra_status backend_run(backend *hardware, const backend_job *job, pyra_error *error);

#endif
