/* What a running engine can be told and asked: parameters, drills, statistics and readings. */
#include "engine.h"
#include "failure.h"
#include "loader.h"
#include "sizes.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MOST_STRUCT_BYTES 65536 /* so that garbage is not taken for a size */

/* Keeps a changed chain only where its effects accept the new values. Ends the lock. */
static pyra_status commit_chain(pyra_engine *engine, const effect_chain *changed,
                                pyra_status status, pyra_error *error)
{
    assembly *current = engine->assembly;
    if (status == PYRA_OK)
        status = ladder_constants(&current->work.ladder, &current->work.plan, changed,
                                  current->constants, error);
    if (status == PYRA_OK)
        current->chain = *changed;
    engine_unlock(engine);
    return status;
}

pyra_status pyra_set(pyra_engine *engine, int step, const char *settings, pyra_error *error)
{
    RETURN_IF_FAILED(engine_admit(engine, __func__, error));
    engine_lock(engine);
    effect_chain chain = engine->assembly->chain;
    return commit_chain(engine, &chain, chain_set(&chain, step, settings, error), error);
}

pyra_status pyra_set_values(pyra_engine *engine, int step, const char *parameter,
                            const double *values, int count, pyra_error *error)
{
    RETURN_IF_FAILED(engine_admit(engine, __func__, error));
    engine_lock(engine);
    effect_chain chain = engine->assembly->chain;
    return commit_chain(engine, &chain,
                        chain_set_values(&chain, step, parameter, values, count, error), error);
}

pyra_status pyra_inject(pyra_engine *engine, pyra_drill drill, uint64_t frame_number,
                        uint64_t every, pyra_error *error)
{
    RETURN_IF_FAILED(engine_admit(engine, __func__, error));
    engine_lock(engine);
    const uint64_t next = flow_next_number(&engine->flow);
    const bool on_cuda = supervisor_has_cuda(engine->supervisor);
    const bool in_worker =
        on_cuda ? engine->config.isolation == PYRA_ISOLATION_PROCESS : engine->isolates_cpu;
    const planned_drill planned = {drill, frame_number ? frame_number : next, every};
    const pyra_status status =
        planned.frame_number < next && every == 0
            ? FAIL(error, PYRA_ERROR_STATE, "frame %" PRIu64 " has been submitted", frame_number)
            : drills_add(&engine->drills, planned, on_cuda, in_worker, error);
    engine_unlock(engine);
    return status;
}

/* Of a caller's struct that starts with it; 0 for NULL, or where it is not set. */
static size_t stated_size(const void *given)
{
    size_t size = 0;
    if (given)
        memcpy(&size, given, sizeof size);
    return size > sizeof size && size <= MOST_STRUCT_BYTES ? size : 0;
}

/* The caller's struct may be of an older version or a newer one. */
static void fill_stated(void *given, const void *full, size_t full_size)
{
    const size_t size = stated_size(given);
    memset(given, 0, size);
    memcpy(given, full, SMALLER(size, full_size));
    memcpy(given, &size, sizeof size);
}

pyra_status pyra_get_stats(pyra_engine *engine, pyra_stats *stats, pyra_error *error)
{
    RETURN_IF_FAILED(engine_admit(engine, __func__, error));
    if (!stated_size(stats))
        return FAIL(error, PYRA_ERROR_ARGUMENT,
                    "pyra_get_stats: `stats` is NULL, or stats->size is not set");
    pyra_stats full;
    engine_lock(engine);
    statistics_report(&engine->flow.statistics, &full);
    supervisor_report(engine->supervisor, &full);
    full.queue_frames = engine->flow.queue_frames;
    engine_unlock(engine);
    fill_stated(stats, &full, sizeof full);
    return PYRA_OK;
}

/* The texts are copied, because another thread's reconfiguration may unload their plugin. */
static pyra_status describe_reading(const assembly *current, int index, pyra_reading_info *info)
{
    for (int step = 0; step < current->chain.step_count; step++) {
        const pyra_effect *effect = current->chain.steps[step].plugin->effect;
        if (index >= reading_count(effect)) {
            index -= reading_count(effect);
            continue;
        }
        const pyra_reading *reading = &effect->readings[index];
        const image_layout *input = current->work.plan.inputs;
        info->step = step;
        (void)snprintf(info->effect, sizeof info->effect, "%s", effect->name);
        (void)snprintf(info->name, sizeof info->name, "%s", reading->name);
        (void)snprintf(info->help, sizeof info->help, "%s", reading->help);
        if (reading->flags & PYRA_READING_SAMPLE &&
            pyra_format_describe(input->format)->sample_bytes < 4)
            info->codes_per_unit = (1 << input->bits) - 1;
        return PYRA_OK;
    }
    return PYRA_END;
}

pyra_status pyra_reading_query(pyra_engine *engine, int index, pyra_reading_info *info,
                               pyra_error *error)
{
    RETURN_IF_FAILED(engine_admit(engine, __func__, error));
    if (index < 0 || !stated_size(info))
        return FAIL(
            error, PYRA_ERROR_ARGUMENT,
            "pyra_reading_query: `index` is negative, `info` is NULL, or info->size is not set");
    pyra_reading_info full = {0};
    engine_lock(engine);
    const pyra_status status = describe_reading(engine->assembly, index, &full);
    engine_unlock(engine);
    if (status == PYRA_OK)
        fill_stated(info, &full, sizeof full);
    return status;
}

static pyra_status look_up_reading(assembly *current, const pyra_frame *frame, int step,
                                   const char *name, double *value, pyra_error *error)
{
    const loan *lent = assembly_find_loan(current, frame);
    if (frame && !(lent && lent->is_output))
        return FAIL(error, PYRA_ERROR_ARGUMENT,
                    "pyra_get_reading: the frame is not on loan from pyra_receive of this engine");
    int index = 0;
    RETURN_IF_FAILED(chain_find_reading(&current->chain, step, name, &index, error));
    const chain_readings *readings = lent ? &lent->readings : &current->latest_readings;
    if (!readings->are_known)
        return PYRA_AGAIN;
    *value = (double)readings->values[step][index];
    return PYRA_OK;
}

pyra_status pyra_get_reading(pyra_engine *engine, const pyra_frame *frame, int step,
                             const char *name, double *value, pyra_error *error)
{
    RETURN_IF_FAILED(engine_admit(engine, __func__, error));
    if (!name || !value)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "pyra_get_reading: `name` or `value` is NULL");
    engine_lock(engine);
    const pyra_status status = look_up_reading(engine->assembly, frame, step, name, value, error);
    engine_unlock(engine);
    return status;
}
