/* What the stand-in runs in place of device code. */
#ifndef TESTS_BACKEND_CUDA_STAND_IN_KERNELS_H
#define TESTS_BACKEND_CUDA_STAND_IN_KERNELS_H

#include "machine.h"

#include "cuda/abi.h"
#include "cuda/checks.h"
#include "seal.h"

typedef union kernel_arguments {
    pyra_gpu_launch effect;
    pyra_check_launch check;
    pyra_seal seal;
} kernel_arguments;

typedef struct kernel {
    const char *prefix; /* of its name */
    size_t argument_bytes;
    CUresult (*run)(const pyra_gpu_step *step, const kernel_arguments *arguments); /* the fault */
} kernel;

struct CUfunc_st {
    const kernel *code;
    const pyra_gpu_step *step; /* its module's */
    int compiled_for;
};

/* One that does nothing, for a name that it does not know. */
const kernel *kernel_named(const char *name);

#endif
