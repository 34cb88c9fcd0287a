#include "machine.h"

#include "sizes.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

stand_in_counts stand_in_counted;

static const machine machines[] = {
    {"h100", "Stand-in H100", 90, 132, 81920, CUDA_VERSION, .denied = ""},
    {"orin", "Stand-in Orin", 87, 8, 8192, CUDA_VERSION, .is_integrated = true,
     .denied = "cuIpcGetMemHandle cuIpcOpenMemHandle"},
    {"wsl2", "Stand-in under WSL2", 90, 46, 8192, CUDA_VERSION,
     .denied = "cuMemHostAlloc cuMemHostRegister"},
    {"blackwell", "Stand-in Blackwell", 120, 170, 32768, CUDA_VERSION, .denied = ""},
    {"old-driver", "Stand-in H100", 90, 132, 81920, CUDA_VERSION - 1000, .denied = ""},
    {"no-card", .driver_version = CUDA_VERSION, .init_result = CUDA_ERROR_NO_DEVICE},
    {"stub", .init_result = CUDA_ERROR_STUB_LIBRARY},
};

static _Atomic CUresult init_failure, context_fault;
static atomic_bool is_initialized;
static _Thread_local int contexts_pushed;

static void override(int *value, const char *variable)
{
    const char *text = getenv(variable);
    if (text)
        *value = (int)strtol(text, NULL, 10);
}

machine this_machine(void)
{
    const char *key = getenv("STAND_IN_MACHINE"), *card_file = getenv("STAND_IN_CARD_FILE");
    size_t index = 0;
    while (key && strcmp(machines[index].key, key) != 0)
        if (++index == COUNT_OF(machines))
            abort();
    machine played = machines[index];
    override(&played.architecture, "STAND_IN_ARCHITECTURE");
    override(&played.driver_version, "STAND_IN_DRIVER_VERSION");
    override(&played.memory_mib, "STAND_IN_MEMORY_MIB");
    override(&played.compiled_for, "STAND_IN_COMPILED_FOR");
    if (card_file && access(card_file, F_OK) != 0)
        played.init_result = CUDA_ERROR_NO_DEVICE;
    return played;
}

bool is_denied(const char *call)
{
    const char *also = getenv("STAND_IN_DENY");
    return strstr(this_machine().denied, call) || (also && strstr(also, call));
}

static CUresult driver_state(void)
{
    return is_initialized ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

CUresult context_state(void)
{
    TRY(driver_state());
    return contexts_pushed ? context_fault : CUDA_ERROR_INVALID_CONTEXT;
}

void context_spoil(CUresult fault)
{
    context_fault = fault;
}

CUresult cuInit(unsigned Flags)
{
    (void)Flags;
    if (!is_initialized && !init_failure)
        init_failure = this_machine().init_result;
    is_initialized = !init_failure;
    return init_failure;
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    if (this_machine().init_result == CUDA_ERROR_STUB_LIBRARY)
        return CUDA_ERROR_STUB_LIBRARY;
    *driverVersion = this_machine().driver_version;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    *count = 1;
    return driver_state();
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = 0;
    return ordinal ? CUDA_ERROR_INVALID_DEVICE : driver_state();
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    (void)dev;
    TRY(driver_state());
    strncpy(name, this_machine().card, (size_t)len);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    (void)dev;
    const machine played = this_machine();
    const struct {
        CUdevice_attribute attribute;
        int value;
    } known[] = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, played.architecture / 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, played.architecture % 10},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, played.multiprocessors},
        {CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT, 512},
        {CU_DEVICE_ATTRIBUTE_INTEGRATED, played.is_integrated},
    };
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (known[i].attribute == attrib) {
            *pi = known[i].value;
            return driver_state();
        }
    }
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev)
{
    (void)dev;
    *bytes = (size_t)this_machine().memory_mib << 20;
    return driver_state();
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    (void)dev;
    *pctx = (CUcontext)&context_fault;
    return driver_state();
}

CUresult cuDevicePrimaryCtxRelease(CUdevice dev)
{
    (void)dev;
    return driver_state();
}

CUresult cuCtxPushCurrent(CUcontext ctx)
{
    contexts_pushed += ctx != NULL;
    return ctx ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    contexts_pushed = ctx != NULL;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCtx(CUstream hStream, CUcontext *pctx)
{
    (void)hStream;
    return cuDevicePrimaryCtxRetain(pctx, 0);
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    static _Thread_local CUstreamCaptureMode present;
    const CUstreamCaptureMode previous = present;
    present = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

CUresult cuCtxSynchronize(void)
{
    return context_state();
}

CUresult cuCtxPopCurrent(CUcontext *pctx)
{
    if (!contexts_pushed)
        return CUDA_ERROR_INVALID_CONTEXT;
    contexts_pushed--;
    *pctx = (CUcontext)&context_fault;
    return CUDA_SUCCESS;
}
