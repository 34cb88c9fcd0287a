/* Replacing the calibration. Frames read one of two tables while the next is made in the other. */
#include "engine.h"
#include "failure.h"

static bool has_earlier_frame(job_queue *jobs, uint64_t number)
{
    for (int i = 0; i < jobs->count; i++)
        if (queue_at(jobs, i)->number < number && !(queue_at(jobs, i)->flags & PYRA_FRAME_REPEATED))
            return true;
    return false;
}

/* With the lock, which it lets go of meanwhile. */
static pyra_status replace(pyra_engine *engine, calibration_frames frames, pyra_error *error)
{
    assembly *current = engine->assembly;
    const workload *work = &current->work;
    if (!work->plan.calibration.form)
        return FAIL(error, PYRA_ERROR_STATE, "pyra_calibrate needs `calibrates` in the config");
    if (has_earlier_frame(&engine->flow.waiting, current->calibrated_from) ||
        has_earlier_frame(&engine->flow.running, current->calibrated_from))
        return PYRA_AGAIN;
    void *table = frame_memory_table(&work->memory, current->calibration_number + 1);
    engine_unlock(engine);
    const pyra_status status = calibration_fold(&work->plan.calibration, frames, table, error);
    engine_lock(engine);
    RETURN_IF_FAILED(status);
    current->calibration_number++;
    current->calibrated_from = flow_next_number(&engine->flow);
    return PYRA_OK;
}

pyra_status pyra_calibrate(pyra_engine *engine, const pyra_image *dark, const pyra_image *flat,
                           const pyra_image *defects, pyra_error *error)
{
    RETURN_IF_FAILED(engine_admit(engine, __func__, error));
    pthread_mutex_lock(&engine->exclusive_lock); /* so the assembly stays, and frames go on */
    engine_lock(engine);
    const pyra_status status = replace(engine, (calibration_frames){dark, flat, defects}, error);
    engine_unlock(engine);
    pthread_mutex_unlock(&engine->exclusive_lock);
    return status;
}
