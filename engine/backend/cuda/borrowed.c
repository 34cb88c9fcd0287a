#include "borrowed.h"

#include <string.h>

pyra_status borrowed_open(borrowed_buffers *self, const cuda_device *device,
                          const device_table *table, const frame_plan *plan, pyra_error *error)
{
    self->ready = table->ready;
    self->done = table->done;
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
        const cuda_buffer input = {
            .address = address, .bytes = plan->input_bytes, .is_borrowed = 1};
        if (lent->bytes >= plan->input_bytes)
            self->inputs[i] = input;
        if (lent->bytes >= plan->output_bytes) {
            self->outputs[i] = input;
            self->outputs[i].bytes = plan->output_bytes;
        }
    }
    return PYRA_OK;
}

void borrowed_close(borrowed_buffers *self, const cuda_device *device)
{
    for (int i = 0; i < MAX_DEVICE_BUFFERS; i++) {
        buffer_free(device, &self->inputs[i]);
        buffer_free(device, &self->outputs[i]);
        if (self->imports[i])
            device->cuIpcCloseMemHandle(self->imports[i]);
    }
}
