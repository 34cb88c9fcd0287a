/* One level to the next: sideways in registers, then down through shared memory. Each pixel is
 * lifted once, whatever the number of planes, but for the two warps of halo. Include it after the
 * effect, whose traits it uses. */
#pragma once

#include "group_site.cuh"

namespace pyra
{

PYRA_DEVICE patch<4> as_patch(float4 quad)
{
    patch<4> values;
    values.v[0] = quad.x, values.v[1] = quad.y, values.v[2] = quad.z, values.v[3] = quad.w;
    return values;
}

template <class Site>
PYRA_DEVICE float4 reduce_sideways(const Site &site, const float *row)
{
    const auto wide = site.template widen<2>(row);
    float out[4];
    PYRA_FOR (i, 4) {
        const float *f = wide.v + 2 * i;
        out[i] = PYRA_REDUCE(pyra_step.taps, f[0], f[1], f[2], f[3], f[4]);
    }
    return make_float4(out[0], out[1], out[2], out[3]);
}

template <class Layout>
PYRA_DEVICE void reduce_tile(const pyra_gpu_launch &launch)
{
    using Site = group_site<Layout>;
    constexpr bool takes_all_planes = Site::is_full_size && !PYRA_ONE_PLANE;
    /* Planes alternate between two tiles, so each needs one barrier. */
    __shared__ float4 tiles[takes_all_planes ? 2 : 1][2 * PYRA_REDUCE_WARPS][32];

    const int level = Site::is_full_size ? 0 : launch.level;
    const int height = pyra_step.levels[level].height;
    const pyra_level_map &coarse = pyra_step.levels[level + 1];
    const int top_row = 2 * (int(blockIdx.y) * (PYRA_REDUCE_WARPS - 2) - 1);
    const int y = top_row + 2 * int(threadIdx.y), coarse_x = Site::unclamped_x() >> 1;
    /* To the end of a whole group, so that the collapse reads nothing stale in the padding. */
    const bool writes = Site::is_inner_lane() && (coarse_x & -group_width) < coarse.width &&
                        threadIdx.y - 1 < PYRA_REDUCE_WARPS - 2 && y < height;
    int tile_rows[5];
    PYRA_FOR (tap, 5)
        tile_rows[tap] = pyra_reflect(y - 2 + tap, height) - top_row;

    let_next_kernel_start();
    const Site site(launch, min(max(y, 0), (height - 1) & ~1), await_kernel_ahead(launch));
    const int first_plane = Site::is_full_size ? 0 : int(blockIdx.z);
    const int last_plane = takes_all_planes ? pyra_step.planes - 1 : first_plane;
    int plane = first_plane;
    do {
        float4(*const tile)[32] = tiles[takes_all_planes ? plane & 1 : 0];
        const group values = site.gaussian(plane);
        const float4 center = reduce_sideways(site, values.v);
        const float4 below = reduce_sideways(site, values.v + group_width);
        tile[2 * threadIdx.y][threadIdx.x] = center;
        tile[2 * threadIdx.y + 1][threadIdx.x] = below;
        __syncthreads();
        if (writes) {
            const patch<4> sum =
                PYRA_REDUCE(pyra_step.taps, as_patch(tile[tile_rows[0]][threadIdx.x]),
                            as_patch(tile[tile_rows[1]][threadIdx.x]), as_patch(center),
                            as_patch(below), as_patch(tile[tile_rows[4]][threadIdx.x]));
            store_quad(launch.work, quad_index(coarse.gaussian, plane, coarse_x, y >> 1), sum.v);
        }
    } while (plane++ < last_plane);
}

} // namespace pyra
