/* The kernels of ../seal.h. */
#pragma once

#include "../seal.h"

/* One block. */
extern "C" __global__ void seal(const __grid_constant__ pyra_seal launch)
{
    __shared__ unsigned long long total;
    if (threadIdx.x == 0)
        total = PYRA_SEAL_START;
    __syncthreads();
    unsigned long long sum = 0;
    for (int s = 0; s < launch.sampled_count; s++) {
        const pyra_chunk_span span = launch.sampled[s];
#pragma unroll 4
        for (uint32_t i = threadIdx.x; i < span.count; i += blockDim.x)
            sum += pyra_seal_term(reinterpret_cast<const uint64_t *>(launch.cell),
                                  span.first + i * span.step);
    }
    for (int step = 1; step < 32; step *= 2)
        sum += __shfl_xor_sync(0xffffffff, sum, step);
    if (threadIdx.x % 32 == 0)
        atomicAdd(&total, sum);
    __syncthreads();
    if (threadIdx.x == 0)
        *reinterpret_cast<uint64_t *>(launch.result) = total;
}

/* Sets the result to 1 for a float that cannot be state. */
extern "C" __global__ void scan_planes(const __grid_constant__ pyra_seal launch)
{
    bool is_plausible = true;
    for (int s = 0; s < launch.plane_count; s++) {
        const uint4 *chunks = reinterpret_cast<const uint4 *>(launch.cell) + launch.planes[s].first;
        for (uint64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < launch.planes[s].count;
             i += gridDim.x * blockDim.x) {
            const uint4 four = chunks[i];
            is_plausible &= pyra_is_plausible(four.x) & pyra_is_plausible(four.y) &
                            pyra_is_plausible(four.z) & pyra_is_plausible(four.w);
        }
    }
    if (!is_plausible)
        *reinterpret_cast<uint64_t *>(launch.result) = 1;
}
