/* What a runner holds for one workload: the back end, its known answer and its lanes. */
#ifndef ENGINE_RUNNER_STATION_H
#define ENGINE_RUNNER_STATION_H

#include "known_answer.h"
#include "lanes.h"
#include "saver.h"

/* Starts as zeros, and does not move. */
typedef struct runner_station {
    const workload *work;
    workload *adopted; /* the same, where it is a worker's own copy */
    bool is_tenant;    /* other stations use the same card */
    backend *hardware;
    known_answer *check; /* NULL for the cover */
    lane_set lanes;
    state_saver saver;
    backend *rungs[MAX_RUNGS]; /* of the cover, after the first */
    int last_rung;
    int64_t frame_ns[MAX_RUNGS]; /* of a warm frame; 0 where none was run */
} runner_station;

/* `work` and `is_tenant` have been set. Jobs are answered on `socket`. Close it whatever the
 * result. */
pyra_status station_open(runner_station *self, bool on_cuda, bool is_cover, int socket,
                         pyra_error *error);

/* `job` is as for the full chain. */
pyra_status station_start(runner_station *self, const backend_job *job, int rung,
                          pyra_error *error);

/* See the back end's `shed`. */
void station_shed(runner_station *self);

/* Frees the memory of the frames and of their back end. The known answer stays, because a CUDA
 * context ends with its last back end and is slow to make. */
void station_vacate(runner_station *self);
void station_close(runner_station *self);

#endif
