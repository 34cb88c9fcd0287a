#include "vault.h"

#include "sizes.h"

#include <unistd.h>

#define AS_FILE CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR

static CUmemAllocationProp properties_of(const cuda_device *device)
{
    return (CUmemAllocationProp){.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                 .requestedHandleTypes = AS_FILE,
                                 .location = {CU_MEM_LOCATION_TYPE_DEVICE, device->handle}};
}

static bool measure(cuda_vault *self, const cuda_device *device, size_t bytes)
{
    const CUmemAllocationProp properties = properties_of(device);
    size_t unit_bytes = 0;
    *self = (cuda_vault){.file = -1};
    if (device->cuMemGetAllocationGranularity(&unit_bytes, &properties,
                                              CU_MEM_ALLOC_GRANULARITY_MINIMUM) != CUDA_SUCCESS)
        return false;
    self->bytes = round_up(bytes, unit_bytes);
    return true;
}

/* Ends the handle, whose memory the mapping then holds. */
static bool map(cuda_vault *self, const cuda_device *device, CUmemGenericAllocationHandle handle,
                CUmemAccess_flags flags)
{
    const CUmemAccessDesc access = {properties_of(device).location, flags};
    const bool is_mapped =
        device->cuMemAddressReserve(&self->address, self->bytes, 0, 0, 0) == CUDA_SUCCESS &&
        device->cuMemMap(self->address, self->bytes, 0, handle, 0) == CUDA_SUCCESS &&
        device->cuMemSetAccess(self->address, self->bytes, &access, 1) == CUDA_SUCCESS;
    device->cuMemRelease(handle);
    return is_mapped;
}

bool vault_create(cuda_vault *self, const cuda_device *device, size_t bytes)
{
    const CUmemAllocationProp properties = properties_of(device);
    CUmemGenericAllocationHandle handle;
    if (!measure(self, device, bytes) ||
        device->cuMemCreate(&handle, self->bytes, &properties, 0) != CUDA_SUCCESS)
        return false;
    if (device->cuMemExportToShareableHandle(&self->file, handle, AS_FILE, 0) != CUDA_SUCCESS)
        self->file = -1;
    if (map(self, device, handle, CU_MEM_ACCESS_FLAGS_PROT_READWRITE) && self->file >= 0)
        return true;
    vault_close(self, device);
    return false;
}

bool vault_attach(cuda_vault *self, const cuda_device *device, size_t bytes, int file)
{
    CUmemGenericAllocationHandle handle;
    void *as_pointer = (void *)(intptr_t)file; /* NOLINT(performance-no-int-to-ptr) */
    if (measure(self, device, bytes) &&
        device->cuMemImportFromShareableHandle(&handle, as_pointer, AS_FILE) == CUDA_SUCCESS &&
        map(self, device, handle, CU_MEM_ACCESS_FLAGS_PROT_READ))
        return true;
    vault_close(self, device);
    return false;
}

void vault_close(cuda_vault *self, const cuda_device *device)
{
    if (self->address) {
        device->cuMemUnmap(self->address, self->bytes);
        device->cuMemAddressFree(self->address, self->bytes);
    }
    if (self->bytes && self->file >= 0)
        close(self->file);
    *self = (cuda_vault){0};
}
