/* A libcuda.so.1 in front of a real driver, which denies the calls that STAND_IN_DENY names and
 * leaves a file of that name in STAND_IN_DENIALS. dlsym finds every other call in the real driver,
 * because this library depends on it. `deny` sets that up. */
#include "stand_in.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool denies(const char *call)
{
    const char *denied = getenv("STAND_IN_DENY"), *folder = getenv("STAND_IN_DENIALS");
    if (!denied || !folder || !strstr(denied, call))
        return false;
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/%s", folder, call);
    close(open(path, O_CREAT | O_WRONLY | O_CLOEXEC, 0600));
    return true;
}

/* cuda.h turns a call's name into its symbol. */
#define QUOTE(symbol) #symbol
#define DENY_OR_FORWARD(call, failure, ...)                                                        \
    (denies(#call) ? (failure) : ((__typeof__(call) *)dlsym(RTLD_NEXT, QUOTE(call)))(__VA_ARGS__))

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags)
{
    return DENY_OR_FORWARD(cuMemHostAlloc, CUDA_ERROR_OUT_OF_MEMORY, pp, bytesize, Flags);
}

CUresult cuMemHostRegister(void *p, size_t bytesize, unsigned Flags)
{
    return DENY_OR_FORWARD(cuMemHostRegister, CUDA_ERROR_OUT_OF_MEMORY, p, bytesize, Flags);
}

CUresult cuIpcGetMemHandle(CUipcMemHandle *pHandle, CUdeviceptr dptr)
{
    return DENY_OR_FORWARD(cuIpcGetMemHandle, CUDA_ERROR_NOT_SUPPORTED, pHandle, dptr);
}

CUresult cuMemExportToShareableHandle(void *shareableHandle, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType handleType,
                                      unsigned long long flags)
{
    return DENY_OR_FORWARD(cuMemExportToShareableHandle, CUDA_ERROR_NOT_SUPPORTED, shareableHandle,
                           handle, handleType, flags);
}

CUresult cuIpcOpenMemHandle(CUdeviceptr *pdptr, CUipcMemHandle handle, unsigned Flags)
{
    return DENY_OR_FORWARD(cuIpcOpenMemHandle, CUDA_ERROR_INVALID_VALUE, pdptr, handle, Flags);
}
