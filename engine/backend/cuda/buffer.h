/* Device memory, with the linear texture objects that read it. */
#ifndef ENGINE_BACKEND_CUDA_BUFFER_H
#define ENGINE_BACKEND_CUDA_BUFFER_H

#include "device.h"

typedef struct cuda_buffer {
    CUdeviceptr address;
    size_t bytes;
    CUtexObject textures[3]; /* of 4, 8 and 16 bytes a texel; made when first asked for */
    int is_borrowed;         /* the memory is someone else's to free */
} cuda_buffer;

/* Filled with zeros, in the order of `stream`. No bytes make an empty buffer. */
pyra_status buffer_allocate(const cuda_device *device, cuda_buffer *buffer, size_t bytes,
                            CUstream stream, pyra_error *error);
void buffer_free(const cuda_device *device, cuda_buffer *buffer);

/* PYRA_ERROR_LIMIT where the card's textures are too short. */
pyra_status buffer_texture(const cuda_device *device, cuda_buffer *buffer, unsigned texel_bytes,
                           uint64_t *texture, pyra_error *error);

static inline void *buffer_pointer(const cuda_buffer *buffer)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): only a kernel follows it */
    return (void *)buffer->address;
}

#endif
