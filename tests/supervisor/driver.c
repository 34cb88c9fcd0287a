#include "driver.h"

#include <dlfcn.h>

#define LOAD(function, name) (*(void **)&(function) = dlsym(library, name))

bool host_driver_open(host_driver *driver)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    int (*init)(unsigned) = NULL, (*retain)(void **, int) = NULL, (*make_current)(void *) = NULL;
    void *context = NULL;
    return library && LOAD(init, "cuInit") && LOAD(retain, "cuDevicePrimaryCtxRetain") &&
           LOAD(make_current, "cuCtxSetCurrent") &&
           LOAD(driver->free_and_total, "cuMemGetInfo_v2") &&
           LOAD(driver->allocate, "cuMemAlloc_v2") && LOAD(driver->release, "cuMemFree_v2") &&
           LOAD(driver->allocate_pinned, "cuMemAllocHost_v2") &&
           LOAD(driver->create_stream, "cuStreamCreate") &&
           LOAD(driver->upload, "cuMemcpyHtoDAsync_v2") &&
           LOAD(driver->download, "cuMemcpyDtoHAsync_v2") &&
           LOAD(driver->synchronize, "cuCtxSynchronize") && init(0) == 0 &&
           retain(&context, 0) == 0 && make_current(context) == 0;
}
