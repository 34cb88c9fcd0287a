#include "module.h"

#include "code.h"
#include "sizes.h"

#include <string.h>

static pyra_gpu_layout gray_layout(const pyra_pixel_map *map)
{
    const int samples_apart = map->channels[0].step_bytes / map->sample_bytes;
    if (map->has_alpha)
        return PYRA_LAYOUT_ANY;
    if (samples_apart == 2)
        return (pyra_gpu_layout)(PYRA_LAYOUT_SPACED8 + map->sample_bytes / 2);
    if (samples_apart > 2)
        return samples_apart == 4 && map->sample_bytes == 1 ? PYRA_LAYOUT_FOURTH8 : PYRA_LAYOUT_ANY;
    return map->low_padding_bits ? PYRA_LAYOUT_GRAY10_HIGH
                                 : (pyra_gpu_layout)(PYRA_LAYOUT_GRAY8 + map->sample_bytes / 2);
}

static pyra_gpu_layout layout_of(const pyra_pixel_map *map)
{
    const bool is_subsampled = map->channels[1].shift_x;
    if (map->model == PYRA_MODEL_GRAY)
        return gray_layout(map);
    if (map->sample_bytes == 4)
        return map->has_alpha  ? PYRA_LAYOUT_FLOAT_ALPHA
               : is_subsampled ? PYRA_LAYOUT_FLOAT_SUBSAMPLED
                               : PYRA_LAYOUT_FLOAT_PLANES;
    if (map->model == PYRA_MODEL_YUV)
        return PYRA_LAYOUT_YUV;
    if (map->has_alpha)
        return map->sample_bytes == 1 ? PYRA_LAYOUT_RGBA : PYRA_LAYOUT_RGBA64;
    if (map->channels[0].step_bytes != 3 * map->sample_bytes)
        return PYRA_LAYOUT_ANY;
    return map->sample_bytes == 1 ? PYRA_LAYOUT_RGB24 : PYRA_LAYOUT_RGB48;
}

static bool can_read(uint32_t layout, const pyra_pixel_map *map, int input)
{
    const pyra_gpu_layout own = layout_of(map);
    if (layout == PYRA_LAYOUT_ANY || layout == own)
        return true;
    if (map->model != PYRA_MODEL_GRAY)
        return map->sample_bytes == 4 &&
               layout == (map->model == PYRA_MODEL_RGB ? PYRA_LAYOUT_RGBF32 : PYRA_LAYOUT_YUVF32);
    if (layout == PYRA_LAYOUT_YUV)
        return input > 0 && (own == PYRA_LAYOUT_GRAY8 || own == PYRA_LAYOUT_GRAY16);
    return layout == PYRA_LAYOUT_SPACED8 + map->sample_bytes / 2U && own != PYRA_LAYOUT_ANY &&
           own != PYRA_LAYOUT_FOURTH8;
}

bool module_kernel_fits(const pyra_gpu_kernel *kernel, const plan_step *step)
{
    for (int i = 0; i < step->setup.input_count; i++)
        if (!can_read(kernel->input_layout, &step->inputs[i], i))
            return false;
    const uint32_t needed =
        1U << layout_of(&step->output) | (step->output_transform.active ? PYRA_TRANSFORMS : 0);
    return !step->outputs || (kernel->output_layouts & needed) == needed;
}

static pyra_status choose_kernels(cuda_module *module, const cuda_device *device,
                                  const plan_step *step, pyra_error *error)
{
    const pyra_gpu_code *code = step->plugin->gpu;
    for (size_t i = 0; i < code->kernel_count; i++) {
        pyra_gpu_kernel shape = {0};
        memcpy(&shape, (const char *)code->kernels + i * code->kernel_size,
               SMALLER(code->kernel_size, sizeof shape));
        if (shape.role >= PYRA_GPU_ROLES || module->kernels[shape.role].function ||
            !module_kernel_fits(&shape, step))
            continue;
        cuda_kernel *kernel = &module->kernels[shape.role];
        kernel->shape = shape;
        CUDA_TRY(cuModuleGetFunction, &kernel->function, module->handle, shape.name);
        RETURN_IF_FAILED(cuda_can_overlap(device, kernel->function, &module->overlaps, error));
    }
    return PYRA_OK;
}

static pyra_status describe_step(const cuda_device *device, const plan_step *step, CUmodule module,
                                 CUstream stream, pyra_error *error)
{
    pyra_gpu_step described = {.taps = step->setup.taps,
                               .level_count = step->setup.levels,
                               .colors = step->setup.colors,
                               .planes = step->planes,
                               .output_layout = (int32_t)layout_of(&step->output),
                               .output = step->output,
                               .output_transform = step->output_transform,
                               .outputs = step->outputs,
                               .alpha_inputs = step->alpha_inputs,
                               .histograms = step->shape.histograms,
                               .bins = step->shape.bins,
                               .state_planes = step->state_planes,
                               .shift_x = step->shift_x,
                               .shift_y = step->shift_y};
    memcpy(described.inputs, step->inputs, sizeof described.inputs);
    memcpy(described.levels, step->levels, sizeof step->levels);
    CUdeviceptr address;
    size_t known_bytes; /* an older plugin knows fewer fields */
    CUDA_TRY(cuModuleGetGlobal, &address, &known_bytes, module, PYRA_GPU_STEP_SYMBOL);
    CUDA_TRY(cuMemcpyHtoDAsync, address, &described, SMALLER(known_bytes, sizeof described),
             stream);
    return CUDA_CALL(device, error, cuStreamSynchronize, stream);
}

pyra_status module_load(cuda_module *module, const cuda_device *device, const plan_step *step,
                        CUstream stream, pyra_error *error)
{
    const pyra_gpu_code *code = step->plugin->gpu;
    const char *name = step->plugin->effect->name;
    if (!code)
        return FAIL(error, PYRA_ERROR_BACKEND,
                    "the effect %s has no GPU code: its plugin was built without nvcc", name);
    RETURN_IF_FAILED(
        cuda_load_code(device, code->fatbin, code->architectures, name, &module->handle, error));
    RETURN_IF_FAILED(choose_kernels(module, device, step, error));
    RETURN_IF_FAILED(describe_step(device, step, module->handle, stream, error));
    return CUDA_CALL(device, error, cuModuleGetGlobal, &module->constants, NULL, module->handle,
                     PYRA_GPU_CONSTANTS_SYMBOL);
}
