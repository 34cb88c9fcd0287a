/* Textures, constant memory, and the order between kernels that overlap. */
#pragma once

#include "launches.h"
#include "patch.cuh"

__constant__ pyra_gpu_step pyra_step;
__constant__ __align__(16) unsigned char pyra_constant_bytes[PYRA_MAX_CONSTANT_BYTES];

namespace pyra
{

/* Hopper and later start a kernel while the one ahead still runs, which hides the launch and all
 * the work that does not need that one's result. Older cards start it afterwards, and skip both. */
PYRA_DEVICE void let_next_kernel_start()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

/* Returns 0, to be added to the index of each fetch that needs that kernel's result. The assembler
 * takes a texture for constant, and moves fetches ahead of the wait unless they depend on something
 * that it cannot know sooner. */
PYRA_DEVICE int await_kernel_ahead(const pyra_gpu_launch &launch)
{
    int now = 0;
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait; mov.u32 %0, %%clock;" : "=r"(now)::"memory");
#endif
    return now & launch.zero;
}

/* tex1Dfetch as a pure function, so that an effect may ask for a pixel twice and fetch it once. */
PYRA_DEVICE uint4 fetch(uint64_t texture, int texel)
{
    uint4 words;
    asm("tex.1d.v4.u32.s32 {%0, %1, %2, %3}, [%4, {%5}];"
        : "=r"(words.x), "=r"(words.y), "=r"(words.z), "=r"(words.w)
        : "l"(texture), "r"(texel));
    return words;
}

/* Planes are read and written four floats at a time. */
PYRA_DEVICE int quad_index(const pyra_plane_map &map, int plane, int x, int y)
{
    return int(map.offset / 4) + plane * int(map.plane_floats / 4) + y * int(map.row_floats / 4) +
           (x >> 2);
}

PYRA_DEVICE patch<4> fetch_quad(uint64_t texture, int index)
{
    const uint4 words = fetch(texture, index);
    patch<4> quad;
    quad.v[0] = __uint_as_float(words.x), quad.v[1] = __uint_as_float(words.y);
    quad.v[2] = __uint_as_float(words.z), quad.v[3] = __uint_as_float(words.w);
    return quad;
}

PYRA_DEVICE float fetch_float(uint64_t texture, const pyra_plane_map &map, int plane, int x, int y)
{
    const patch<4> quad = fetch_quad(texture, quad_index(map, plane, x, y));
    return x & 2 ? (x & 1 ? quad.v[3] : quad.v[2]) : (x & 1 ? quad.v[1] : quad.v[0]);
}

PYRA_DEVICE void store_quad(float *buffer, int index, const float *four)
{
    reinterpret_cast<float4 *>(buffer)[index] = make_float4(four[0], four[1], four[2], four[3]);
}

PYRA_DEVICE void store_float(float *buffer, const pyra_plane_map &map, int plane, int x, int y,
                             float value)
{
    buffer[map.offset + plane * map.plane_floats + y * map.row_floats + x] = value;
}

} // namespace pyra
