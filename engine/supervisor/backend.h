/* All that the pipeline sees of where frames are computed: jobs go in and results come out in the
 * same order, whatever happens to the hardware. Only `close` blocks, and the caller lets one
 * thread in at a time. */
#ifndef ENGINE_SUPERVISOR_BACKEND_H
#define ENGINE_SUPERVISOR_BACKEND_H

#include "events.h"
#include "job.h"
#include "workload.h"

typedef struct backend backend;

/* `config` has no defaults left for back end, isolation, deadline and faults. */
pyra_status backend_open(backend **opened, const pyra_config *config, const event_sink *events,
                         pyra_error *error);

/* Afterwards nothing in this process uses the workload. NULL is fine. */
void backend_close(backend *self);

/* Begins the move to a workload, while there is no job. The one before stays alive until the
 * status is PYRA_OK; after an error, the failed one does until `is_way_back` has led there. */
pyra_status backend_set_up(backend *self, const workload *work, frame_slots *slots,
                           bool is_way_back, int64_t now_ns, pyra_error *error);
pyra_status backend_setup_status(const backend *self, pyra_error *error); /* or PYRA_AGAIN */

/* At most work->depth jobs are submitted and not collected; one with a route is alone. */
void backend_submit(backend *self, const backend_job *job, int64_t now_ns);
bool backend_collect(backend *self, backend_result *result);

/* Says that a job will come within half a millisecond. */
void backend_rouse(const backend *self);

/* Call when the descriptor is readable or the time has come, and always from the same thread:
 * workers live no longer than the thread that started them. */
void backend_service(backend *self, int64_t now_ns);
int backend_descriptor(const backend *self);
int64_t backend_wake_ns(const backend *self);

pyra_health backend_health(const backend *self);

/* Whether an incident may be about to be told. Never for more than 1.5 s after a result. */
bool backend_has_open_case(const backend *self);

/* Fills in the back end, health, workers and counts of faults. */
void backend_report(const backend *self, pyra_stats *stats);

#endif
