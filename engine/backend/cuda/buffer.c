#include "buffer.h"

#include "sizes.h"

pyra_status buffer_allocate(const cuda_device *device, cuda_buffer *buffer, size_t bytes,
                            CUstream stream, pyra_error *error)
{
    *buffer = (cuda_buffer){.bytes = bytes};
    if (!bytes)
        return PYRA_OK;
    CUDA_TRY(cuMemAlloc, &buffer->address, bytes);
    return CUDA_CALL(device, error, cuMemsetD8Async, buffer->address, 0, bytes, stream);
}

void buffer_free(const cuda_device *device, cuda_buffer *buffer)
{
    for (size_t i = 0; i < COUNT_OF(buffer->textures); i++)
        if (buffer->textures[i])
            device->cuTexObjectDestroy(buffer->textures[i]);
    if (buffer->address && !buffer->is_borrowed)
        device->cuMemFree(buffer->address);
    *buffer = (cuda_buffer){0};
}

static pyra_status create_texture(const cuda_device *device, const cuda_buffer *buffer,
                                  unsigned texel_bytes, CUtexObject *texture, pyra_error *error)
{
    size_t max_texels;
    CUDA_TRY(cuDeviceGetTexture1DLinearMaxWidth, &max_texels, CU_AD_FORMAT_UNSIGNED_INT32,
             texel_bytes / 4, device->handle);
    max_texels = SMALLER(max_texels, (size_t)INT32_MAX); /* kernels index with an int */
    if (buffer->bytes > max_texels * texel_bytes)
        return FAIL(error, PYRA_ERROR_LIMIT,
                    "these frames need a texture of %zu bytes, and the %s allows %zu",
                    buffer->bytes, device->name, max_texels * texel_bytes);
    if (buffer->address % (CUdeviceptr)device->texture_align_bytes)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "a texture must start on a multiple of %d bytes",
                    device->texture_align_bytes);

    const CUDA_RESOURCE_DESC resource = {.resType = CU_RESOURCE_TYPE_LINEAR,
                                         .res.linear = {.devPtr = buffer->address,
                                                        .format = CU_AD_FORMAT_UNSIGNED_INT32,
                                                        .numChannels = texel_bytes / 4,
                                                        .sizeInBytes = buffer->bytes}};
    const CUDA_TEXTURE_DESC sampling = {.filterMode = CU_TR_FILTER_MODE_POINT,
                                        .flags = CU_TRSF_READ_AS_INTEGER};
    return CUDA_CALL(device, error, cuTexObjectCreate, texture, &resource, &sampling, NULL);
}

pyra_status buffer_texture(const cuda_device *device, cuda_buffer *buffer, unsigned texel_bytes,
                           uint64_t *texture, pyra_error *error)
{
    CUtexObject *made = &buffer->textures[texel_bytes / 8];
    if (!*made)
        RETURN_IF_FAILED(create_texture(device, buffer, texel_bytes, made, error));
    *texture = *made;
    return PYRA_OK;
}
