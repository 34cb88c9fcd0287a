/* Device memory that lasts for as long as any process holds its file, even one without CUDA. */
#ifndef ENGINE_BACKEND_CUDA_VAULT_H
#define ENGINE_BACKEND_CUDA_VAULT_H

#include "device.h"

typedef struct cuda_vault {
    CUdeviceptr address; /* 0 while there is none */
    size_t bytes;
    int file; /* of one that was created here; else -1 */
} cuda_vault;

/* Both are false where the driver cannot, and then leave none. `file` stays the caller's. */
bool vault_create(cuda_vault *self, const cuda_device *device, size_t bytes);
bool vault_attach(cuda_vault *self, const cuda_device *device, size_t bytes, int file);
void vault_close(cuda_vault *self, const cuda_device *device);

#endif
