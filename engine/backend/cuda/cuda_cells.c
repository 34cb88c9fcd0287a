#include "cuda_cells.h"

#include "mapping.h"

#define LEAST_CELLS 2

size_t cuda_cells_bytes(const frame_plan *plan)
{
    return plan->has_state ? LEAST_CELLS * cell_bytes(plan) : 0;
}

pyra_status cuda_cells_allocate(cuda_cells *self, size_t spare_bytes, CUstream stream,
                                pyra_error *error)
{
    const cuda_device *device = self->device;
    if (!self->plan->has_state)
        return PYRA_OK;
    const size_t bytes = cell_bytes(self->plan);
    /* Further cells only let more frames be under way, so they leave most of the card to others. */
    const size_t count =
        SMALLER((size_t)self->options->vault_cells, LEAST_CELLS + spare_bytes / 16 / bytes);
    const bool has_vault = count && vault_create(&self->vault, device, count * bytes);
    self->seal = cell_seal(self->plan);
    self->count = has_vault ? (int)count : LEAST_CELLS;
    self->current = 0;
    self->foreign = 0;
    for (int cell = 0; cell < self->count; cell++) {
        if (has_vault)
            self->at[cell] =
                (cuda_buffer){self->vault.address + (size_t)cell * bytes, .is_borrowed = 1};
        else
            RETURN_IF_FAILED(buffer_allocate(device, &self->at[cell], bytes, stream, error));
        self->at[cell].bytes = self->plan->buffer_bytes[BUFFER_STATE];
    }
    if (has_vault)
        CUDA_TRY(cuMemsetD8Async, self->vault.address, 0, count * bytes, stream);
    return PYRA_OK;
}

void cuda_cells_free(cuda_cells *self)
{
    for (; self->count > 0; self->count--) {
        buffer_free(self->device, &self->at[self->count - 1]);
        self->frame_numbers[self->count - 1] = 0;
    }
    vault_close(&self->vault, self->device);
}

/* The result goes to that word of the current cell's trailer. */
static pyra_status enqueue_seal(const cuda_cells *self, check_kernel kernel, size_t word,
                                CUstream stream, pyra_error *error)
{
    pyra_seal arguments = self->seal;
    arguments.cell = self->at[self->current].address;
    arguments.result =
        arguments.cell + cell_seal_offset_bytes(self->plan) + word * sizeof(uint64_t);
    return checker_enqueue_seal(self->checker, kernel, &arguments, stream, error);
}

static pyra_status check_current(const cuda_cells *self, CUstream stream, bool *is_good,
                                 pyra_error *error)
{
    const cuda_device *device = self->device;
    struct {
        uint64_t seal, sum, is_spoilt;
    } found;
    const CUdeviceptr trailer =
        self->at[self->current].address + cell_seal_offset_bytes(self->plan);
    CUDA_TRY(cuMemsetD8Async, trailer + sizeof found.seal, 0, 2 * sizeof(uint64_t), stream);
    RETURN_IF_FAILED(enqueue_seal(self, CHECK_SEAL, 1, stream, error));
    RETURN_IF_FAILED(enqueue_seal(self, CHECK_PLANES, 2, stream, error));
    CUDA_TRY(cuMemcpyDtoHAsync, &found, trailer, sizeof found, stream);
    CUDA_TRY(cuStreamSynchronize, stream);
    *is_good = found.seal == found.sum && !found.is_spoilt;
    return PYRA_OK;
}

/* The copy is what is checked, since a worker gone wrong may still be writing the source. */
static pyra_status load(cuda_cells *self, const backend_job *job, CUstream stream, bool *is_good,
                        pyra_error *error)
{
    const cuda_device *device = self->device;
    const state_source *source = &job->source;
    const size_t bytes = cell_bytes(self->plan), offset_bytes = source->cell * bytes;
    const CUdeviceptr own = self->at[self->current].address;
    if (source->origin == STATE_IN_OWN_CELL && source->cell < self->count) {
        self->current = source->cell;
        return check_current(self, stream, is_good, error);
    }
    self->frame_numbers[self->current] = 0;
    self->foreign |= 1U << self->current;
    if (source->origin == STATE_IN_HOST_CELL && source->cell < self->options->host_cell_count) {
        map_pages(self->options->host_cells + offset_bytes, bytes);
        CUDA_TRY(cuMemcpyHtoDAsync, own, self->options->host_cells + offset_bytes, bytes, stream);
        return check_current(self, stream, is_good, error);
    }
    cuda_vault other;
    if (source->origin != STATE_IN_VAULT || source->cell >= source->cell_count ||
        !vault_attach(&other, device, source->cell_count * bytes, job->vault_file))
        return PYRA_OK;
    pyra_status status = CUDA_CALL(device, error, cuMemcpyDtoDAsync, own,
                                   other.address + offset_bytes, bytes, stream);
    if (status == PYRA_OK)
        status = check_current(self, stream, is_good, error);
    vault_close(&other, device);
    return status;
}

static pyra_status take_board(const cuda_cells *self, CUstream stream, pyra_error *error)
{
    const cuda_device *device = self->device;
    const frame_plan *plan = self->plan;
    for (const plan_step *step = plan->steps; step < plan->steps + plan->step_count; step++)
        if (self->options->board && board_offset_bytes(step) >= 0)
            CUDA_TRY(cuMemcpyHtoDAsync,
                     self->at[self->current].address + step->summary_offset_bytes,
                     self->options->board + board_offset_bytes(step), step->plugin->summary_bytes,
                     stream);
    return enqueue_seal(self, CHECK_SEAL, 0, stream, error); /* others may yet inherit this cell */
}

pyra_status cuda_cells_begin(cuda_cells *self, const backend_job *job, CUstream stream,
                             bool *has_lost_state, pyra_error *error)
{
    const cuda_device *device = self->device;
    bool is_good = job->source.origin == STATE_GOES_ON;
    if (!is_good)
        RETURN_IF_FAILED(load(self, job, stream, &is_good, error));
    *has_lost_state = !is_good;
    const cuda_buffer *current = &self->at[self->current];
    if (!is_good || job->restart_state) {
        self->frame_numbers[self->current] = 0;
        CUDA_TRY(cuMemsetD8Async, current->address, 0, cell_bytes(self->plan), stream);
    }
    const int next = (self->current + 1) % self->count;
    self->frame_numbers[next] = job->frame_number;
    if (self->foreign >> next & 1) /* kernels would leave them, and verification compares all */
        CUDA_TRY(cuMemsetD8Async, self->at[next].address, 0, cell_bytes(self->plan), stream);
    self->foreign &= ~(1U << next);
    return job->source.takes_board ? take_board(self, stream, error) : PYRA_OK;
}

pyra_status cuda_cells_end(cuda_cells *self, CUstream stream, pyra_error *error)
{
    self->current = (self->current + 1) % self->count;
    return self->vault.address ? enqueue_seal(self, CHECK_SEAL, 0, stream, error) : PYRA_OK;
}
