/* Frames in the caller's host memory: pyra_process, and <pyrapipe/buffers.h>. */
#include "calls.h"
#include "copies.h"
#include "failure.h"
#include "in_place.h"

#include <sched.h>

#define FOLLOW_NS (3 * NS_PER_MS) /* for a slice; after that the threads are better off asleep */

size_t pyra_wrap(pyra_engine *engine, int index, pyra_image *image, size_t image_size, void *data)
{
    if (engine_admit(engine, __func__, NULL) != PYRA_OK)
        return 0;
    engine_lock(engine);
    const frame_plan *plan = &engine->assembly->work.plan;
    size_t bytes = 0;
    if (index >= PYRA_OUTPUT && index < plan->input_count) {
        const bool is_output = index == PYRA_OUTPUT;
        const image_layout *layout = is_output ? &plan->output : &plan->inputs[index];
        if (pyra_image_wrap(image, image_size, layout->width, layout->height, layout->format, NULL))
            bytes = is_output ? plan->output_bytes : plan->input_bytes;
        for (int plane = 0; bytes && plane < pyra_format_describe(layout->format)->plane_count;
             plane++) {
            image->data[plane] = data ? (char *)data + layout->plane_offset_bytes[plane] : NULL;
            image->stride_bytes[plane] = (ptrdiff_t)layout->stride_bytes[plane];
        }
    }
    engine_unlock(engine);
    return bytes;
}

pyra_status pyra_lend(pyra_engine *engine, const pyra_buffer *buffers, int count, pyra_error *error)
{
    RETURN_IF_FAILED(engine_admit(engine, __func__, error));
    if (count < 0 || count > PYRA_MAX_BUFFERS || (count > 0 && !buffers))
        return FAIL(error, PYRA_ERROR_ARGUMENT, "pyra_lend takes 0 to %d buffers",
                    PYRA_MAX_BUFFERS);
    if (!engine_enter_exclusive(engine))
        return PYRA_AGAIN;
    const pyra_status status =
        change_buffers(engine, count ? buffers : &(pyra_buffer){0}, count, NULL, error);
    engine_leave_exclusive(engine);
    return status;
}

pyra_status pyra_submit_images(pyra_engine *engine, pyra_frame *frame,
                               const pyra_image *const *inputs, int input_count, pyra_error *error)
{
    loan *lent = NULL;
    RETURN_IF_FAILED(submit_begin(engine, frame, __func__, &lent, error));
    const workload *work = &engine->assembly->work;
    const pyra_status status = check_inputs(&work->plan, inputs, input_count, error);
    frame_route route = {0};
    if (status == PYRA_OK)
        route = lent_memory_route(&work->memory.lent, &work->plan, inputs);
    if (status == PYRA_OK && route.input == OWN_BUFFER) {
        engine_unlock(engine);
        copy_in(NULL, &work->plan, inputs, frame_memory_input(&work->memory, lent->slot), NULL,
                NULL);
        engine_lock(engine);
    }
    return submit_end(engine, lent, route, status);
}

/* One frame on its way through pyra_process. */
typedef struct host_frame {
    pyra_engine *engine;
    const workload *work;
    uint64_t number;
    int input;
    atomic_int output; /* the slot that is being copied out, or NO_SLOT */
} host_frame;

static void preload(void *user, size_t filled_bytes)
{
    const host_frame *frame = user;
    engine_lock(frame->engine);
    supervisor_preload(frame->engine->supervisor, frame->number, frame->input, filled_bytes);
    engine_unlock(frame->engine);
}

/* The first worker to show a slice is followed. Whether it has won is known only at the end. */
static const void *follow_download(void *user, size_t end_bytes)
{
    host_frame *frame = user;
    const frame_memory *memory = &frame->work->memory;
    const size_t slices = divide_up(end_bytes, slice_bytes(frame->work->plan.output_bytes));
    for (const int64_t until_ns = monotonic_ns() + FOLLOW_NS; monotonic_ns() < until_ns;) {
        const uint64_t word = *frame_memory_gauge(memory, frame->input);
        const int slot = slice_marked_slot(word);
        const uint64_t arrived = word - slice_mark(frame->number, slot);
        if (arrived >= slices && arrived <= MAX_SLICES && slot < memory->counts.shared_outputs) {
            int followed = NO_SLOT;
            return atomic_compare_exchange_strong(&frame->output, &followed, slot) ||
                           followed == slot
                       ? frame_memory_output(memory, slot)
                       : NULL;
        }
        sched_yield();
    }
    return NULL;
}

static const void *whole_result(void *user, size_t end_bytes)
{
    (void)end_bytes;
    const host_frame *frame = user;
    return frame_memory_output(&frame->work->memory, frame->output);
}

/* Those who only stream have no use for these threads, and without them the copies still work. */
static team *find_copiers(pyra_engine *engine)
{
    assembly *current = engine->assembly;
    const int count =
        current->copiers ? 0 : copier_count(&current->work.plan, engine->config.threads);
    if (count > 1)
        team_open(count, &current->copiers, NULL);
    return current->copiers;
}

static pyra_status run_on_host(pyra_engine *engine, const pyra_image *const *inputs,
                               const pyra_image *output, pyra_error *error)
{
    const workload *work = &engine->assembly->work;
    if (work->memory.counts.lent_outputs)
        return FAIL(error, PYRA_ERROR_STATE,
                    "pyra_process would overwrite the lent outputs, which are for pyra_receive");
    loan *lent = NULL;
    pyra_status status = one_frame_acquire(engine, &lent);
    if (status != PYRA_OK)
        return status;
    host_frame frame = {engine, work, flow_next_number(&engine->flow), lent->slot, NO_SLOT};
    const bool on_cuda = supervisor_has_cuda(engine->supervisor) &&
                         supervisor_health(engine->supervisor) != PYRA_HEALTH_DEGRADED;
    frame_route route = lent_memory_route(&work->memory.lent, &work->plan, inputs);
    route.is_sliced = on_cuda && work->plan.output_bytes > SLICE_UNIT_BYTES &&
                      may_write_early(engine, inputs, output);
    const call_images *call = &work->memory.call;
    if (on_cuda)
        supervisor_rouse(engine->supervisor);
    engine_unlock(engine);
    team *copiers = call->input && call->output ? NULL : find_copiers(engine);
    if (route.input == OWN_BUFFER && !call->input)
        copy_in(copiers, &work->plan, inputs, frame_memory_input(&work->memory, frame.input),
                on_cuda ? preload : NULL, &frame);
    engine_lock(engine);
    engine_submit(engine, lent, route);

    size_t copied_bytes = 0;
    if (route.is_sliced && engine->flow.jobs > 0) { /* not while it waits for a tick */
        engine_unlock(engine);
        copied_bytes = copy_out(copiers, &work->plan, output, 0, follow_download, &frame);
        engine_lock(engine);
    }
    engine_await_result(engine);
    RETURN_IF_FAILED(engine_receive(engine, &lent, error));
    if (lent->frame.flags & PYRA_FRAME_REPLAYED || lent->slot != frame.output)
        copied_bytes = 0;
    frame.output = lent->slot;
    engine_unlock(engine);
    if (!call->output)
        copy_out(copiers, &work->plan, output, copied_bytes, whole_result, &frame);
    engine_lock(engine);
    engine_end_loan(engine, lent);
    return PYRA_OK;
}

pyra_status pyra_process_many(pyra_engine *engine, const pyra_image *const *inputs, int input_count,
                              const pyra_image *output, pyra_error *error)
{
    RETURN_IF_FAILED(engine_admit(engine, "pyra_process", error));
    RETURN_IF_FAILED(one_frame_begin(engine, inputs, input_count, output, error));
    call_images *call = &engine->assembly->work.memory.call;
    *call = choose_call_images(engine, inputs, output);
    const pyra_status status = run_on_host(engine, inputs, output, error);
    *call = (call_images){0};
    one_frame_end(engine);
    return status;
}

pyra_status pyra_process(pyra_engine *engine, const pyra_image *input, const pyra_image *output,
                         pyra_error *error)
{
    return pyra_process_many(engine, &input, 1, output, error);
}
