#include "kernels.h"

#include "memory.h"

#include <string.h>
#include <unistd.h>

static CUresult copy_input(const pyra_gpu_launch *launch, size_t offset_bytes, size_t bytes)
{
    const char *from = texture_bytes(launch->input_texture, offset_bytes, bytes);
    char *to = device_bytes((CUdeviceptr)launch->output + offset_bytes, bytes);
    if (!from || !to)
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    memcpy(to, from, bytes);
    return CUDA_SUCCESS;
}

static CUresult finish(const pyra_gpu_step *step, const kernel_arguments *arguments)
{
    for (int c = 0; c < 3; c++) {
        const pyra_channel_map *channel = &step->output.channels[c];
        const size_t rows = (size_t)((step->levels[0].height - 1) >> channel->shift_y) + 1;
        TRY(copy_input(&arguments->effect, pyra_plane_start(channel), rows * channel->row_bytes));
    }
    return CUDA_SUCCESS;
}

static CUresult copy(const pyra_gpu_step *step, const kernel_arguments *arguments)
{
    (void)step;
    const pyra_gpu_launch *launch = &arguments->effect;
    return copy_input(launch, 16 * (size_t)launch->copy_first,
                      16 * (size_t)(launch->copy_end - launch->copy_first));
}

static CUresult summarize(const pyra_gpu_step *step, const kernel_arguments *arguments)
{
    (void)step;
    const pyra_gpu_launch *launch = &arguments->effect;
    const float *last = (const float *)device_bytes((CUdeviceptr)launch->summary, sizeof *last);
    float *next = (float *)device_bytes((CUdeviceptr)launch->next_summary, sizeof *next);
    if (!last || !next || !device_bytes((CUdeviceptr)launch->counters, sizeof(pyra_counters)))
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    *next = *last + 1;
    return CUDA_SUCCESS;
}

static CUresult checksum(const pyra_gpu_step *step, const kernel_arguments *arguments)
{
    (void)step;
    const pyra_check_launch *launch = &arguments->check;
    const uint64_t *words = (const uint64_t *)device_bytes(launch->first, launch->bytes);
    uint64_t *sum = (uint64_t *)device_bytes(launch->result, sizeof *sum);
    if (!words || !sum)
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    for (uint64_t i = 0; i < launch->bytes / sizeof *words; i++)
        *sum += words[i] * pyra_checksum_weight(i);
    return CUDA_SUCCESS;
}

static CUresult compare(const pyra_gpu_step *step, const kernel_arguments *arguments)
{
    (void)step;
    const pyra_check_launch *launch = &arguments->check;
    if (!launch->bytes)
        return CUDA_SUCCESS;
    const char *first = device_bytes(launch->first, launch->bytes);
    const char *second = device_bytes(launch->second, launch->bytes);
    uint64_t *differ = (uint64_t *)device_bytes(launch->result, sizeof *differ);
    if (!first || !second || !differ)
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    *differ |= memcmp(first, second, launch->bytes) != 0;
    return CUDA_SUCCESS;
}

static CUresult seal(const pyra_gpu_step *step, const kernel_arguments *arguments)
{
    (void)step;
    const pyra_seal *launch = &arguments->seal;
    const uint64_t *cell =
        (const uint64_t *)device_bytes(launch->cell, launch->result - launch->cell);
    uint64_t *result = (uint64_t *)device_bytes(launch->result, sizeof *result);
    if (!cell || !result)
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    *result = pyra_seal_sum(launch, cell);
    return CUDA_SUCCESS;
}

static CUresult flip(const pyra_gpu_step *step, const kernel_arguments *arguments)
{
    (void)step;
    uint8_t *byte = (uint8_t *)device_bytes(arguments->check.first, 1);
    if (!byte)
        return CUDA_ERROR_ILLEGAL_ADDRESS;
    *byte ^= (uint8_t)arguments->check.second;
    return CUDA_SUCCESS;
}

static CUresult trap(const pyra_gpu_step *step, const kernel_arguments *arguments)
{
    (void)step, (void)arguments;
    return CUDA_ERROR_LAUNCH_FAILED;
}

static CUresult stall(const pyra_gpu_step *step, const kernel_arguments *arguments)
{
    (void)step;
    usleep((useconds_t)(arguments->check.first / 1000));
    return CUDA_SUCCESS;
}

static CUresult nothing(const pyra_gpu_step *step, const kernel_arguments *arguments)
{
    (void)step, (void)arguments;
    return CUDA_SUCCESS;
}

const kernel *kernel_named(const char *name)
{
    static const kernel kernels[] = {
        {"finish", sizeof(pyra_gpu_launch), finish},
        {"copy", sizeof(pyra_gpu_launch), copy},
        {"summarize", sizeof(pyra_gpu_launch), summarize},
        {"checksum", sizeof(pyra_check_launch), checksum},
        {"compare", sizeof(pyra_check_launch), compare},
        {"seal", sizeof(pyra_seal), seal},
        {"flip", sizeof(pyra_check_launch), flip},
        {"trap", 0, trap},
        {"stall", sizeof(pyra_check_launch), stall},
        {"", 0, nothing},
    };
    const kernel *found = kernels;
    while (strncmp(name, found->prefix, strlen(found->prefix)) != 0)
        found++;
    return found;
}
