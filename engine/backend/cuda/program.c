/* Loading a chain: which kernel serves each role, and what stands in constant memory. */
#include "program.h"

#include "sizes.h"

#include <string.h>

#define OVERLAP_ARCHITECTURE 90

static pyra_gpu_layout layout_of(const pyra_pixel_map *map)
{
    const pyra_channel_map *first = &map->channels[0];
    const int samples_apart = first->step_bytes / map->sample_bytes;
    if (map->has_alpha)
        return map->model == PYRA_MODEL_RGB && map->sample_bytes == 1 ? PYRA_LAYOUT_RGBA
                                                                      : PYRA_LAYOUT_ANY;
    if (map->model == PYRA_MODEL_GRAY && map->low_padding_bits)
        return PYRA_LAYOUT_GRAY10_HIGH;
    if (map->model == PYRA_MODEL_GRAY && samples_apart == 1)
        return (pyra_gpu_layout)(PYRA_LAYOUT_GRAY8 + map->sample_bytes / 2);
    if (map->model == PYRA_MODEL_RGB && samples_apart == 3)
        return map->sample_bytes == 1 ? PYRA_LAYOUT_RGB24 : PYRA_LAYOUT_RGB48;
    return map->sample_bytes == 4 ? PYRA_LAYOUT_FLOAT_PLANES : PYRA_LAYOUT_ANY;
}

static int kernel_fits(const pyra_gpu_kernel *kernel, const plan_step *step)
{
    for (int i = 0; i < step->setup.input_count; i++)
        if (kernel->input_layout != PYRA_LAYOUT_ANY &&
            kernel->input_layout != layout_of(&step->inputs[i]))
            return 0;
    const uint32_t needed = 1U << layout_of(&step->output) |
                            (step->output_transform.active ? 1U << PYRA_LAYOUT_ANY : 0);
    return !step->outputs || (kernel->output_layouts & needed) == needed;
}

static pyra_status choose_kernels(const cuda_device *device, const plan_step *step,
                                  program_step *loaded, pyra_error *error)
{
    const pyra_gpu_code *code = step->plugin->gpu;
    for (size_t i = 0; i < code->kernel_count; i++) {
        const pyra_gpu_kernel *shape =
            (const void *)((const char *)code->kernels + i * code->kernel_size);
        if (shape->role >= PYRA_GPU_ROLES || loaded->kernels[shape->role].shape ||
            !kernel_fits(shape, step))
            continue;
        loaded->kernels[shape->role].shape = shape;
        CUDA_TRY(cuModuleGetFunction, &loaded->kernels[shape->role].function, loaded->module,
                 shape->name);
    }
    for (int role = 0; role < PYRA_GPU_ROLES; role++)
        if (!loaded->kernels[role].shape)
            return FAIL(error, PYRA_ERROR_BACKEND, "the effect %s has no kernel for these frames",
                        step->plugin->effect->name);

    /* Older PTX has no waits in it, even when the driver compiles it for a new card. */
    int compiled_for;
    CUDA_TRY(cuFuncGetAttribute, &compiled_for, CU_FUNC_ATTRIBUTE_PTX_VERSION,
             loaded->kernels[PYRA_GPU_FINISH].function);
    loaded->overlaps = compiled_for >= OVERLAP_ARCHITECTURE;
    return PYRA_OK;
}

static pyra_status describe_step(const cuda_device *device, const plan_step *step,
                                 const pyra_level_map *levels, CUmodule module, CUstream stream,
                                 pyra_error *error)
{
    pyra_gpu_step described = {.taps = step->setup.taps,
                               .level_count = step->setup.levels,
                               .colors = step->setup.colors,
                               .planes = step->planes,
                               .output_layout = (int32_t)layout_of(&step->output),
                               .output = step->output,
                               .output_transform = step->output_transform};
    memcpy(described.inputs, step->inputs, sizeof described.inputs);
    memcpy(described.levels, levels, (size_t)step->setup.levels * sizeof *levels);
    CUdeviceptr address;
    size_t known_bytes; /* an older plugin knows fewer fields */
    CUDA_TRY(cuModuleGetGlobal, &address, &known_bytes, module, PYRA_GPU_STEP_SYMBOL);
    CUDA_TRY(cuMemcpyHtoDAsync, address, &described, SMALLER(known_bytes, sizeof described),
             stream);
    return CUDA_CALL(device, error, cuStreamSynchronize, stream);
}

pyra_status program_open(cuda_program *program, const cuda_device *device, const frame_plan *plan,
                         CUstream stream, pyra_error *error)
{
    program->device = device;
    program->plan = plan;
    level_plan_make(&program->levels, plan);
    for (int s = 0; s < plan->step_count; s++) {
        const plan_step *step = &plan->steps[s];
        const pyra_level_map *levels = program->levels.steps[s];
        const pyra_gpu_code *code = step->plugin->gpu;
        const char *name = step->plugin->effect->name;
        program_step *loaded = &program->steps[s];
        if (!code)
            return FAIL(error, PYRA_ERROR_BACKEND,
                        "the effect %s has no GPU code: its plugin was built without nvcc", name);
        RETURN_IF_FAILED(cuda_module_load(device, code->fatbin, code->architectures, name,
                                          &loaded->module, error));
        RETURN_IF_FAILED(choose_kernels(device, step, loaded, error));
        RETURN_IF_FAILED(describe_step(device, step, levels, loaded->module, stream, error));
        CUDA_TRY(cuModuleGetGlobal, &loaded->constants, NULL, loaded->module,
                 PYRA_GPU_CONSTANTS_SYMBOL);
    }
    return PYRA_OK;
}

void program_close(cuda_program *program)
{
    for (int s = 0; s < PYRA_MAX_STEPS; s++)
        if (program->steps[s].module)
            program->device->cuModuleUnload(program->steps[s].module);
}

pyra_status program_set_constants(const cuda_program *program, const void *constants,
                                  CUstream stream, pyra_error *error)
{
    const cuda_device *device = program->device;
    for (int s = 0; s < program->plan->step_count; s++) {
        const plan_step *step = &program->plan->steps[s];
        CUDA_TRY(cuMemcpyHtoDAsync, program->steps[s].constants,
                 (const char *)constants + step->constant_offset_bytes,
                 step->plugin->constant_bytes, stream);
    }
    return PYRA_OK;
}
