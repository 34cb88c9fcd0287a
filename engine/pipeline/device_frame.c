/* <pyrapipe/cuda.h>: frames in device memory, through the stream's own path. */
#include "calls.h"
#include "failure.h"

size_t pyra_cuda_wrap(pyra_engine *engine, int index, pyra_image *image, size_t image_size,
                      void *data)
{
    return pyra_wrap(engine, index, image, image_size, data);
}

static pyra_status check_engine(pyra_engine *engine, const char *call, pyra_error *error)
{
    RETURN_IF_FAILED(engine_admit(engine, call, error));
    engine_lock(engine);
    const bool has_cuda = supervisor_has_cuda(engine->supervisor);
    engine_unlock(engine);
    if (!has_cuda)
        return FAIL(error, PYRA_ERROR_BACKEND,
                    "frames on the GPU need the CUDA back end, and this engine runs on the CPU");
    return PYRA_OK;
}

static void note_arrival(void *user, uint64_t frame_number)
{
    pyra_engine *engine = user;
    engine_lock(engine);
    if (!engine->is_closing) {
        flow_note_arrival(&engine->flow, frame_number);
        engine_advance(engine, monotonic_ns());
    }
    engine_unlock(engine);
}

/* While exclusive. Some drivers export memory that they then refuse to import. */
static pyra_status register_buffers(pyra_engine *engine, device_offer offer, pyra_error *error)
{
    offer.may_export = true;
    const pyra_status status = change_buffers(engine, NULL, 0, &offer, error);
    offer.may_export = false;
    return status == PYRA_ERROR_BACKEND && engine->config.isolation == PYRA_ISOLATION_PROCESS
               ? change_buffers(engine, NULL, 0, &offer, error)
               : status;
}

static pyra_status register_for(pyra_engine *engine, const char *call, device_offer offer,
                                pyra_error *error)
{
    RETURN_IF_FAILED(check_engine(engine, call, error));
    if (offer.count < 0 || offer.count > PYRA_CUDA_MAX_BUFFERS || (offer.count && !offer.buffers))
        return FAIL(error, PYRA_ERROR_ARGUMENT, "%s takes 0 to %d buffers", call,
                    PYRA_CUDA_MAX_BUFFERS);
    if (!engine_enter_exclusive(engine))
        return PYRA_AGAIN;
    const pyra_status status = register_buffers(engine, offer, error);
    engine_leave_exclusive(engine);
    return status;
}

pyra_status pyra_cuda_register(pyra_engine *engine, const pyra_cuda_buffer *buffers, int count,
                               pyra_error *error)
{
    return register_for(engine, __func__, (device_offer){.buffers = buffers, .count = count},
                        error);
}

pyra_status pyra_cuda_register_queue(pyra_engine *engine, const pyra_cuda_buffer *buffers,
                                     int count, pyra_error *error)
{
    const device_offer offer = {
        .buffers = buffers, .count = count, .on_arrival = note_arrival, .user = engine};
    return register_for(engine, __func__, offer, error);
}

static pyra_status check_strides(const device_call *call, int input_count, pyra_error *error)
{
    for (int i = 0; i <= input_count; i++) {
        const pyra_image *image = i < input_count ? call->inputs[i] : call->output;
        for (int plane = 0; plane < pyra_format_describe(image->format)->plane_count; plane++)
            if (image->stride_bytes[plane] < 0)
                return FAIL(error, PYRA_ERROR_ARGUMENT, "an image on the GPU cannot be bottom-up");
    }
    return PYRA_OK;
}

/* Lets go of the lock meanwhile. */
static pyra_status put_frame(pyra_engine *engine, const loan *lent, const device_call *call,
                             frame_route *route, pyra_error *error)
{
    const assembly *current = engine->assembly;
    const pyra_config *config = &engine->config;
    const bool needs_verdict = config->isolation == PYRA_ISOLATION_PROCESS ||
                               config->verify_every > 0 || engine->drills.count > 0;
    *route = (frame_route){.mode = needs_verdict ? DEVICE_AWAITED : DEVICE_QUEUED,
                           .berth = current->work.has_device_queue ? 1 + lent->slot : 1};
    if (needs_verdict && !call->is_streamed)
        supervisor_rouse(engine->supervisor);
    engine_unlock(engine);
    const pyra_status status =
        device_frames_put(current->on_device, call,
                          frame_memory_input(&current->work.memory, lent->slot), route, error);
    engine_lock(engine);
    return status;
}

static pyra_status run_on_device(pyra_engine *engine, const device_call *call, uint32_t *flags,
                                 pyra_error *error)
{
    RETURN_IF_FAILED(check_strides(call, engine->assembly->work.plan.input_count, error));
    if (!engine->assembly->on_device)
        RETURN_IF_FAILED(register_buffers(engine, (device_offer){0}, error));
    loan *lent = NULL;
    pyra_status status = one_frame_acquire(engine, &lent);
    if (status != PYRA_OK)
        return status;
    frame_route route;
    status = put_frame(engine, lent, call, &route, error);
    if (status == PYRA_OK) {
        engine_submit(engine, lent, route);
        engine_await_result(engine);
        RETURN_IF_FAILED(engine_receive(engine, &lent, error));
        if (flags)
            *flags = lent->frame.flags;
    }
    engine_end_loan(engine, lent);
    return status;
}

pyra_status pyra_cuda_process(pyra_engine *engine, const pyra_image *const *inputs, int input_count,
                              const pyra_image *output, struct CUstream_st *stream, uint32_t *flags,
                              pyra_error *error)
{
    if (flags)
        *flags = 0;
    RETURN_IF_FAILED(check_engine(engine, __func__, error));
    RETURN_IF_FAILED(one_frame_begin(engine, inputs, input_count, output, error));
    /* The loop starts a frame that waits for a tick, and a stream may be this thread's alone. */
    const device_call call = {inputs, output, stream, stream,
                              .may_inline = engine->config.rate_num == 0};
    const pyra_status status = run_on_device(engine, &call, flags, error);
    one_frame_end(engine);
    return status;
}

static pyra_status check_submit(const workload *work, const device_call *call, int input_count,
                                pyra_error *error)
{
    if (!work->has_device_queue)
        return FAIL(error, PYRA_ERROR_STATE,
                    "pyra_cuda_submit needs pyra_cuda_register_queue first");
    RETURN_IF_FAILED(check_inputs(&work->plan, call->inputs, input_count, error));
    RETURN_IF_FAILED(check_output(&work->plan, call->output, error));
    return check_strides(call, input_count, error);
}

pyra_status pyra_cuda_submit(pyra_engine *engine, pyra_frame *frame,
                             const pyra_image *const *inputs, int input_count,
                             const pyra_image *output, struct CUstream_st *input_stream,
                             struct CUstream_st *output_stream, pyra_error *error)
{
    loan *lent = NULL;
    RETURN_IF_FAILED(submit_begin(engine, frame, __func__, &lent, error));
    const device_call call = {inputs, output, input_stream, output_stream, .is_streamed = true};
    frame_route route = {0};
    pyra_status status = check_submit(&engine->assembly->work, &call, input_count, error);
    if (status == PYRA_OK && !engine->flow.is_finished)
        status = put_frame(engine, lent, &call, &route, error);
    return submit_end(engine, lent, route, status);
}
