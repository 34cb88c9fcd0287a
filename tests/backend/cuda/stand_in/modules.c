/* Which code of a fatbin a card and its driver accept. The fatbin is taken to come from the toolkit
 * that the stand-in was built with. */
#include "kernels.h"
#include "memory.h"

#include "sizes.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FATBIN_MAGIC 0xba55ed50
#define COLD_COMPILE_US 6500000
#define MAX_FUNCTIONS 64
#define CONSTANT_BANK_BYTES 65536

typedef struct fatbin_header {
    uint32_t magic;
    uint16_t version, header_bytes;
    uint64_t body_bytes;
} fatbin_header;

enum { ENTRY_PTX = 1, ENTRY_MACHINE_CODE };

typedef struct fatbin_entry {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t body_bytes;
    uint32_t unused[3];
    int32_t architecture;
} fatbin_entry;

struct CUmod_st {
    CUdeviceptr constant_bank; /* the step, and then the effect's constants */
    int compiled_for, function_count;
    struct CUfunc_st functions[MAX_FUNCTIONS];
};

/* PTX serves any later card. Machine code serves later minor versions, except on Tegra. */
static int best_entry(const fatbin_header *fatbin, int kind, const machine *played)
{
    const int card = played->architecture;
    const int oldest = kind == ENTRY_PTX ? 0 : played->is_integrated ? card : card / 10 * 10;
    int best = 0;
    const char *at = (const char *)fatbin + fatbin->header_bytes, *end = at + fatbin->body_bytes;
    for (fatbin_entry entry; at < end; at += entry.header_bytes + entry.body_bytes) {
        memcpy(&entry, at, sizeof entry);
        if (entry.kind == kind && entry.architecture >= oldest && entry.architecture <= card)
            best = LARGER(best, entry.architecture);
    }
    return best;
}

static CUresult compile_ptx(const machine *played)
{
    if (getenv("CUDA_DISABLE_PTX_JIT"))
        return CUDA_ERROR_JIT_COMPILATION_DISABLED;
    if (played->driver_version < CUDA_VERSION)
        return CUDA_ERROR_UNSUPPORTED_PTX_VERSION;
    const char *cold_file = getenv("STAND_IN_COLD_FILE");
    if (cold_file && access(cold_file, F_OK) == 0) {
        usleep(COLD_COMPILE_US);
        unlink(cold_file);
    }
    return CUDA_SUCCESS;
}

static CUresult choose_code(const fatbin_header *fatbin, int *compiled_for)
{
    const machine played = this_machine();
    if (fatbin->magic != FATBIN_MAGIC)
        return CUDA_ERROR_INVALID_IMAGE;
    *compiled_for = played.compiled_for;
    if (*compiled_for)
        return CUDA_SUCCESS;
    *compiled_for = best_entry(fatbin, ENTRY_MACHINE_CODE, &played);
    if (*compiled_for)
        return played.driver_version / 1000 < CUDA_VERSION / 1000 ? CUDA_ERROR_INVALID_IMAGE
                                                                  : CUDA_SUCCESS;
    *compiled_for = best_entry(fatbin, ENTRY_PTX, &played);
    return *compiled_for ? compile_ptx(&played) : CUDA_ERROR_NO_BINARY_FOR_GPU;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    struct CUmod_st loaded = {0};
    TRY(context_state());
    if (*(const char *)image != '.') /* a host's own PTX */
        TRY(choose_code(image, &loaded.compiled_for));
    TRY(cuMemAlloc(&loaded.constant_bank, CONSTANT_BANK_BYTES));
    stand_in_counted.allocations--; /* it is the driver's own */
    *module = malloc(sizeof loaded);
    if (!*module)
        return CUDA_ERROR_OUT_OF_MEMORY;
    **module = loaded;
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule hmod)
{
    const CUresult result = cuMemFree(hmod->constant_bank);
    free(hmod);
    return result;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
    if (hmod->function_count == MAX_FUNCTIONS)
        abort();
    *hfunc = &hmod->functions[hmod->function_count++];
    **hfunc = (struct CUfunc_st){kernel_named(name),
                                 (const pyra_gpu_step *)device_bytes(hmod->constant_bank, 1),
                                 hmod->compiled_for};
    return context_state();
}

CUresult cuModuleGetGlobal(CUdeviceptr *dptr, size_t *bytes, CUmodule hmod, const char *name)
{
    const bool is_step = strcmp(name, PYRA_GPU_STEP_SYMBOL) == 0;
    if (!is_step && strcmp(name, PYRA_GPU_CONSTANTS_SYMBOL) != 0)
        return CUDA_ERROR_NOT_FOUND;
    *dptr = hmod->constant_bank + (is_step ? 0 : sizeof(pyra_gpu_step));
    if (bytes)
        *bytes = is_step ? sizeof(pyra_gpu_step) : CONSTANT_BANK_BYTES - sizeof(pyra_gpu_step);
    return context_state();
}

CUresult cuFuncGetAttribute(int *pi, CUfunction_attribute attrib, CUfunction hfunc)
{
    *pi = hfunc->compiled_for;
    return attrib == CU_FUNC_ATTRIBUTE_PTX_VERSION ? context_state() : CUDA_ERROR_INVALID_VALUE;
}
