#include "driver.h"

#include <dlfcn.h>

#define LOAD(function, name) (*(void **)&(function) = dlsym(library, name))

static const char hold_ptx[] = ".version 7.0\n.target sm_70\n.address_size 64\n"
                               ".entry hold(.param .u64 gate) {\n"
                               "    .reg .pred %waits;\n"
                               "    .reg .u32 %word;\n"
                               "    .reg .u64 %gate, %now, %end;\n"
                               "    ld.param.u64 %gate, [gate];\n"
                               "    mov.u64 %end, %globaltimer;\n"
                               "    add.u64 %end, %end, 5000000000;\n"
                               "again:\n"
                               "    ld.volatile.global.u32 %word, [%gate];\n"
                               "    mov.u64 %now, %globaltimer;\n"
                               "    setp.eq.u32 %waits, %word, 0;\n"
                               "    setp.lt.and.u64 %waits, %now, %end, %waits;\n"
                               "    @%waits bra again;\n"
                               "}\n";

static bool load_hold(host_driver *driver, void *library)
{
    int (*load)(void **, const void *) = NULL, (*find)(void **, void *, const char *) = NULL;
    void *module = NULL;
    return LOAD(load, "cuModuleLoadData") && LOAD(find, "cuModuleGetFunction") &&
           LOAD(driver->launch, "cuLaunchKernel") && load(&module, hold_ptx) == 0 &&
           find(&driver->hold, module, "hold") == 0;
}

int host_driver_hold(const host_driver *driver, uint64_t gate, void *stream)
{
    return driver->launch(driver->hold, 1, 1, 1, 1, 1, 1, 0, stream, (void *[]){&gate}, NULL);
}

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
           LOAD(driver->copy, "cuMemcpyDtoDAsync_v2") && LOAD(driver->query, "cuStreamQuery") &&
           LOAD(driver->synchronize, "cuCtxSynchronize") && init(0) == 0 &&
           retain(&context, 0) == 0 && make_current(context) == 0 && load_hold(driver, library);
}
