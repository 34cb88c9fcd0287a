#include "device.h"

#include "backend.h"
#include "fork.h"
#include "resources.h"
#include "sizes.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define OLDEST_TOOLKIT 12000

/* cuda.h defines most names as macros for their current versions, which are the symbols to find. */
#define QUOTE(symbol) #symbol
#define DRIVER_SYMBOL(name) {QUOTE(name), offsetof(cuda_device, name)},

static const struct {
    const char *name;
    size_t offset;
} driver_symbols[] = {CUDA_DRIVER_CALLS(DRIVER_SYMBOL)};

pyra_status cuda_check(const cuda_device *device, CUresult result, const char *call,
                       pyra_error *error)
{
    if (result == CUDA_SUCCESS)
        return PYRA_OK;
    const char *name = NULL, *text = NULL;
    device->cuGetErrorName(result, &name);
    device->cuGetErrorString(result, &text);
    return FAIL(error, result == CUDA_ERROR_OUT_OF_MEMORY ? PYRA_ERROR_MEMORY : PYRA_ERROR_DEVICE,
                "%s: %s (%s, %d)", call, text ? text : "unknown error", name ? name : "CUDA error",
                (int)result);
}

void cuda_blame_old_driver(const cuda_device *device, const char *symptom, pyra_error *error)
{
    describe_failure(error,
                     "the NVIDIA driver, for CUDA %d.%d, is too old for this build (%s): upgrade "
                     "the driver to one for CUDA %d.%d%s",
                     MAJOR_AND_MINOR(device->driver_version), symptom,
                     MAJOR_AND_MINOR(CUDA_VERSION),
                     device->driver_version >= OLDEST_TOOLKIT
                         ? ", or rebuild with a toolkit of the driver's version"
                         : "");
}

static pyra_status load_driver(cuda_device *device, pyra_error *error)
{
    /* Never unloaded: it has threads of its own. */
    void *library = library_open("libcuda.so.1", RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
    if (!library)
        return FAIL(error, PYRA_ERROR_BACKEND, "there is no NVIDIA driver (libcuda.so.1)");
    const char *missing = NULL;
    for (size_t i = 0; i < COUNT_OF(driver_symbols) && !missing; i++) {
        void *address = dlsym(library, driver_symbols[i].name);
        memcpy((char *)device + driver_symbols[i].offset, (void *)&address, sizeof address);
        missing = address ? NULL : driver_symbols[i].name;
    }
    library_close(library);
    if (device->cuDriverGetVersion &&
        device->cuDriverGetVersion(&device->driver_version) == CUDA_ERROR_STUB_LIBRARY)
        return FAIL(error, PYRA_ERROR_BACKEND,
                    "there is no NVIDIA driver: libcuda.so.1 is the toolkit's stub, for linking");
    if (!missing)
        return PYRA_OK;
    char symptom[64];
    (void)snprintf(symptom, sizeof symptom, "it lacks %s", missing);
    cuda_blame_old_driver(device, symptom, error);
    return PYRA_ERROR_BACKEND;
}

static pyra_status read_properties(cuda_device *device, int index, pyra_error *error)
{
    int count = 0, major = 0, minor = 0;
    CUDA_TRY(cuInit, 0);
    CUDA_TRY(cuDeviceGetCount, &count);
    if (count == 0)
        return FAIL(error, PYRA_ERROR_BACKEND, "the NVIDIA driver finds no card");
    if (index < 0 || index >= count)
        return FAIL(error, PYRA_END, "there is no CUDA device %d; the last is %d", index,
                    count - 1);
    CUDA_TRY(cuDeviceGet, &device->handle, index);
    CUDA_TRY(cuDeviceGetName, device->name, sizeof device->name, device->handle);
    const struct {
        int *value;
        CUdevice_attribute attribute;
    } wanted[] = {
        {&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR},
        {&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR},
        {&device->is_integrated, CU_DEVICE_ATTRIBUTE_INTEGRATED},
        {&device->multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT},
        {&device->texture_align_bytes, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT},
    };
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        CUDA_TRY(cuDeviceGetAttribute, wanted[i].value, wanted[i].attribute, device->handle);
    device->architecture = 10 * major + minor;
    return PYRA_OK;
}

bool cuda_driver_exists(void)
{
    cuda_device device = {0};
    load_driver(&device, NULL); /* one that is too old still gives its version */
    return device.driver_version > 0;
}

pyra_status cuda_device_find(cuda_device *device, int index, pyra_error *error)
{
    memset(device, 0, sizeof *device);
    RETURN_IF_FAILED(load_driver(device, error));
    const pyra_status status = read_properties(device, index, error);
    return status < 0 ? PYRA_ERROR_BACKEND : status;
}

pyra_status cuda_device_open(cuda_device *device, int index, pyra_error *error)
{
    if (cuda_device_find(device, index, error) != PYRA_OK)
        return PYRA_ERROR_BACKEND;
    CUcontext context;
    CUDA_TRY(cuDevicePrimaryCtxRetain, &context, device->handle);
    device->context = context;
    return PYRA_OK;
}

void cuda_device_close(cuda_device *device)
{
    /* A reference, not a reset: the context lives on for a host that holds it too. */
    if (device->context)
        device->cuDevicePrimaryCtxRelease(device->handle);
    device->context = NULL;
}

/* In the default mode, a wait or an allocation here would spoil a graph that any thread of the host
 * is capturing. */
static _Thread_local CUstreamCaptureMode hosts_capture_mode;
static _Thread_local int times_entered;

pyra_status cuda_device_enter(const cuda_device *device, pyra_error *error)
{
    CUDA_TRY(cuCtxPushCurrent, device->context);
    if (times_entered++ == 0) {
        hosts_capture_mode = CU_STREAM_CAPTURE_MODE_RELAXED;
        device->cuThreadExchangeStreamCaptureMode(&hosts_capture_mode);
    }
    return PYRA_OK;
}

pyra_status cuda_device_leave(const cuda_device *device, pyra_status passed_on)
{
    if (--times_entered == 0)
        device->cuThreadExchangeStreamCaptureMode(&hosts_capture_mode);
    CUcontext left;
    device->cuCtxPopCurrent(&left);
    return passed_on;
}

pyra_status cuda_device_memory(const cuda_device *device, size_t *free_bytes, size_t *total_bytes,
                               pyra_error *error)
{
    CUDA_TRY(cuMemGetInfo, free_bytes, total_bytes);
    /* There the driver counts the page cache as used, though it gives way to an allocation. */
    const size_t available_bytes = device->is_integrated ? free_machine_bytes() : 0;
    *free_bytes = SMALLER(LARGER(*free_bytes, available_bytes), *total_bytes);
    return PYRA_OK;
}
