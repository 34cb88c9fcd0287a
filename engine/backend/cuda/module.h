/* One step's kernels, loaded on a card: which serves each role, and its constant memory. */
#ifndef ENGINE_BACKEND_CUDA_MODULE_H
#define ENGINE_BACKEND_CUDA_MODULE_H

#include "device.h"

#include "cuda/abi.h"
#include "step.h"

#include <stdbool.h>

typedef struct cuda_kernel {
    pyra_gpu_kernel shape;
    CUfunction
        function; /* NULL where the plugin has none for these frames, or is older than the role */
} cuda_kernel;

typedef struct cuda_module {
    CUmodule handle;
    CUdeviceptr constants;
    cuda_kernel kernels[PYRA_GPU_ROLES];
    bool overlaps; /* its kernels may start before the one ahead has ended */
} cuda_module;

/* Whether it reads the step's inputs and writes its output. Of a role, the first that does serves.
 */
bool module_kernel_fits(const pyra_gpu_kernel *kernel, const plan_step *step);

/* It starts as zeros. After an error too, the caller unloads the handle if there is one. */
pyra_status module_load(cuda_module *module, const cuda_device *device, const plan_step *step,
                        CUstream stream, pyra_error *error);

#endif
