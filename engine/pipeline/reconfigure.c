#include "reconfigure.h"

#include "failure.h"

pyra_status reconfigure_begin(pyra_engine *engine, assembly *next, bool keeps_state,
                              pyra_error *error)
{
    RETURN_IF_FAILED(supervisor_set_up(engine->supervisor, &next->work, &next->slots, keeps_state,
                                       monotonic_ns(), error));
    engine_advance(engine, monotonic_ns());
    return PYRA_OK;
}

pyra_status reconfigure_await(pyra_engine *engine, pyra_error *error)
{
    pyra_status status = supervisor_setup_status(engine->supervisor, error);
    for (; status == PYRA_AGAIN; status = supervisor_setup_status(engine->supervisor, error))
        engine_wait(engine, &engine->can_go_on, NEVER_NS);
    return status;
}

pyra_status reconfigure_to(pyra_engine *engine, assembly *next, bool keeps_state, pyra_error *error)
{
    assembly *previous = engine->assembly;
    engine_unlock(engine);
    assembly_keep_calibration(next, previous);
    if (next->work.touches_early)
        frame_memory_touch(&next->work.memory);
    engine_lock(engine);
    pyra_status status = reconfigure_begin(engine, next, keeps_state, error);
    if (status == PYRA_OK)
        status = reconfigure_await(engine, error);
    if (status == PYRA_OK && !next->catalog)
        assembly_inherit(next, previous);
    if (status == PYRA_OK)
        engine_use(engine, next);
    engine_unlock(engine);
    assembly_close(status == PYRA_OK ? previous : next);
    engine_lock(engine);
    return status;
}

pyra_status pyra_reconfigure(pyra_engine *engine, const pyra_config *config, pyra_error *error)
{
    RETURN_IF_FAILED(engine_admit(engine, __func__, error));
    pyra_config given, merged = engine->config;
    RETURN_IF_FAILED(config_import(&given, config, error));
    config_take_work(&merged, &given);
    if (!engine_enter_exclusive(engine))
        return PYRA_AGAIN;

    engine_unlock(engine);
    assembly *next = NULL;
    pyra_status status = assembly_open(&next, &merged, NULL, NULL, error);
    engine_lock(engine);
    if (status == PYRA_OK)
        status = reconfigure_to(engine, next, given.keep_state, error);
    engine_leave_exclusive(engine);
    return status;
}
