#include "borrowed.h"

#include <stdlib.h>
#include <string.h>

static cuda_buffer view_of(CUdeviceptr address, size_t bytes)
{
    return (cuda_buffer){address, bytes, .is_borrowed = 1};
}

static pyra_status find_berths(borrowed_buffers *self, const device_table *table,
                               const frame_plan *plan, CUdeviceptr address, pyra_error *error)
{
    self->berths = calloc((size_t)table->berths, sizeof *self->berths);
    if (!self->berths)
        return FAIL_MEMORY(error, (size_t)table->berths * sizeof *self->berths, "device frames");
    self->berth_count = table->berths;
    for (int berth = 0; berth < table->berths; berth++)
        for (int part = 0; part <= (table->is_exported ? BERTH_OUTPUTS : 1); part++)
            self->berths[berth][part] =
                view_of(address + berth_offset_bytes(table, plan, 1 + berth, part),
                        part ? plan->output_bytes : plan->input_bytes);
    return PYRA_OK;
}

pyra_status borrowed_open(borrowed_buffers *self, const cuda_device *device,
                          const device_table *table, const frame_plan *plan, pyra_error *error)
{
    self->hatch = table->hatch;
    for (int i = 0; i < table->count; i++) {
        const device_buffer *lent = &table->buffers[i];
        CUdeviceptr address = lent->address;
        if (table->is_exported) {
            CUipcMemHandle handle;
            memcpy(&handle, lent->handle, sizeof handle);
            CUDA_TRY(cuIpcOpenMemHandle, &address, handle, CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS);
            self->imports[i] = address;
            address += lent->offset_bytes;
        }
        if (i == OWN_BUFFER)
            RETURN_IF_FAILED(find_berths(self, table, plan, address, error));
        if (lent->bytes >= plan->input_bytes)
            self->inputs[i] = view_of(address, plan->input_bytes);
        if (lent->bytes >= plan->output_bytes)
            self->outputs[i] = view_of(address, plan->output_bytes);
    }
    return PYRA_OK;
}

void borrowed_close(borrowed_buffers *self, const cuda_device *device)
{
    for (int i = 0; i < self->berth_count * BERTH_PARTS; i++)
        buffer_free(device, &self->berths[i / BERTH_PARTS][i % BERTH_PARTS]);
    free(self->berths);
    for (size_t i = 0; i < COUNT_OF(self->imports); i++) {
        buffer_free(device, &self->inputs[i]);
        buffer_free(device, &self->outputs[i]);
        if (self->imports[i])
            device->cuIpcCloseMemHandle(self->imports[i]);
    }
}

bool borrowed_find(borrowed_buffers *self, frame_route route, cuda_buffer **input,
                   cuda_buffer **output)
{
    if (route.berth < 1 || route.berth > self->berth_count)
        return false;
    cuda_buffer *berth = self->berths[route.berth - 1];
    *input = route.input == OWN_BUFFER ? berth : &self->inputs[route.input];
    *output = route.output == OWN_BUFFER ? berth + 1 + route.worker : &self->outputs[route.output];
    return (*input)->address && (*output)->address;
}
