/* The streaming calls. */
#include "calls.h"
#include "failure.h"

#define LONGEST_TIMEOUT_NS (INT64_MAX / 2)

static pyra_status status_now(const pyra_engine *engine, bool receiving)
{
    return receiving ? engine_receive_status(engine)
                     : engine_acquire_status(engine, monotonic_ns());
}

static pyra_status await_status(pyra_engine *engine, bool receiving, int64_t timeout_ns)
{
    pyra_status status = status_now(engine, receiving);
    if (status != PYRA_AGAIN || timeout_ns == 0)
        return status;
    const bool is_endless = timeout_ns < 0 || timeout_ns > LONGEST_TIMEOUT_NS;
    const int64_t until_ns = is_endless ? NEVER_NS : monotonic_ns() + timeout_ns;
    pthread_cond_t *change =
        receiving ? &engine->receive_gate.waiters : &engine->acquire_gate.waiters;
    for (bool has_time = true; status == PYRA_AGAIN && has_time;
         status = status_now(engine, receiving))
        has_time = engine_wait(engine, change, until_ns);
    return status;
}

static void advance_and_unlock(pyra_engine *engine)
{
    engine_advance(engine, monotonic_ns());
    engine_unlock(engine);
}

pyra_status pyra_acquire(pyra_engine *engine, int64_t timeout_ns, pyra_frame **frame,
                         pyra_error *error)
{
    if (!frame)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "pyra_acquire: `frame` is NULL");
    *frame = NULL;
    RETURN_IF_FAILED(engine_admit(engine, __func__, error));
    engine_lock(engine);
    const int64_t asked_ns = monotonic_ns();
    pyra_status status = engine_acquire_status(engine, asked_ns);
    const bool must_wait = status == PYRA_AGAIN;
    if (must_wait)
        status = await_status(engine, false, timeout_ns);
    if (status == PYRA_OK) {
        *frame = &assembly_lend_input(engine->assembly, flow_acquire(&engine->flow))->frame;
        (*frame)->delay_ns = must_wait ? monotonic_ns() - asked_ns : 0;
    }
    advance_and_unlock(engine);
    return status;
}

pyra_status pyra_submit(pyra_engine *engine, pyra_frame *frame, pyra_error *error)
{
    loan *lent = NULL;
    RETURN_IF_FAILED(submit_begin(engine, frame, __func__, &lent, error));
    return submit_end(engine, lent, (frame_route){0}, PYRA_OK);
}

pyra_status pyra_skip(pyra_engine *engine, pyra_error *error)
{
    RETURN_IF_FAILED(engine_admit(engine, __func__, error));
    engine_lock(engine);
    const pyra_status status = engine->flow.is_finished ? PYRA_END : PYRA_OK;
    if (status == PYRA_OK)
        flow_skip(&engine->flow, monotonic_ns());
    advance_and_unlock(engine);
    return status;
}

pyra_status pyra_receive(pyra_engine *engine, int64_t timeout_ns, pyra_frame **frame,
                         pyra_error *error)
{
    if (!frame)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "pyra_receive: `frame` is NULL");
    *frame = NULL;
    RETURN_IF_FAILED(engine_admit(engine, __func__, error));
    engine_lock(engine);
    if (engine_receive_status(engine) == PYRA_AGAIN)
        flow_note_idle_consumer(&engine->flow);
    loan *lent = NULL;
    pyra_status status = await_status(engine, true, timeout_ns);
    if (status == PYRA_OK)
        status = engine_receive(engine, &lent, error);
    *frame = lent ? &lent->frame : NULL;
    advance_and_unlock(engine);
    return status;
}

void pyra_release(pyra_engine *engine, pyra_frame *frame)
{
    if (engine_admit(engine, __func__, NULL) != PYRA_OK)
        return;
    engine_lock(engine);
    loan *lent = assembly_find_loan(engine->assembly, frame);
    if (lent)
        engine_end_loan(engine, lent);
    advance_and_unlock(engine);
}

void pyra_finish(pyra_engine *engine, pyra_finish_mode mode)
{
    if (engine_admit(engine, __func__, NULL) != PYRA_OK)
        return;
    engine_lock(engine);
    flow_finish(&engine->flow, mode);
    advance_and_unlock(engine);
}

int pyra_acquire_descriptor(const pyra_engine *engine)
{
    return engine_admit(engine, __func__, NULL) == PYRA_OK ? engine->acquire_gate.descriptor : -1;
}

int pyra_receive_descriptor(const pyra_engine *engine)
{
    return engine_admit(engine, __func__, NULL) == PYRA_OK ? engine->receive_gate.descriptor : -1;
}
