/* The CUDA back end. A frame's upload, graph and download each have a stream, so that they overlap
 * with those of the frames around it. */
#include "checkpoint.h"
#include "computation.h"

#include "clock.h"
#include "resources.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* Waking from a sleep in the driver adds tens of microseconds, so a short wait is polled. */
#define POLL_NS 2000000
#define BYTES_WORTH_A_THREAD ((size_t)1 << 20) /* of a checksum */
#define NEXT_CHECKSUM_NS 1000000

typedef struct cuda_backend {
    backend base;
    cuda_computer computer;
    team *checksum_team;

    /* The thread in `start` owns these. */
    _Atomic uint64_t started;
    uint64_t bays_taken;
    backend_job preloaded; /* into the next bay, so far: */
    size_t preloaded_bytes;
    pyra_error failure; /* of a start, so that a runner hears of one on the caller's thread */
    /* And the thread in `finish` these. */
    _Atomic uint64_t finished;
    uint64_t summed_calibration, calibration_checksum;
} cuda_backend;

static void show_cells(cuda_backend *self)
{
    const cuda_cells *cells = &self->computer.space.cells;
    self->base.cell_count = cells->count;
    self->base.vault_file = cells->vault.address ? cells->vault.file : -1;
}

static pyra_status furnish(cuda_backend *self, pyra_error *error)
{
    if (self->computer.space.bank_count)
        return PYRA_OK;
    const pyra_status status = workspace_furnish(&self->computer.space, error);
    show_cells(self);
    return status;
}

static int next_bay(const cuda_backend *self)
{
    return (int)(self->bays_taken % (uint64_t)self->computer.space.bay_count);
}

/* With fewer jobs under way than bays, the next is free. */
static pyra_status await_bay(const cuda_backend *self, CUstream stream, pyra_error *error)
{
    const cuda_workspace *space = &self->computer.space;
    CUevent vacated = space->bays[next_bay(self)].vacated;
    return vacated && self->started - self->finished >= (uint64_t)space->bay_count
               ? CUDA_CALL(&space->device, error, cuStreamWaitEvent, stream, vacated, 0)
               : PYRA_OK;
}

static void take_bay(cuda_backend *self, cuda_lane *lane)
{
    lane->bay = &self->computer.space.bays[next_bay(self)];
    lane->bay->vacated = lane->events[DELIVERED];
    self->bays_taken++;
    self->preloaded_bytes = 0;
}

/* Into the next bay, but for what is there already. */
static pyra_status upload(cuda_backend *self, const backend_job *job, size_t end_bytes,
                          pyra_error *error)
{
    cuda_workspace *space = &self->computer.space;
    const cuda_device *device = &space->device;
    RETURN_IF_FAILED(furnish(self, error));
    const cuda_bay *bay = &space->bays[next_bay(self)];
    const bool goes_on =
        job->frame_number == self->preloaded.frame_number && job->input == self->preloaded.input;
    const size_t begin_bytes = goes_on ? self->preloaded_bytes : 0;
    end_bytes = SMALLER(end_bytes, bay->input.bytes);
    if (end_bytes <= begin_bytes)
        return PYRA_OK;
    self->preloaded = *job;
    self->preloaded_bytes = end_bytes;
    RETURN_IF_FAILED(await_bay(self, space->upload, error));
    return CUDA_CALL(device, error, cuMemcpyHtoDAsync, bay->input.address + begin_bytes,
                     (const char *)job->input + begin_bytes, end_bytes - begin_bytes,
                     space->upload);
}

static pyra_status download(const cuda_workspace *space, const cuda_lane *lane, pyra_error *error)
{
    const cuda_device *device = &space->device;
    const size_t bytes = space->plan.output_bytes;
    const size_t step_bytes = lane->job.gauge.word ? slice_bytes(bytes) : bytes;
    CUDA_TRY(cuStreamWaitEvent, space->download, lane->events[COMPUTED], 0);
    for (size_t at = 0; at < bytes; at += step_bytes) {
        CUDA_TRY(cuMemcpyDtoHAsync, (char *)lane->job.output + at, lane->output->address + at,
                 SMALLER(step_bytes, bytes - at), space->download);
        if (lane->job.gauge.word)
            CUDA_TRY(cuEventRecord, lane->bay->slices[at / step_bytes], space->download);
    }
    return PYRA_OK;
}

static pyra_status enqueue_frame(cuda_backend *self, cuda_lane *lane, pyra_error *error)
{
    cuda_workspace *space = &self->computer.space;
    const cuda_device *device = &space->device;
    RETURN_IF_FAILED(upload(self, &lane->job, space->plan.input_bytes, error));
    CUDA_TRY(cuEventRecord, lane->events[UPLOADED], space->upload);
    lane->bank = &space->banks[next_bay(self) % space->bank_count];
    take_bay(self, lane);
    lane->input = &lane->bay->input;
    lane->output = &lane->bay->output;
    lane->stream = lane->bank->stream;
    RETURN_IF_FAILED(enqueue_computation(&self->computer, lane, lane->events[UPLOADED], error));
    RETURN_IF_FAILED(download(space, lane, error));
    if (space->plan.has_readings)
        CUDA_TRY(cuStreamWaitEvent, space->download, lane->events[READ], 0);
    if (space->cells.vault.address)
        CUDA_TRY(cuStreamWaitEvent, space->download, lane->events[SEALED], 0);
    if (lane->job.verify)
        RETURN_IF_FAILED(enqueue_verification(&self->computer, lane, error));
    return CUDA_CALL(device, error, cuEventRecord, lane->events[DELIVERED], space->download);
}

static pyra_status place_device_frame(cuda_backend *self, cuda_lane *lane, pyra_error *error)
{
    cuda_workspace *space = &self->computer.space;
    const backend_job *job = &lane->job;
    if (!borrowed_find(&space->borrowed, job->route, &lane->input, &lane->output))
        return FAIL(error, PYRA_ERROR_STATE, "a device buffer was never registered");
    RETURN_IF_FAILED(furnish(self, error));
    /* By the berth, so that a frame that this worker has lost cannot overtake the next one there.
     */
    lane->bank = &space->banks[job->is_inline ? 0 : (job->route.berth - 1) % space->bank_count];
    lane->stream = job->is_inline ? job->stream : lane->bank->stream;
    lane->bay = NULL;
    if (!job->verify)
        return PYRA_OK;
    RETURN_IF_FAILED(await_bay(self, lane->stream, error));
    take_bay(self, lane);
    return PYRA_OK;
}

/* Its loose frames, if it has any, take the berth's place or pass through it. */
static pyra_status enqueue_inline(cuda_computer *computer, cuda_lane *lane, pyra_error *error)
{
    cuda_workspace *space = &computer->space;
    const cuda_device *device = &space->device;
    const loose_frame from = lane->job.loose_input, to = lane->job.loose_output;
    regular *input = regulars_visit(&space->regulars, &space->graphs, from, lane->input->bytes);
    regular *output = regulars_visit(&space->regulars, &space->graphs, to, lane->output->bytes);
    if (!graphs_can_serve(&space->graphs, input ? &input->buffer : lane->input,
                          output ? &output->buffer : lane->output))
        input = output = NULL;
    if (input)
        lane->input = &input->buffer;
    else if (from.address)
        CUDA_TRY(cuMemcpyDtoDAsync, lane->input->address, from.address, lane->input->bytes,
                 lane->stream);
    if (output)
        lane->output = &output->buffer;
    RETURN_IF_FAILED(enqueue_computation(computer, lane, NULL, error));
    if (input)
        CUDA_TRY(cuEventRecord, input->left, lane->stream);
    if (output)
        CUDA_TRY(cuEventRecord, output->left, lane->stream);
    else if (to.address)
        CUDA_TRY(cuMemcpyDtoDAsync, to.address, lane->output->address, lane->output->bytes,
                 lane->stream);
    lane->bank->is_away = true;
    return CUDA_CALL(device, error, cuEventRecord, lane->bank->idle, lane->stream);
}

static pyra_status enqueue_device_frame(cuda_backend *self, cuda_lane *lane, pyra_error *error)
{
    const cuda_workspace *space = &self->computer.space;
    const cuda_device *device = &space->device;
    const backend_job *job = &lane->job;
    RETURN_IF_FAILED(place_device_frame(self, lane, error));
    if (job->is_inline)
        return enqueue_inline(&self->computer, lane, error);
    const device_hatch *hatch = space->borrowed.hatch;
    const berth_events around = hatch ? hatch->events[job->route.berth] : (berth_events){0};
    const bool is_queued = job->route.mode == DEVICE_QUEUED;
    RETURN_IF_FAILED(
        enqueue_computation(&self->computer, lane, is_queued ? around.ready : NULL, error));
    if (job->verify) {
        CUDA_TRY(cuMemcpyDtoDAsync, lane->output->address, lane->bay->output.address,
                 lane->output->bytes, lane->stream);
        RETURN_IF_FAILED(enqueue_verification(&self->computer, lane, error));
    }
    if (around.done)
        CUDA_TRY(cuEventRecord, around.done, lane->stream);
    return is_queued ? PYRA_OK
                     : CUDA_CALL(device, error, cuEventRecord, lane->events[DELIVERED],
                                 job->verify ? space->download : lane->stream);
}

static pyra_status blame(const backend_job *job, pyra_status status, pyra_error *error)
{
    if (status == PYRA_OK)
        return PYRA_OK;
    return FAIL(error, PYRA_ERROR_DEVICE, "%s, at frame %" PRIu64, error ? error->message : "",
                job->frame_number);
}

static pyra_status start(backend *base, const backend_job *job, pyra_error *error)
{
    cuda_backend *self = (cuda_backend *)base;
    cuda_workspace *space = &self->computer.space;
    cuda_lane *lane = &space->lanes[self->started++ % (uint64_t)space->options.lanes];
    lane->job = *job;
    checkpoint_note_frames(1);
    pyra_error *failure = &self->failure;
    if (!failure->message[0])
        blame(job,
              IN_CONTEXT(&space->device, failure,
                         (job->route.mode == DEVICE_NONE ? enqueue_frame : enqueue_device_frame)(
                             self, lane, failure)),
              failure);
    return failure->message[0] ? FAIL(error, PYRA_ERROR_DEVICE, "%s", failure->message) : PYRA_OK;
}

static pyra_status preload(backend *base, const backend_job *job, size_t filled_bytes,
                           pyra_error *error)
{
    cuda_backend *self = (cuda_backend *)base;
    const cuda_device *device = &self->computer.space.device;
    return blame(job, IN_CONTEXT(device, error, upload(self, job, filled_bytes, error)), error);
}

/* PYRA_AGAIN where the time has come first. */
static pyra_status poll_event(const cuda_device *device, CUevent event, int64_t until_ns,
                              pyra_error *error)
{
    CUresult state;
    do
        state = device->cuEventQuery(event);
    while (state == CUDA_ERROR_NOT_READY && monotonic_ns() < until_ns);
    return state == CUDA_ERROR_NOT_READY ? PYRA_AGAIN
                                         : cuda_check(device, state, "cuEventQuery", error);
}

static pyra_status await_frame(const cuda_workspace *space, const cuda_lane *lane,
                               backend_result *result, pyra_error *error)
{
    const cuda_device *device = &space->device;
    const backend_job *job = &lane->job;
    if (job->route.mode != DEVICE_QUEUED) {
        int64_t until_ns = monotonic_ns() + POLL_NS;
        const size_t bytes = job->gauge.word && lane->bay ? space->plan.output_bytes : 0;
        for (size_t done = 0;
             bytes && done * slice_bytes(bytes) < bytes &&
             poll_event(device, lane->bay->slices[done], until_ns, NULL) == PYRA_OK;
             until_ns = monotonic_ns() + POLL_NS)
            *job->gauge.word = job->gauge.mark + ++done;

        const pyra_status status = poll_event(device, lane->events[DELIVERED], until_ns, error);
        RETURN_IF_FAILED(status);
        if (status == PYRA_AGAIN)
            CUDA_TRY(cuEventSynchronize, lane->events[DELIVERED]);
        float compute_ms;
        CUDA_TRY(cuEventElapsedTime, &compute_ms, lane->events[BEGUN], lane->events[COMPUTED]);
        result->compute_ns = (int64_t)((double)compute_ms * NS_PER_MS);
    }
    if (space->plan.has_readings)
        take_readings(space, lane, result);
    return PYRA_OK;
}

static uint64_t checksum(const cuda_backend *self, const void *data, size_t bytes)
{
    const bool is_busy = self->started - self->finished > 1;
    team_stay_awake(self->checksum_team, is_busy ? monotonic_ns() + NEXT_CHECKSUM_NS : 0);
    return host_checksum(self->checksum_team, data, bytes);
}

/* Both computations read one table, which stays on the card. A spoilt one is sent again. */
static bool keeps_calibration(cuda_backend *self, const cuda_lane *lane)
{
    cuda_workspace *space = &self->computer.space;
    const job_calibration *given = &lane->job.calibration;
    const size_t bytes = space->plan.buffer_bytes[BUFFER_CALIBRATION];
    if (!bytes || !given->number)
        return true;
    if (given->number != self->summed_calibration)
        self->calibration_checksum = checksum(self, given->table, bytes);
    self->summed_calibration = given->number;
    if (lane->mailbox->findings.calibration_checksum == self->calibration_checksum)
        return true;
    space->calibration_number = self->summed_calibration = 0;
    return false;
}

static pyra_status finish_lane(cuda_backend *self, const cuda_lane *lane, backend_result *result,
                               pyra_error *error)
{
    const cuda_workspace *space = &self->computer.space;
    const frame_plan *plan = &space->plan;
    const backend_job *job = &lane->job;
    *result = (backend_result){.cell = (lane->cell + 1) % LARGER(space->cells.count, 1),
                               .has_lost_state = lane->has_lost_state};
    if (job->route.mode == DEVICE_QUEUED && !plan->has_readings)
        return PYRA_OK;
    const int checks_copies = job->verify && job->route.mode == DEVICE_NONE;
    const uint64_t input_checksum =
        checks_copies ? checksum(self, job->input, plan->input_bytes) : 0;

    const pyra_status status =
        IN_CONTEXT(&space->device, error, await_frame(space, lane, result, error));
    if (status != PYRA_OK)
        return blame(job, status, error);

    if (corruption_for(space, job) == IN_DOWNLOAD) {
        const layout_bit bit = layout_pick_bit(&plan->output, job->frame_number);
        ((uint8_t *)job->output)[bit.offset_bytes] ^= bit.mask;
    }
    if (!job->verify)
        return PYRA_OK;
    const pyra_gpu_findings *findings = &lane->mailbox->findings;
    if (!keeps_calibration(self, lane))
        result->mismatch = "the calibration changed on the card";
    else if (checks_copies && findings->input_checksum != input_checksum)
        result->mismatch = "the frame changed on its way to the card";
    else if (findings->computations_differ)
        result->mismatch = "two computations of the frame differ";
    else if (checks_copies &&
             findings->output_checksum != checksum(self, job->output, plan->output_bytes))
        result->mismatch = "the result changed on its way from the card";
    return PYRA_OK;
}

static pyra_status finish(backend *base, backend_result *result, pyra_error *error)
{
    cuda_backend *self = (cuda_backend *)base;
    const cuda_workspace *space = &self->computer.space;
    const pyra_status status = finish_lane(
        self, &space->lanes[self->finished % (uint64_t)space->options.lanes], result, error);
    self->finished++;
    checkpoint_note_frames(-1);
    return status;
}

static pyra_status copy_state(const cuda_computer *self, const cuda_computer *from,
                              pyra_error *error)
{
    const cuda_device *device = &self->space.device;
    const cuda_bank *bank = from->space.banks;
    const cuda_buffer *state = &self->space.cells.at[self->space.cells.current];
    const cuda_buffer *kept = &from->space.cells.at[from->space.cells.current];
    const size_t bytes =
        SMALLER(kept->bytes, plan_kept_state_bytes(&self->space.plan, &from->space.plan));
    if (bank->is_away) /* frames that were only queued */
        CUDA_TRY(cuStreamWaitEvent, bank->stream, bank->idle, 0);
    CUDA_TRY(cuMemsetD8Async, state->address, 0, state->bytes, bank->stream);
    if (bytes)
        CUDA_TRY(cuMemcpyDtoDAsync, state->address, kept->address, bytes, bank->stream);
    return CUDA_CALL(device, error, cuStreamSynchronize, bank->stream);
}

static pyra_status inherit(backend *base, const backend *previous, pyra_error *error)
{
    const cuda_computer *self = &((cuda_backend *)base)->computer;
    return IN_CONTEXT(&self->space.device, error,
                      copy_state(self, &((const cuda_backend *)previous)->computer, error));
}

static bool save(backend *base, const checkpoint_order *order)
{
    const cuda_workspace *space = &((cuda_backend *)base)->computer.space;
    return IN_CONTEXT(&space->device, NULL,
                      checkpoint_save(&space->cells, order) ? PYRA_OK : PYRA_AGAIN) == PYRA_OK;
}

static void shed(backend *base)
{
    cuda_backend *self = (cuda_backend *)base;
    self->preloaded_bytes = 0;
    IN_CONTEXT(&self->computer.space.device, NULL, workspace_strip(&self->computer.space));
    show_cells(self);
}

static void show_in_hatch(cuda_backend *self, bool is_shown)
{
    device_hatch *hatch = self->computer.space.borrowed.hatch;
    if (!hatch)
        return;
    pthread_mutex_lock(&hatch->lock);
    if (is_shown || hatch->hardware == &self->base)
        hatch->hardware = is_shown ? &self->base : NULL;
    pthread_mutex_unlock(&hatch->lock);
}

static void close_backend(backend *base)
{
    cuda_backend *self = (cuda_backend *)base;
    show_in_hatch(self, false);
    checkpoint_note_frames(-(int)(self->started - self->finished));
    workspace_close(&self->computer.space);
    team_close(self->checksum_team);
    free(self);
}

static uint64_t device_used_bytes(backend *base)
{
    const cuda_device *device = &((cuda_backend *)base)->computer.space.device;
    size_t free_bytes = 0, total_bytes = 0;
    IN_CONTEXT(device, NULL, cuda_device_memory(device, &free_bytes, &total_bytes, NULL));
    return total_bytes - free_bytes;
}

pyra_status cuda_backend_open(const frame_plan *plan, const backend_options *options,
                              backend **opened, pyra_error *error)
{
    cuda_backend *self = calloc(1, sizeof *self);
    if (!self)
        return FAIL_MEMORY(error, sizeof *self, "the CUDA back end");
    self->base = (backend){.start = start,
                           .finish = finish,
                           .inherit = inherit,
                           .close = close_backend,
                           .kind = PYRA_BACKEND_CUDA,
                           .device_used_bytes = device_used_bytes,
                           .save = save,
                           .preload = preload,
                           .shed = shed};
    cuda_workspace *space = &self->computer.space;
    pyra_status status = workspace_open(space, plan, options, error);
    if (status == PYRA_OK && options->can_verify) {
        const int available = options->threads > 0 ? options->threads : usable_cores();
        const int useful = (int)divide_up(plan->input_bytes, BYTES_WORTH_A_THREAD);
        /* A quarter of the cores is left to the threads that feed the card. */
        status = team_open(SMALLER(useful, available - available / 4), &self->checksum_team, error);
    }
    if (status != PYRA_OK) {
        close_backend(&self->base);
        return status == PYRA_ERROR_DEVICE ? PYRA_ERROR_BACKEND : status;
    }
    (void)snprintf(self->base.description, sizeof self->base.description, "%s (sm_%d)%s",
                   space->device.name, space->device.architecture,
                   space->pinned_count < options->span_count ? ", host memory not pinned" : "");
    show_cells(self);
    show_in_hatch(self, true);
    *opened = &self->base;
    return PYRA_OK;
}
