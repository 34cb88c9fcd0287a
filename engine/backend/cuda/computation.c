#include "computation.h"

#include <string.h>

#define HANG_DRILL_NS 1500000000
#define UNMAPPED_ADDRESS 8

/* The launch that writes the level which a drill spoils, or -1. */
static int last_lift(const cuda_workspace *space)
{
    const launch_list *launches = &space->program.launches;
    int index = launches->count - 1;
    while (index >= 0 && launches->at[index].pass->kind != PASS_LIFT)
        index--;
    /* Verification compares only the levels that the last step leaves. */
    return index >= 0 && launches->at[index].pass->output == BUFFER_OUTPUT ? index : -1;
}

corruption corruption_for(const cuda_workspace *space, const backend_job *job)
{
    if (job->drill != PYRA_DRILL_CORRUPT)
        return NO_CORRUPTION;
    if (job->route.mode != DEVICE_NONE) /* it has no copies, and its input is the caller's */
        return IN_OUTPUT;
    const corruption place = (corruption)(IN_UPLOAD + job->frame_number % 3);
    return place == IN_LEVEL && last_lift(space) < 0 ? IN_DOWNLOAD : place;
}

static pyra_status enqueue_check(const cuda_workspace *space, const cuda_lane *lane,
                                 check_kernel kernel, pyra_check_launch arguments,
                                 pyra_error *error)
{
    return checker_enqueue(&space->program.checker, kernel, arguments, lane->stream, error);
}

static pyra_status flip_bit(const cuda_workspace *space, const cuda_lane *lane,
                            const cuda_buffer *buffer, const image_layout *layout,
                            pyra_error *error)
{
    const layout_bit bit = layout_pick_bit(layout, lane->job.frame_number);
    const pyra_check_launch flip = {.first = buffer->address + bit.offset_bytes,
                                    .second = bit.mask};
    return enqueue_check(space, lane, CHECK_FLIP, flip, error);
}

static pyra_status corrupt_level(const cuda_workspace *space, const cuda_lane *lane,
                                 const plan_pass *pass, pyra_error *error)
{
    const pyra_level_map *map = &space->plan.steps[pass->step].levels[pass->level];
    const image_layout level = {.width = map->width,
                                .height = map->height,
                                .format = PYRA_FORMAT_GRAYF32,
                                .plane_offset_bytes = {map->gaussian.offset * sizeof(float)},
                                .stride_bytes = {map->gaussian.row_floats * sizeof(float)}};
    return flip_bit(space, lane, &lane->bank->places[BUFFER_WORK], &level, error);
}

static pyra_status enqueue_drill(const cuda_workspace *space, const cuda_lane *lane,
                                 pyra_error *error)
{
    const backend_job *job = &lane->job;
    if (job->drill == PYRA_DRILL_HANG)
        return enqueue_check(space, lane, CHECK_STALL, (pyra_check_launch){.first = HANG_DRILL_NS},
                             error);
    if (job->drill == PYRA_DRILL_TRAP)
        return enqueue_check(space, lane, CHECK_TRAP, (pyra_check_launch){0}, error);
    if (job->drill == PYRA_DRILL_ILLEGAL_ADDRESS)
        return enqueue_check(space, lane, CHECK_FLIP,
                             (pyra_check_launch){.first = UNMAPPED_ADDRESS, .second = 1}, error);
    if (corruption_for(space, job) != IN_UPLOAD)
        return PYRA_OK;
    const cuda_buffer *table = &space->banks[0].places[BUFFER_CALIBRATION];
    return table->bytes && job->verify && job->frame_number % 2
               ? enqueue_check(space, lane, CHECK_FLIP,
                               (pyra_check_launch){.first = table->address, .second = 1}, error)
               : flip_bit(space, lane, lane->input, &space->plan.inputs[0], error);
}

static pyra_status launch(cuda_computer *self, const cuda_lane *lane, bool is_second,
                          pyra_error *error)
{
    cuda_workspace *space = &self->space;
    const cuda_program *program = &space->program;
    const cuda_binding binding = workspace_bind(space, lane, is_second);
    const corruption place = is_second ? NO_CORRUPTION : corruption_for(space, &lane->job);
    if (place == IN_LEVEL) {
        const int split = last_lift(space) + 1;
        RETURN_IF_FAILED(program_enqueue(program, &binding, 0, split, lane->stream, error));
        RETURN_IF_FAILED(corrupt_level(space, lane, program->launches.at[split - 1].pass, error));
        return program_enqueue(program, &binding, split, program->launches.count, lane->stream,
                               error);
    }
    RETURN_IF_FAILED(graphs_launch(&space->graphs, &binding, lane->stream, error));
    return place == IN_OUTPUT
               ? flip_bit(space, lane, binding.buffers[BUFFER_OUTPUT], &space->plan.output, error)
               : PYRA_OK;
}

pyra_status enqueue_verification(cuda_computer *self, const cuda_lane *lane, pyra_error *error)
{
    cuda_workspace *space = &self->space;
    const cuda_device *device = &space->device;
    const cuda_binding first = workspace_bind(space, lane, false);
    const cuda_binding second = workspace_bind(space, lane, true);
    const cuda_buffer *findings = &lane->bay->findings;
    static const struct {
        check_kernel kernel;
        plan_buffer buffer;
        size_t result_offset;
    } checks[] = {
        {CHECK_COMPARE, BUFFER_OUTPUT, offsetof(pyra_gpu_findings, computations_differ)},
        {CHECK_COMPARE, BUFFER_WORK, offsetof(pyra_gpu_findings, computations_differ)},
        {CHECK_COMPARE, BUFFER_NEXT_STATE, offsetof(pyra_gpu_findings, computations_differ)},
        {CHECK_CHECKSUM, BUFFER_INPUT, offsetof(pyra_gpu_findings, input_checksum)},
        {CHECK_CHECKSUM, BUFFER_OUTPUT, offsetof(pyra_gpu_findings, output_checksum)},
        {CHECK_CHECKSUM, BUFFER_CALIBRATION, offsetof(pyra_gpu_findings, calibration_checksum)},
    };
    RETURN_IF_FAILED(launch(self, lane, true, error));
    CUDA_TRY(cuMemsetD8Async, findings->address, 0, findings->bytes, lane->stream);
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        const cuda_buffer *checked = first.buffers[checks[i].buffer];
        if (!checked->bytes)
            continue;
        const pyra_check_launch arguments = {.first = checked->address,
                                             .second = second.buffers[checks[i].buffer]->address,
                                             .bytes = checked->bytes,
                                             .result = findings->address + checks[i].result_offset};
        RETURN_IF_FAILED(enqueue_check(space, lane, checks[i].kernel, arguments, error));
    }
    CUDA_TRY(cuEventRecord, lane->events[CHECKED], lane->stream);
    CUDA_TRY(cuStreamWaitEvent, space->download, lane->events[CHECKED], 0);
    return CUDA_CALL(device, error, cuMemcpyDtoHAsync, &lane->mailbox->findings, findings->address,
                     findings->bytes, space->download);
}

/* Jobs that are only queued share the first, which so has the readings of the latest that has run.
 */
static const cuda_lane *reading_lane(const cuda_workspace *space, const cuda_lane *lane)
{
    return lane->job.route.mode == DEVICE_QUEUED ? space->lanes : lane;
}

/* On the stream that will overwrite them. */
static pyra_status enqueue_readings(cuda_computer *self, const cuda_lane *lane, pyra_error *error)
{
    const bool is_queued = lane->job.route.mode == DEVICE_QUEUED;
    const bool goes_on = is_queued && self->has_queued && !lane->job.restart_state;
    self->has_queued = is_queued;
    const cuda_lane *reader = reading_lane(&self->space, lane);
    const cuda_device *device = &self->space.device;
    const frame_plan *plan = &self->space.plan;
    const cuda_buffer *state = workspace_bind(&self->space, lane, false).buffers[BUFFER_NEXT_STATE];
    for (const plan_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (plan_reading_bytes(step))
            CUDA_TRY(cuMemcpyDtoHAsync, reader->mailbox->readings[step->link],
                     state->address + step->summary_offset_bytes, plan_reading_bytes(step),
                     lane->stream);
    if (!goes_on)
        CUDA_TRY(cuEventRecord, reader->events[READ], lane->stream);
    return PYRA_OK;
}

void take_readings(const cuda_workspace *space, const cuda_lane *lane, backend_result *result)
{
    lane = reading_lane(space, lane);
    result->has_readings = space->device.cuEventQuery(lane->events[READ]) == CUDA_SUCCESS;
    memcpy(result->readings, lane->mailbox->readings, sizeof result->readings);
}

/* The table is not pinned, so the driver has taken its copy when this returns. */
static pyra_status change_calibration(cuda_workspace *space, const cuda_lane *lane,
                                      pyra_error *error)
{
    const job_calibration *wanted = &lane->job.calibration;
    const cuda_buffer *table = &space->banks[0].places[BUFFER_CALIBRATION];
    if (wanted->number == space->calibration_number)
        return PYRA_OK;
    space->calibration_number = wanted->number;
    return CUDA_CALL(&space->device, error, cuMemcpyHtoDAsync, table->address, wanted->table,
                     table->bytes, lane->stream);
}

/* Every bank reads the same constants and calibration, so a change comes between the frames of all.
 */
static pyra_status change_constants(cuda_computer *self, const cuda_lane *lane, pyra_error *error)
{
    cuda_workspace *space = &self->space;
    const cuda_device *device = &space->device;
    const size_t bytes = space->plan.constant_bytes;
    /* Read once: the host may refill the slot of a frame that this worker has lost. */
    memcpy(self->constants_on_device, lane->job.constants, bytes);
    self->has_constants = true;
    /* A frame that is only queued gives up its lane before it runs. The driver takes a copy of
     * memory that is not pinned. */
    const char *source = lane->job.route.mode == DEVICE_QUEUED
                             ? self->constants_on_device
                             : memcpy(lane->mailbox->constants, self->constants_on_device, bytes);
    const cuda_bank *end = space->banks + space->bank_count;
    for (cuda_bank *other = space->banks; other < end; other++) {
        if (other == lane->bank)
            continue;
        RETURN_IF_FAILED(workspace_follow(space, other, other->stream, error));
        RETURN_IF_FAILED(workspace_follow(space, other, lane->stream, error));
    }
    RETURN_IF_FAILED(program_set_constants(&space->program, source, lane->stream, error));
    RETURN_IF_FAILED(change_calibration(space, lane, error));
    CUDA_TRY(cuEventRecord, lane->bank->idle, lane->stream);
    for (const cuda_bank *other = space->banks; other < end; other++)
        if (other != lane->bank)
            CUDA_TRY(cuStreamWaitEvent, other->stream, lane->bank->idle, 0);
    return PYRA_OK;
}

pyra_status enqueue_computation(cuda_computer *self, cuda_lane *lane, CUevent input_is_there,
                                pyra_error *error)
{
    cuda_workspace *space = &self->space;
    const cuda_device *device = &space->device;
    const backend_job *job = &lane->job;
    RETURN_IF_FAILED(workspace_follow(space, lane->bank, lane->stream, error));
    if (!self->has_constants || job->calibration.number != space->calibration_number ||
        memcmp(self->constants_on_device, job->constants, space->plan.constant_bytes) != 0)
        RETURN_IF_FAILED(change_constants(self, lane, error));
    if (space->plan.has_state)
        RETURN_IF_FAILED(
            cuda_cells_begin(&space->cells, job, lane->stream, &lane->has_lost_state, error));
    lane->cell = space->cells.current;

    if (input_is_there)
        CUDA_TRY(cuStreamWaitEvent, lane->stream, input_is_there, 0);
    RETURN_IF_FAILED(enqueue_drill(space, lane, error));
    const bool is_timed = job->route.mode != DEVICE_QUEUED;
    if (is_timed)
        CUDA_TRY(cuEventRecord, lane->events[BEGUN], lane->stream);
    RETURN_IF_FAILED(launch(self, lane, false, error));
    if (is_timed)
        CUDA_TRY(cuEventRecord, lane->events[COMPUTED], lane->stream);
    if (space->plan.has_readings)
        RETURN_IF_FAILED(enqueue_readings(self, lane, error));
    if (space->plan.has_state)
        RETURN_IF_FAILED(cuda_cells_end(&space->cells, lane->stream, error));
    if (space->cells.vault.address)
        CUDA_TRY(cuEventRecord, lane->events[SEALED], lane->stream);
    return PYRA_OK;
}
