#include "calls.h"

#include "failure.h"
#include "image_check.h"
#include "reconfigure.h"

static pyra_status check_fit(const pyra_image *image, const image_layout *layout, const char *role,
                             pyra_error *error)
{
    RETURN_IF_FAILED(image_check(image, role, error));
    if (image->width == layout->width && image->height == layout->height &&
        image->format == layout->format)
        return PYRA_OK;
    return FAIL(error, PYRA_ERROR_ARGUMENT,
                "the %s image is %dx%d %s and the engine is set for %dx%d %s; see pyra_reconfigure",
                role, image->width, image->height, pyra_format_describe(image->format)->name,
                layout->width, layout->height, pyra_format_describe(layout->format)->name);
}

pyra_status check_inputs(const frame_plan *plan, const pyra_image *const *inputs, int input_count,
                         pyra_error *error)
{
    if (!inputs)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "`inputs` is NULL");
    if (input_count != plan->input_count)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "the engine is set for %d input images, not %d",
                    plan->input_count, input_count);
    for (int i = 0; i < input_count; i++)
        RETURN_IF_FAILED(check_fit(inputs[i], &plan->inputs[i], "input", error));
    return PYRA_OK;
}

pyra_status check_output(const frame_plan *plan, const pyra_image *output, pyra_error *error)
{
    return check_fit(output, &plan->output, "output", error);
}

pyra_status one_frame_begin(pyra_engine *engine, const pyra_image *const *inputs, int input_count,
                            const pyra_image *output, pyra_error *error)
{
    if (!inputs)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "`inputs` is NULL");
    if (!engine_enter_exclusive(engine))
        return FAIL(error, PYRA_ERROR_STATE, "streamed frames are still queued or on loan");
    const frame_plan *plan = &engine->assembly->work.plan;
    pyra_status status = check_inputs(plan, inputs, input_count, error);
    if (status == PYRA_OK)
        status = check_output(plan, output, error);
    if (status != PYRA_OK)
        engine_leave_exclusive(engine);
    return status;
}

pyra_status one_frame_acquire(pyra_engine *engine, loan **lent)
{
    pyra_status status = flow_acquire_status(&engine->flow, monotonic_ns());
    for (; status == PYRA_AGAIN; status = flow_acquire_status(&engine->flow, monotonic_ns()))
        engine_wait(engine, &engine->can_go_on, NEVER_NS);
    if (status == PYRA_OK)
        *lent = assembly_lend_input(engine->assembly, flow_acquire(&engine->flow));
    return status;
}

void one_frame_end(pyra_engine *engine)
{
    flow_forget_last(&engine->flow); /* nobody would receive repeats */
    engine_leave_exclusive(engine);
}

pyra_status submit_begin(pyra_engine *engine, const pyra_frame *frame, const char *call,
                         loan **lent, pyra_error *error)
{
    RETURN_IF_FAILED(engine_admit(engine, call, error));
    engine_lock(engine);
    *lent = assembly_find_loan(engine->assembly, frame);
    if (*lent && !(*lent)->is_output)
        return PYRA_OK;
    engine_unlock(engine);
    return FAIL(error, PYRA_ERROR_ARGUMENT,
                "%s: the frame is not on loan from pyra_acquire of this engine", call);
}

pyra_status submit_end(pyra_engine *engine, loan *lent, frame_route route, pyra_status status)
{
    if (status == PYRA_OK && engine->flow.is_finished)
        status = PYRA_END;
    if (status == PYRA_END)
        engine_end_loan(engine, lent);
    else if (status == PYRA_OK)
        engine_submit(engine, lent, route);
    engine_unlock(engine);
    return status;
}

static pyra_status register_offer(assembly *next, const device_offer *offer, pyra_error *error)
{
    workload *work = &next->work;
    next->offer = *offer;
    next->offer.buffers = next->offered;
    next->offer.berths = work->has_device_queue ? work->memory.counts.inputs : 1;
    for (int i = 0; i < offer->count; i++)
        next->offered[i] = offer->buffers[i];
    return device_frames_open(&next->on_device, &work->devices, &work->plan, &work->config,
                              &next->offer, error);
}

/* Workers learn of buffers as part of a workload, and so do their successors. */
pyra_status change_buffers(pyra_engine *engine, const pyra_buffer *lent, int lent_count,
                           const device_offer *offer, pyra_error *error)
{
    const assembly *previous = engine->assembly;
    const effect_chain chain = previous->chain;
    const bool keeps_state = !offer;
    engine_unlock(engine);
    pyra_buffer kept[PYRA_MAX_BUFFERS];
    if (!offer && previous->on_device)
        offer = &previous->offer;
    const workload_extras extras = {
        .has_device_queue = offer && offer->on_arrival,
        .lent = lent ? lent : kept,
        .lent_count = lent ? lent_count : lent_memory_list(&previous->work.memory.lent, kept)};
    assembly *next = NULL;
    pyra_status status = assembly_open(&next, &previous->work.config, &chain, &extras, error);
    if (status == PYRA_OK && offer)
        status = register_offer(next, offer, error);
    if (status != PYRA_OK)
        assembly_close(next);
    engine_lock(engine);
    return status == PYRA_OK ? reconfigure_to(engine, next, keeps_state, error) : status;
}
