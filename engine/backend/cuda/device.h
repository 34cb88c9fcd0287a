/* A CUDA card, through the driver. The driver is opened at run time, so the library starts where
 * there is none, and shares no runtime with its host. */
#ifndef ENGINE_BACKEND_CUDA_DEVICE_H
#define ENGINE_BACKEND_CUDA_DEVICE_H

#include "failure.h"

#include <cuda.h>
#include <stdbool.h>

/* Each is in every driver from CUDA 12.0 on, whichever CUDA 12 toolkit names it. */
/* clang-format off */
#define CUDA_DRIVER_CALLS(X)                                                                       \
    X(cuDriverGetVersion) X(cuGetErrorName) X(cuGetErrorString) X(cuInit) X(cuDeviceGetCount)      \
    X(cuDeviceGet) X(cuDeviceGetName) X(cuDeviceGetAttribute) X(cuDeviceTotalMem)                  \
    X(cuDeviceGetTexture1DLinearMaxWidth) X(cuDevicePrimaryCtxRetain) X(cuDevicePrimaryCtxRelease) \
    X(cuCtxPushCurrent) X(cuCtxPopCurrent) X(cuMemGetInfo) X(cuMemAlloc) X(cuMemFree)              \
    X(cuMemHostAlloc) X(cuMemFreeHost) X(cuMemHostRegister) X(cuMemHostUnregister)                 \
    X(cuMemsetD8Async) X(cuMemcpyHtoDAsync) X(cuMemcpyDtoHAsync) X(cuMemcpyDtoDAsync)              \
    X(cuMemcpy2DAsync) X(cuTexObjectCreate) X(cuTexObjectDestroy) X(cuModuleLoadData)              \
    X(cuModuleUnload) X(cuModuleGetFunction) X(cuModuleGetGlobal) X(cuFuncGetAttribute)            \
    X(cuLaunchKernelEx) X(cuStreamCreate) X(cuStreamDestroy)                                       \
    X(cuStreamSynchronize) X(cuStreamWaitEvent) X(cuStreamBeginCapture) X(cuStreamEndCapture)      \
    X(cuEventCreate) X(cuEventDestroy) X(cuEventRecord) X(cuEventQuery) X(cuEventSynchronize)      \
    X(cuEventElapsedTime) X(cuGraphInstantiateWithFlags) X(cuGraphUpload) X(cuGraphLaunch)         \
    X(cuGraphDestroy) X(cuGraphExecDestroy) X(cuMemGetAddressRange) X(cuIpcGetMemHandle)            \
    X(cuIpcOpenMemHandle) X(cuIpcCloseMemHandle) X(cuStreamGetCtx)                                \
    X(cuThreadExchangeStreamCaptureMode) X(cuMemGetAllocationGranularity) X(cuMemCreate)           \
    X(cuMemRelease) X(cuMemAddressReserve) X(cuMemAddressFree) X(cuMemMap) X(cuMemUnmap)           \
    X(cuMemSetAccess) X(cuMemExportToShareableHandle) X(cuMemImportFromShareableHandle)            \
    X(cuPointerGetAttributes)
/* clang-format on */

typedef struct cuda_device {
#define CUDA_DRIVER_FIELD(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
    CUDA_DRIVER_CALLS(CUDA_DRIVER_FIELD)
#undef CUDA_DRIVER_FIELD
    CUdevice handle;
    CUcontext context; /* the primary one, which a host's own CUDA code uses too */
    char name[256];
    int architecture;   /* 90 for sm_90 */
    int driver_version; /* 12020 for CUDA 12.2 */
    int is_integrated;  /* its memory is the host's, as on Jetson */
    int multiprocessors, texture_align_bytes;
} cuda_device;

/* Calls the driver. A failure is PYRA_ERROR_MEMORY or PYRA_ERROR_DEVICE, and names the call. */
#define CUDA_CALL(device, error, name, ...)                                                        \
    cuda_check(device, (device)->name(__VA_ARGS__), #name, error)
/* The same in a function that has `device` and `error`, and returns on failure. */
#define CUDA_TRY(name, ...)                                                                        \
    RETURN_IF_FAILED(cuda_check(device, device->name(__VA_ARGS__), #name, error))

pyra_status cuda_check(const cuda_device *device, CUresult result, const char *call,
                       pyra_error *error);

/* Finds a card without making a context. PYRA_END past the last; else errors are
 * PYRA_ERROR_BACKEND. */
pyra_status cuda_device_find(cuda_device *device, int index, pyra_error *error);

pyra_status cuda_device_open(cuda_device *device, int index, pyra_error *error);
void cuda_device_close(cuda_device *device);

/* Every other call to the driver is made with the context current. This evaluates `work`, a status,
 * in that way. */
#define IN_CONTEXT(device, error, work)                                                            \
    (cuda_device_enter(device, error) == PYRA_OK ? cuda_device_leave(device, work)                 \
                                                 : PYRA_ERROR_DEVICE)
pyra_status cuda_device_enter(const cuda_device *device, pyra_error *error);
pyra_status cuda_device_leave(const cuda_device *device, pyra_status passed_on);

/* What can still be allocated, and all that there is. */
pyra_status cuda_device_memory(const cuda_device *device, size_t *free_bytes, size_t *total_bytes,
                               pyra_error *error);

/* The arguments of "%d.%d" for a version such as 12020. */
#define MAJOR_AND_MINOR(version) (version) / 1000, (version) % 1000 / 10

/* Says that the driver is too old for this build, how that showed, and what to do. */
void cuda_blame_old_driver(const cuda_device *device, const char *symptom, pyra_error *error);

#endif
