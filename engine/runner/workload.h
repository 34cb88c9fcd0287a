/* What runners work on. It is constant from its creation until every runner has let go of it. */
#ifndef ENGINE_RUNNER_WORKLOAD_H
#define ENGINE_RUNNER_WORKLOAD_H

#include "device_table.h"
#include "frame_memory.h"
#include "ladder.h"
#include "slots.h"

typedef struct workload {
    pyra_config config; /* no pointers, and no defaults left for back end, isolation and queue */
    effect_chain chain; /* with the values that it began with */
    frame_plan plan;
    plan_ladder ladder; /* empty in a worker */
    frame_memory memory;
    device_table devices; /* empty unless frames come in device memory */
    int depth;            /* jobs with the supervisor at one time */
    bool has_device_queue;
    bool is_huge;       /* a frame takes so long that one is enough to warm up */
    bool touches_early; /* its buffers; else each costs page faults when it is first used */
} workload;

/* What a caller can add to a running engine's workload. */
typedef struct workload_extras {
    bool has_device_queue; /* frames in device memory are streamed */
    const pyra_buffer *lent;
    int lent_count;
} workload_extras;

/* False where the CPU of this process does everything. */
static inline bool config_has_workers(const pyra_config *config)
{
    return config->backend == PYRA_BACKEND_CUDA || config->isolation == PYRA_ISOLATION_PROCESS;
}

/* Plans, sizes the queue and maps the frames. The chain's catalogue must outlive the workload.
 * After an error there is nothing to free. */
pyra_status workload_create(workload *work, const pyra_config *config, const effect_chain *chain,
                            const workload_extras *extras, pyra_error *error);
void workload_free(workload *work);

/* With none of them held. */
frame_slots workload_slots(const workload *work);

#endif
