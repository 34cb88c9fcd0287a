#include "memory.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_BLOCKS 1024
#define MAX_TEXELS ((size_t)1 << 28)
#define PAGE_CACHE_LEAVES_BYTES ((size_t)1 << 20)

/* NOLINTBEGIN(performance-no-int-to-ptr): the driver's addresses and textures are integers */

typedef struct block {
    char *start;
    size_t bytes;
    int file; /* -1 until it is exported */
    unsigned long long number;
} block;

typedef struct exported_block {
    pid_t owner;
    int file;
    size_t bytes;
} exported_block;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static block blocks[MAX_BLOCKS];
static unsigned long long blocks_made;
static atomic_size_t used_bytes;

static CUresult map_block(CUdeviceptr *address, size_t bytes, int file)
{
    char *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, file, 0);
    if (start == MAP_FAILED)
        return CUDA_ERROR_OUT_OF_MEMORY;
    pthread_mutex_lock(&lock);
    block *place = blocks;
    while (place->start)
        if (++place == blocks + MAX_BLOCKS)
            abort();
    *place = (block){start, bytes, -1, ++blocks_made};
    pthread_mutex_unlock(&lock);
    used_bytes += bytes;
    stand_in_counted.held++;
    *address = (CUdeviceptr)start;
    return CUDA_SUCCESS;
}

static block *find_block(CUdeviceptr address)
{
    block *found = NULL;
    pthread_mutex_lock(&lock);
    for (block *place = blocks; place < blocks + MAX_BLOCKS && !found; place++)
        if (address - (CUdeviceptr)place->start < place->bytes)
            found = place;
    pthread_mutex_unlock(&lock);
    return found;
}

char *device_bytes(CUdeviceptr address, size_t bytes)
{
    const block *found = find_block(address);
    return found && (char *)address + bytes <= found->start + found->bytes ? (char *)address : NULL;
}

static size_t unused_bytes(void)
{
    return ((size_t)this_machine().memory_mib << 20) - used_bytes;
}

/* On Tegra the page cache counts as used, though it gives way to an allocation. */
CUresult cuMemGetInfo(size_t *free, size_t *total)
{
    *free = this_machine().is_integrated ? PAGE_CACHE_LEAVES_BYTES : unused_bytes();
    TRY(cuDeviceTotalMem(total, 0));
    return context_state();
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    TRY(context_state());
    stand_in_counted.allocations++;
    if (!bytesize)
        return CUDA_ERROR_INVALID_VALUE;
    return bytesize > unused_bytes() ? CUDA_ERROR_OUT_OF_MEMORY : map_block(dptr, bytesize, -1);
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    block *found = find_block(dptr);
    if (!found || found->start != (char *)dptr)
        return CUDA_ERROR_INVALID_VALUE;
    pthread_mutex_lock(&lock);
    munmap(found->start, found->bytes);
    if (found->file >= 0)
        close(found->file);
    used_bytes -= found->bytes;
    *found = (block){0};
    pthread_mutex_unlock(&lock);
    stand_in_counted.held--;
    return context_state();
}

CUresult cuMemGetAddressRange(CUdeviceptr *pbase, size_t *psize, CUdeviceptr dptr)
{
    const block *found = find_block(dptr);
    if (!found)
        return CUDA_ERROR_NOT_FOUND;
    *pbase = (CUdeviceptr)found->start;
    *psize = found->bytes;
    return context_state();
}

/* NOLINTNEXTLINE(readability-non-const-parameter): as cuda.h has it */
CUresult cuPointerGetAttributes(unsigned numAttributes, CUpointer_attribute *attributes,
                                void **data, CUdeviceptr ptr)
{
    const block *found = find_block(ptr);
    for (unsigned i = 0; i < numAttributes; i++) {
        if (attributes[i] == CU_POINTER_ATTRIBUTE_BUFFER_ID)
            *(unsigned long long *)data[i] = found ? found->number : 0;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_CONTEXT)
            *(CUcontext *)data[i] = NULL;
        else
            *(unsigned *)data[i] = found && attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE
                                       ? CU_MEMORYTYPE_DEVICE
                                       : 0;
    }
    return context_state();
}

static CUresult pin(const char *call)
{
    TRY(context_state());
    if (is_denied(call))
        return CUDA_ERROR_OUT_OF_MEMORY;
    stand_in_counted.held++;
    return CUDA_SUCCESS;
}

CUresult cuMemHostRegister(void *p, size_t bytesize, unsigned Flags)
{
    (void)p, (void)bytesize, (void)Flags;
    return pin("cuMemHostRegister");
}

CUresult cuMemHostUnregister(void *p)
{
    (void)p;
    stand_in_counted.held--;
    return context_state();
}

CUresult cuMemHostAlloc(void **pp, size_t bytesize, unsigned Flags)
{
    (void)Flags;
    TRY(pin("cuMemHostAlloc"));
    return posix_memalign(pp, 4096, bytesize) ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}

CUresult cuMemAllocHost(void **pp, size_t bytesize)
{
    return cuMemHostAlloc(pp, bytesize, 0);
}

CUresult cuMemFreeHost(void *p)
{
    free(p);
    stand_in_counted.held--;
    return context_state();
}

/* Moves the block into a memfd, at the same address. */
static bool share(block *shared)
{
    shared->file = memfd_create("stand-in-device-memory", MFD_CLOEXEC);
    return write(shared->file, shared->start, shared->bytes) == (ssize_t)shared->bytes &&
           mmap(shared->start, shared->bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                shared->file, 0) != MAP_FAILED;
}

CUresult cuIpcGetMemHandle(CUipcMemHandle *pHandle, CUdeviceptr dptr)
{
    TRY(context_state());
    if (is_denied("cuIpcGetMemHandle"))
        return CUDA_ERROR_NOT_SUPPORTED;
    block *found = find_block(dptr);
    if (!found)
        return CUDA_ERROR_INVALID_VALUE;
    if (found->file < 0 && !share(found))
        return CUDA_ERROR_OUT_OF_MEMORY;
    const union {
        CUipcMemHandle handle;
        exported_block block;
    } exported = {.block = {getpid(), found->file, found->bytes}};
    *pHandle = exported.handle;
    return CUDA_SUCCESS;
}

CUresult cuIpcOpenMemHandle(CUdeviceptr *pdptr, CUipcMemHandle handle, unsigned Flags)
{
    (void)Flags;
    TRY(context_state());
    const union {
        CUipcMemHandle handle;
        exported_block block;
    } exported = {handle};
    if (is_denied("cuIpcOpenMemHandle") || exported.block.owner == getpid())
        return CUDA_ERROR_INVALID_VALUE;
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/fd/%d", exported.block.owner, exported.block.file);
    const int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return CUDA_ERROR_INVALID_VALUE;
    const CUresult result = map_block(pdptr, exported.block.bytes, file);
    close(file);
    return result;
}

CUresult cuIpcCloseMemHandle(CUdeviceptr dptr)
{
    return cuMemFree(dptr);
}

/* A handle is a memfd, and a reservation is a block that it is then mapped over. */
CUresult cuMemGetAllocationGranularity(size_t *granularity, const CUmemAllocationProp *prop,
                                       CUmemAllocationGranularity_flags option)
{
    (void)prop, (void)option;
    *granularity = (size_t)2 << 20;
    return context_state();
}

CUresult cuMemCreate(CUmemGenericAllocationHandle *handle, size_t size,
                     const CUmemAllocationProp *prop, unsigned long long flags)
{
    (void)prop, (void)flags;
    TRY(context_state());
    if (size > unused_bytes())
        return CUDA_ERROR_OUT_OF_MEMORY;
    const int file = memfd_create("stand-in-device-memory", MFD_CLOEXEC);
    *handle = (CUmemGenericAllocationHandle)file;
    return ftruncate(file, (off_t)size) == 0 ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

CUresult cuMemRelease(CUmemGenericAllocationHandle handle)
{
    return close((int)handle) == 0 ? context_state() : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemExportToShareableHandle(void *shareableHandle, CUmemGenericAllocationHandle handle,
                                      CUmemAllocationHandleType handleType,
                                      unsigned long long flags)
{
    (void)handleType, (void)flags;
    if (is_denied("cuMemExportToShareableHandle"))
        return CUDA_ERROR_NOT_SUPPORTED;
    *(int *)shareableHandle = fcntl((int)handle, F_DUPFD_CLOEXEC, 0);
    return context_state();
}

CUresult cuMemImportFromShareableHandle(CUmemGenericAllocationHandle *handle, void *osHandle,
                                        CUmemAllocationHandleType shHandleType)
{
    (void)shHandleType;
    TRY(context_state());
    const int file = is_denied("cuMemImportFromShareableHandle")
                         ? -1
                         : fcntl((int)(intptr_t)osHandle, F_DUPFD_CLOEXEC, 0);
    *handle = (CUmemGenericAllocationHandle)file;
    return file < 0 ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuMemAddressReserve(CUdeviceptr *ptr, size_t size, size_t alignment, CUdeviceptr addr,
                             unsigned long long flags)
{
    (void)alignment, (void)addr, (void)flags;
    TRY(context_state());
    return map_block(ptr, size, -1);
}

CUresult cuMemAddressFree(CUdeviceptr ptr, size_t size)
{
    (void)size;
    return cuMemFree(ptr);
}

CUresult cuMemMap(CUdeviceptr ptr, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
                  unsigned long long flags)
{
    (void)flags;
    const bool is_whole = lseek((int)handle, 0, SEEK_END) == (off_t)size && offset == 0;
    return is_whole && mmap((void *)ptr, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
                            (int)handle, 0) != MAP_FAILED
               ? context_state()
               : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemUnmap(CUdeviceptr ptr, size_t size)
{
    (void)ptr, (void)size;
    return context_state();
}

CUresult cuMemSetAccess(CUdeviceptr ptr, size_t size, const CUmemAccessDesc *desc, size_t count)
{
    (void)ptr, (void)size, (void)desc, (void)count;
    return context_state();
}

CUresult cuDeviceGetTexture1DLinearMaxWidth(size_t *maxWidthInElements, CUarray_format format,
                                            unsigned numChannels, CUdevice dev)
{
    (void)format, (void)numChannels, (void)dev;
    *maxWidthInElements = MAX_TEXELS;
    return CUDA_SUCCESS;
}

CUresult cuTexObjectCreate(CUtexObject *pTexObject, const CUDA_RESOURCE_DESC *pResDesc,
                           const CUDA_TEXTURE_DESC *pTexDesc,
                           const CUDA_RESOURCE_VIEW_DESC *pResViewDesc)
{
    (void)pTexDesc, (void)pResViewDesc;
    TRY(context_state());
    CUDA_RESOURCE_DESC *resource = malloc(sizeof *resource);
    if (!resource)
        return CUDA_ERROR_OUT_OF_MEMORY;
    *resource = *pResDesc;
    *pTexObject = (CUtexObject)resource;
    stand_in_counted.held++;
    return CUDA_SUCCESS;
}

CUresult cuTexObjectDestroy(CUtexObject texObject)
{
    free((void *)texObject);
    stand_in_counted.held--;
    return context_state();
}

const char *texture_bytes(CUtexObject texture, size_t offset_bytes, size_t bytes)
{
    const CUDA_RESOURCE_DESC *resource = (const CUDA_RESOURCE_DESC *)texture;
    if (!resource || offset_bytes + bytes > resource->res.linear.sizeInBytes)
        return NULL;
    return device_bytes(resource->res.linear.devPtr + offset_bytes, bytes);
}

/* NOLINTEND(performance-no-int-to-ptr) */
