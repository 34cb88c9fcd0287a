/* The engine's own kernels: developing, motion, touching up, verification, seals, and the faults
 * that drills ask for. */
#include "checks.h"
#include "demosaic.cuh"
#include "motion.cuh"
#include "patch.cuh"
#include "seal.cuh"

#define KERNEL(name)                                                                               \
    extern "C" __global__ void name(const __grid_constant__ pyra_check_launch launch)
#define FOR_EACH_VECTOR(index)                                                                     \
    for (uint64_t index = blockIdx.x * uint64_t(blockDim.x) + threadIdx.x;                         \
         index < launch.bytes / 16; index += gridDim.x * uint64_t(blockDim.x))

#define DEVELOP_THREADS (32 * PYRA_DEVELOP_WARPS)
#define DEVELOP_KERNEL(name, registers)                                                            \
    extern "C" __global__ void __launch_bounds__(DEVELOP_THREADS,                                  \
                                                 pyra::fitting_blocks(DEVELOP_THREADS, registers)) \
        name(const __grid_constant__ pyra_develop how)

DEVELOP_KERNEL(correct, 40)
{
    const int x = (blockIdx.x * 32 + threadIdx.x) * PYRA_DEVELOP_WIDTH;
    const int y = blockIdx.y * PYRA_DEVELOP_WARPS + threadIdx.y;
    if (x < how.width && y < how.height)
        pyra_correct_group(&how, x, y);
}

DEVELOP_KERNEL(demosaic, 128)
{
    const int x = (blockIdx.x * 32 + threadIdx.x) * PYRA_DEVELOP_WIDTH;
    const int group = blockIdx.y * PYRA_DEVELOP_WARPS + threadIdx.y;
    if (x < how.width && group < PYRA_DEMOSAIC_GROUPS_DOWN(&how))
        pyra_demosaic_group(&how, x, group);
}

KERNEL(touch_up)
{
    FOR_EACH_VECTOR (i)
        pyra_touch_up_chunk(&launch.touch_up, i * PYRA_CHUNK_BYTES,
                            reinterpret_cast<const uint8_t *>(launch.first),
                            reinterpret_cast<uint8_t *>(launch.second));
}

KERNEL(checksum)
{
    const auto *pairs = reinterpret_cast<const ulonglong2 *>(launch.first);
    unsigned long long sum = 0;
    FOR_EACH_VECTOR (i) {
        const ulonglong2 pair = pairs[i];
        sum += (pair.x + pair.y) * pyra_checksum_weight(2 * i);
    }
    for (int step = 1; step < 32; step *= 2)
        sum += __shfl_xor_sync(0xffffffff, sum, step);
    if (threadIdx.x % 32 == 0)
        atomicAdd(reinterpret_cast<unsigned long long *>(launch.result), sum);
}

KERNEL(compare)
{
    const auto *first = reinterpret_cast<const ulonglong2 *>(launch.first);
    const auto *second = reinterpret_cast<const ulonglong2 *>(launch.second);
    unsigned long long difference = 0;
    FOR_EACH_VECTOR (i) {
        const ulonglong2 a = first[i], b = second[i];
        difference |= (a.x ^ b.x) | (a.y ^ b.y);
    }
    if (difference)
        atomicOr(reinterpret_cast<unsigned long long *>(launch.result), difference);
}

/* Flips the bits of `second` in the byte at `first`. With a wild address, it is that drill too. */
KERNEL(flip)
{
    *reinterpret_cast<volatile uint8_t *>(launch.first) ^= uint8_t(launch.second);
}

KERNEL(trap)
{
    __trap();
}

static __device__ uint64_t now_ns()
{
    uint64_t time_ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time_ns));
    return time_ns;
}

/* Holds the stream for `first` nanoseconds. */
KERNEL(stall)
{
    const uint64_t start_ns = now_ns();
    while (now_ns() - start_ns < launch.first) {
    }
}
