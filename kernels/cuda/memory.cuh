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

/* The assembler moves code across a wait in both directions, and takes a texture for constant, so
 * only dependence keeps the order. The wait depends on `prepared`, a mix of whatever should be
 * known by then. It returns a 0 that cannot be known sooner, for the index of each fetch that needs
 * the other kernel's result. */
PYRA_DEVICE int await_kernel_ahead(const pyra_gpu_launch &launch, int prepared)
{
    int now = prepared & launch.zero;
#if __CUDA_ARCH__ >= 900
    if (now == 0)
        asm volatile("griddepcontrol.wait; mov.u32 %0, %%clock;" : "=r"(now)::"memory");
#endif
    return now & launch.zero;
}

/* threadIdx.y, in a way that shows the assembler that a branch on it keeps the warp together. */
PYRA_DEVICE int warp_index()
{
    return __shfl_sync(whole_warp, int(threadIdx.y), 0);
}

/* For `prepared`: a first read of constant memory is slow, and better done while waiting. */
PYRA_DEVICE int touch(const pyra_plane_map &map)
{
    return int(map.offset ^ map.row_floats);
}

PYRA_DEVICE int touch_constants()
{
    return __float_as_int(pyra_step.taps.center) ^
           *reinterpret_cast<const int *>(pyra_constant_bytes);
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

/* A plain load as a pure function, in the same way. */
PYRA_DEVICE uint32_t fetch(const void *address)
{
    uint32_t word;
    asm("ld.global.nc.u32 %0, [%1];" : "=r"(word) : "l"(address));
    return word;
}

PYRA_DEVICE void prefetch(const void *address)
{
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/* Planes are read and written four floats at a time. */
PYRA_DEVICE int quad_index(const pyra_plane_map &map, int plane, int x, int y)
{
    return int(map.offset / 4) + plane * int(map.plane_floats / 4) + y * int(map.row_floats / 4) +
           (x >> 2);
}

PYRA_DEVICE float4 as_float4(const float *four)
{
    return make_float4(four[0], four[1], four[2], four[3]);
}

PYRA_DEVICE patch<4> as_patch(float4 quad)
{
    patch<4> values;
    values.v[0] = quad.x, values.v[1] = quad.y, values.v[2] = quad.z, values.v[3] = quad.w;
    return values;
}

PYRA_DEVICE patch<4> fetch_quad(uint64_t texture, int index)
{
    const uint4 words = fetch(texture, index);
    return as_patch(reinterpret_cast<const float4 &>(words));
}

PYRA_DEVICE float lane_of(const patch<4> &quad, int x)
{
    return x & 2 ? (x & 1 ? quad.v[3] : quad.v[2]) : (x & 1 ? quad.v[1] : quad.v[0]);
}

/* Verification compares whole buffers and a sheet is an output, so nothing stray is stored past the
 * end of a row. */
template <int COUNT, bool may_branch = true>
PYRA_DEVICE void clear_padding(float *values, int inside)
{
    if (!may_branch || inside < COUNT) {
        PYRA_FOR (i, COUNT - 1)
            values[i + 1] = i + 1 < inside ? values[i + 1] : 0;
    }
}

PYRA_DEVICE void store_quad(float *buffer, int index, const float *four)
{
    reinterpret_cast<float4 *>(buffer)[index] = as_float4(four);
}

template <bool may_branch>
PYRA_DEVICE void store_quad_if(bool is_wanted, float *buffer, int index, const float *four)
{
    if (may_branch && is_wanted)
        store_quad(buffer, index, four);
    if (!may_branch)
        asm volatile(
            "{.reg .pred p; setp.ne.u32 p, %0, 0; @p st.global.v4.f32 [%1], {%2, %3, %4, %5};}" ::
                "r"(int(is_wanted)),
            "l"(reinterpret_cast<float4 *>(buffer) + index), "f"(four[0]), "f"(four[1]),
            "f"(four[2]), "f"(four[3]));
}

} // namespace pyra
