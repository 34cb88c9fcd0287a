#include "workload.h"

#include "cells.h"
#include "failure.h"
#include "resources.h"
#include "sizes.h"

#include <sys/resource.h>

#define DEFAULT_QUEUE_FRAMES 8
#define COMFORTABLE_BYTES ((size_t)1 << 30)
#define SMALL_BYTES ((size_t)16 << 20)
#define CPU_DEPTH 2  /* one frame runs and the next is at hand */
#define CARD_DEPTH 4 /* and one uploads and one downloads */

static int wanted_depth(const workload *work)
{
    /* The card takes long to turn from the caller's context to a worker's, so each turn should have
     * many frames. */
    if (work->has_device_queue && work->config.isolation == PYRA_ISOLATION_PROCESS)
        return MAX_DEPTH;
    return config_has_workers(&work->config) ? CARD_DEPTH : CPU_DEPTH;
}

/* Returns the bytes that a queue of this length takes. */
static size_t size_queue(workload *work, int queue_frames, int lent_outputs)
{
    const pyra_config *config = &work->config;
    const bool has_workers = config_has_workers(config);
    work->config.queue_frames = queue_frames;
    work->depth = SMALLER(queue_frames, wanted_depth(work));
    /* Two workers may each sit on `depth` outputs that will lose, and the CPU must still find one.
     * A policy that drops needs an input to fill while the queue is full. */
    const int spare = has_workers ? work->depth : 0;
    const int outputs = queue_frames + spare + (config->underrun == PYRA_UNDERRUN_REPEAT);
    const frame_counts counts = {.inputs = queue_frames + (config->overrun != PYRA_OVERRUN_BLOCK),
                                 .shared_outputs = LARGER(outputs, lent_outputs),
                                 .reserve_outputs = spare,
                                 .lent_outputs = lent_outputs,
                                 .has_board = work->ladder.count > 1,
                                 .constant_bytes = (int)work->ladder.constant_bytes};
    work->memory = frame_memory_measure(&work->plan, counts);
    return work->memory.shared_bytes + work->memory.reserve_bytes + 2 * work->memory.table_bytes;
}

static int default_queue_frames(workload *work, size_t free_bytes)
{
    int frames = DEFAULT_QUEUE_FRAMES;
    while (frames > 2 && size_queue(work, frames, 0) > SMALLER(COMFORTABLE_BYTES, free_bytes / 4))
        frames--;
    return size_queue(work, frames, 0) > SMALLER(4 * COMFORTABLE_BYTES, free_bytes / 2) ? 1
                                                                                        : frames;
}

/* Frames can do without them, so they take only what is to spare. Two are the cover's in any case.
 */
static void add_host_cells(workload *work, size_t spare_bytes)
{
    const pyra_config *config = &work->config;
    if (!work->plan.has_state || config->isolation != PYRA_ISOLATION_PROCESS)
        return;
    struct rlimit limit;
    const size_t taken_bytes =
        2 * FRAME_MEMORY_PREFACE_BYTES + work->memory.shared_bytes + 2 * work->memory.table_bytes;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0)
        spare_bytes = SMALLER(spare_bytes, limit.rlim_cur - SMALLER(limit.rlim_cur, taken_bytes));
    const size_t fitting = spare_bytes / cell_bytes(&work->plan);
    /* Without a deadline the cover waits for a new worker, which inherits the state itself. */
    const bool takes_checkpoints = config->backend == PYRA_BACKEND_CUDA && config->deadline_ns &&
                                   !config->no_checkpoints &&
                                   fitting >= (size_t)2 * CHECKPOINT_CELLS;
    frame_counts counts = work->memory.counts;
    counts.host_cells = takes_checkpoints ? CHECKPOINT_CELLS : fitting >= 2 ? 2 : 0;
    work->memory = frame_memory_measure(&work->plan, counts);
}

static pyra_status make_memory(workload *work, const workload_extras *extras, pyra_error *error)
{
    const pyra_config *config = &work->config;
    lent_memory lent = {0};
    RETURN_IF_FAILED(lent_memory_open(&lent, extras->lent, extras->lent_count, &work->plan,
                                      config_has_workers(config),
                                      config->backend == PYRA_BACKEND_CUDA, error));

    const size_t free_bytes = free_host_bytes();
    const int frames =
        config->queue_frames ? config->queue_frames : default_queue_frames(work, free_bytes);
    const size_t bytes = size_queue(work, frames, lent.extents.outputs);
    if (bytes > free_bytes) {
        lent_memory_free(&lent);
        return FAIL(error, PYRA_ERROR_MEMORY,
                    "a queue of %d at %dx%d needs %zu bytes of host memory and %zu are free",
                    frames, config->width, config->height, bytes, free_bytes);
    }
    add_host_cells(work, free_bytes - bytes);
    work->is_huge = bytes > 2 * COMFORTABLE_BYTES;
    /* An unpaced run may be a single photograph, which should not pay for a whole queue. */
    work->touches_early = config->rate_num > 0 ? !work->is_huge : bytes <= SMALL_BYTES;
    return frame_memory_create(&work->memory, &lent, config_has_workers(config), error);
}

pyra_status workload_create(workload *work, const pyra_config *config, const effect_chain *chain,
                            const workload_extras *extras, pyra_error *error)
{
    RETURN_IF_FAILED(plan_make(&work->plan, config, chain, error));
    work->config = *config;
    work->config.effects = NULL;
    work->config.plugins = NULL;
    work->config.on_event = NULL;
    work->config.user = NULL;
    work->chain = *chain;
    work->has_device_queue = extras->has_device_queue;
    RETURN_IF_FAILED(ladder_make(&work->ladder, &work->plan, config, chain, error));
    const pyra_status status = make_memory(work, extras, error);
    if (status != PYRA_OK)
        ladder_free(&work->ladder);
    return status;
}

void workload_free(workload *work)
{
    frame_memory_free(&work->memory);
    ladder_free(&work->ladder);
}

frame_slots workload_slots(const workload *work)
{
    const frame_counts *counts = &work->memory.counts;
    return (frame_slots){.inputs.count = counts->inputs,
                         .outputs.count = counts->shared_outputs + counts->reserve_outputs,
                         .shared_outputs = counts->shared_outputs,
                         .take_turns = work->has_device_queue};
}
