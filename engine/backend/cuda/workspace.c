#include "workspace.h"

#include <stdlib.h>
#include <string.h>

#define MAX_BUFFERS (3 * MAX_BAYS + MAX_BANKS * BUFFER_PLACES)
#define MOST_BANK_BYTES ((size_t)256 << 20) /* a frame that needs more fills the card alone */

static bool is_in_cells(const frame_plan *plan, int place)
{
    return plan->has_state && (place == BUFFER_STATE || place == BUFFER_NEXT_STATE);
}

/* Gives each buffer its length, and returns how many there are. */
static int list_buffers(cuda_workspace *self, cuda_buffer *buffers[MAX_BUFFERS], size_t *all_bytes)
{
    const bool can_verify = self->options.can_verify;
    int count = 0;
    for (cuda_bay *bay = self->bays; bay < self->bays + self->bay_count; bay++) {
        (buffers[count++] = &bay->input)->bytes = self->plan.input_bytes;
        (buffers[count++] = &bay->output)->bytes = self->plan.output_bytes;
        (buffers[count++] = &bay->findings)->bytes = can_verify ? sizeof(pyra_gpu_findings) : 0;
    }
    for (cuda_bank *bank = self->banks; bank < self->banks + self->bank_count; bank++)
        for (int place = 0; place < BUFFER_PLACES; place++)
            if (!is_in_cells(&self->plan, place) &&
                (place != BUFFER_CALIBRATION || bank == self->banks))
                (buffers[count++] = &bank->places[place])->bytes =
                    plan_place_bytes(&self->plan, place, can_verify);
    *all_bytes = cuda_cells_bytes(&self->plan);
    for (int i = 0; i < count; i++)
        *all_bytes += buffers[i]->bytes;
    return count;
}

/* Further banks are a luxury, so they leave most of the free memory to others. */
static int count_banks(const cuda_workspace *self, size_t free_bytes)
{
    size_t bytes = 0;
    for (int place = 0; place < BUFFER_PLACES; place++)
        bytes += plan_place_bytes(&self->plan, place, false);
    const bool may_overlap = !self->plan.has_state && !self->options.can_verify &&
                             bytes <= SMALLER(MOST_BANK_BYTES, free_bytes / 32);
    return may_overlap ? SMALLER(self->options.lanes, MAX_BANKS) : 1;
}

static pyra_status allocate_buffers(cuda_workspace *self, pyra_error *error)
{
    const cuda_device *device = &self->device;
    size_t needed_bytes, free_bytes, total_bytes;
    RETURN_IF_FAILED(cuda_device_memory(device, &free_bytes, &total_bytes, error));
    self->bay_count = SMALLER(self->options.lanes, MAX_BAYS);
    self->bank_count = count_banks(self, free_bytes);
    cuda_buffer *buffers[MAX_BUFFERS];
    const int count = list_buffers(self, buffers, &needed_bytes);
    pyra_status status = needed_bytes > free_bytes ? PYRA_ERROR_MEMORY : PYRA_OK;
    for (int i = 0; i < count && status == PYRA_OK; i++)
        status = buffer_allocate(device, buffers[i], buffers[i]->bytes, self->upload, error);
    if (status == PYRA_OK)
        status = cuda_cells_allocate(&self->cells, free_bytes - needed_bytes, self->upload, error);
    if (status == PYRA_ERROR_MEMORY)
        return FAIL(error, status, "these frames need %zu bytes on the %s, and %zu are free",
                    needed_bytes, device->name, free_bytes);
    return status;
}

cuda_binding workspace_bind(cuda_workspace *self, const cuda_lane *lane, bool is_second)
{
    cuda_binding binding;
    for (plan_buffer buffer = 0; buffer < BUFFER_COUNT; buffer++) {
        const int place = buffer_place(buffer, is_second, false);
        const int cell = lane->cell + (place == BUFFER_NEXT_STATE);
        binding.buffers[buffer] = is_in_cells(&self->plan, place)
                                      ? &self->cells.at[cell % self->cells.count]
                                      : &lane->bank->places[place];
    }
    binding.buffers[BUFFER_INPUT] = lane->input;
    binding.buffers[BUFFER_CALIBRATION] = &self->banks[0].places[BUFFER_CALIBRATION];
    /* Verification compares whole buffers, and a borrowed one has anything between its rows. */
    if (!is_second)
        binding.buffers[BUFFER_OUTPUT] = lane->bay ? &lane->bay->output : lane->output;
    return binding;
}

static pyra_status open_bank(const cuda_device *device, cuda_bank *bank, pyra_error *error)
{
    if (!bank->stream)
        CUDA_TRY(cuStreamCreate, &bank->stream, CU_STREAM_NON_BLOCKING);
    if (!bank->idle)
        CUDA_TRY(cuEventCreate, &bank->idle, CU_EVENT_DISABLE_TIMING);
    return PYRA_OK;
}

pyra_status workspace_furnish(cuda_workspace *self, pyra_error *error)
{
    const cuda_device *device = &self->device;
    RETURN_IF_FAILED(allocate_buffers(self, error));
    for (int bank = 0; bank < self->bank_count; bank++)
        RETURN_IF_FAILED(open_bank(device, &self->banks[bank], error));
    for (int bay = 0; bay < self->bay_count; bay++) {
        cuda_lane lane = {.bank = &self->banks[bay % self->bank_count],
                          .bay = &self->bays[bay],
                          .input = &self->bays[bay].input};
        for (int is_second = 0; is_second <= (self->options.can_verify != 0); is_second++) {
            for (lane.cell = 0; lane.cell < LARGER(self->cells.count, 1); lane.cell++) {
                const cuda_binding binding = workspace_bind(self, &lane, is_second);
                RETURN_IF_FAILED(graphs_add(&self->graphs, &binding, error));
            }
        }
    }
    return CUDA_CALL(device, error, cuStreamSynchronize, self->upload);
}

pyra_status workspace_follow(const cuda_workspace *self, cuda_bank *bank, CUstream stream,
                             pyra_error *error)
{
    const cuda_device *device = &self->device;
    const bool is_home = stream == bank->stream;
    if (!bank->is_away && !is_home)
        CUDA_TRY(cuEventRecord, bank->idle, bank->stream);
    if (bank->is_away || !is_home)
        CUDA_TRY(cuStreamWaitEvent, stream, bank->idle, 0);
    bank->is_away &= !is_home;
    return PYRA_OK;
}

/* After a fault each of these calls fails, and there is nothing better to do than the next. */
pyra_status workspace_strip(cuda_workspace *self)
{
    const cuda_device *device = &self->device;
    for (cuda_bank *bank = self->banks; bank < self->banks + MAX_BANKS && bank->idle; bank++) {
        workspace_follow(self, bank, bank->stream, NULL);
        device->cuStreamSynchronize(bank->stream);
    }
    const CUstream others[] = {self->upload, self->download, self->graphs.capturing};
    for (size_t i = 0; i < COUNT_OF(others) && others[i]; i++)
        device->cuStreamSynchronize(others[i]);
    graphs_clear(&self->graphs);
    cuda_cells_free(&self->cells);
    cuda_buffer *buffers[MAX_BUFFERS];
    size_t bytes;
    for (int i = list_buffers(self, buffers, &bytes); i-- > 0;)
        buffer_free(device, buffers[i]);
    self->bank_count = self->bay_count = 0;
    self->calibration_number = 0;
    return PYRA_OK;
}

static pyra_status open_lanes(cuda_workspace *self, pyra_error *error)
{
    const cuda_device *device = &self->device;
    const size_t bytes = (size_t)self->options.lanes * sizeof *self->mailboxes;
    self->has_pinned_mailboxes =
        device->cuMemHostAlloc((void **)&self->mailboxes, bytes, 0) == CUDA_SUCCESS;
    if (!self->has_pinned_mailboxes)
        self->mailboxes = malloc(bytes);
    if (!self->mailboxes)
        return FAIL_MEMORY(error, bytes, "the frames under way");
    for (cuda_lane *lane = self->lanes; lane < self->lanes + self->options.lanes; lane++) {
        lane->mailbox = &self->mailboxes[lane - self->lanes];
        memset(lane->mailbox->readings, 0, sizeof lane->mailbox->readings);
        for (int event = 0; event < EVENTS; event++) {
            const unsigned timing =
                event == BEGUN || event == COMPUTED ? 0 : CU_EVENT_DISABLE_TIMING;
            CUDA_TRY(cuEventCreate, &lane->events[event],
                     timing | (event == DELIVERED ? CU_EVENT_BLOCKING_SYNC : 0));
        }
    }
    for (int i = 0; i < SMALLER(self->options.lanes, MAX_BAYS) * MAX_SLICES; i++)
        CUDA_TRY(cuEventCreate, &self->bays[i / MAX_SLICES].slices[i % MAX_SLICES],
                 CU_EVENT_DISABLE_TIMING);
    return PYRA_OK;
}

static pyra_status prepare(cuda_workspace *self, pyra_error *error)
{
    const cuda_device *device = &self->device;
    const backend_options *options = &self->options;
    self->graphs.program = &self->program;
    CUDA_TRY(cuStreamCreate, &self->upload, CU_STREAM_NON_BLOCKING);
    CUDA_TRY(cuStreamCreate, &self->download, CU_STREAM_NON_BLOCKING);
    CUDA_TRY(cuStreamCreate, &self->graphs.capturing, CU_STREAM_NON_BLOCKING);
    RETURN_IF_FAILED(program_open(&self->program, device, &self->plan, self->upload, error));
    RETURN_IF_FAILED(workspace_furnish(self, error));
    RETURN_IF_FAILED(open_lanes(self, error));
    if (options->devices)
        RETURN_IF_FAILED(
            borrowed_open(&self->borrowed, device, options->devices, &self->plan, error));

    /* Last, because it is slow, and a plan that will be refused need not wait for it. */
    for (const host_span *span = options->spans; span < options->spans + options->span_count;
         span++)
        if (device->cuMemHostRegister(span->data, span->bytes, 0) == CUDA_SUCCESS)
            self->pinned[self->pinned_count++] = span->data;
    return PYRA_OK;
}

static void destroy_events(const cuda_device *device, const CUevent *events, int count)
{
    for (int i = 0; i < count && events[i]; i++)
        device->cuEventDestroy(events[i]);
}

static pyra_status release(cuda_workspace *self)
{
    const cuda_device *device = &self->device;
    workspace_strip(self);
    const CUstream others[] = {self->upload, self->download, self->graphs.capturing};
    for (size_t i = 0; i < COUNT_OF(others) && others[i]; i++)
        device->cuStreamDestroy(others[i]);
    for (cuda_bank *bank = self->banks; bank < self->banks + MAX_BANKS && bank->stream; bank++) {
        device->cuStreamDestroy(bank->stream);
        destroy_events(device, &bank->idle, 1);
    }
    for (int lane = 0; lane < self->options.lanes; lane++)
        destroy_events(device, self->lanes[lane].events, EVENTS);
    for (int bay = 0; bay < MAX_BAYS; bay++)
        destroy_events(device, self->bays[bay].slices, MAX_SLICES);
    borrowed_close(&self->borrowed, device);
    regulars_close(&self->regulars, device);
    if (self->has_pinned_mailboxes)
        device->cuMemFreeHost(self->mailboxes);
    else
        free(self->mailboxes);
    for (int i = 0; i < self->pinned_count; i++)
        device->cuMemHostUnregister(self->pinned[i]);
    program_close(&self->program);
    return PYRA_OK;
}

pyra_status workspace_open(cuda_workspace *self, const frame_plan *plan,
                           const backend_options *options, pyra_error *error)
{
    self->plan = *plan;
    self->options = *options;
    self->cells = (cuda_cells){.device = &self->device,
                               .checker = &self->program.checker,
                               .plan = &self->plan,
                               .options = &self->options.state};
    RETURN_IF_FAILED(cuda_device_open(&self->device, options->device, error));
    return IN_CONTEXT(&self->device, error, prepare(self, error));
}

void workspace_close(cuda_workspace *self)
{
    if (self->device.context)
        IN_CONTEXT(&self->device, NULL, release(self));
    cuda_device_close(&self->device);
}
