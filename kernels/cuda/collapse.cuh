/* One level of the way back: bands, plus the expanded sums of the level above. At level 0 the
 * result goes through `finish` and into the output. Include it after the effect, whose traits it
 * uses. */
#pragma once

#include "means.cuh"
#include "output.cuh"

namespace pyra
{

/* Windows take so many registers that a thread reads one plane at a time, and few warps are there
 * to wait meanwhile. So the state of two rows sets out for the cache first. */
PYRA_DEVICE void prefetch_state(const pyra_gpu_launch &launch, const pyra_level_map &map, int x,
                                int y)
{
    for (int plane = 0; plane < pyra_step.state_planes; plane++)
        PYRA_FOR (row, 2)
            prefetch(reinterpret_cast<const float4 *>(launch.state) +
                     quad_index(map.state, plane, pyra_inside(x, map.width),
                                min(y + row, map.height - 1)));
}

template <class Layout, uint32_t OUTPUTS>
PYRA_DEVICE void collapse_tile(const pyra_gpu_launch &launch)
{
    constexpr bool is_stored = std::is_same_v<Layout, stored_level>;
    using Site = group_site<Layout, is_stored ? PYRA_COLLAPSE_ROWS : 2>;
    const int level = Site::is_full_size ? 0 : launch.level + int(blockIdx.z);
    const pyra_level_map &map = pyra_step.levels[level], &coarse = pyra_step.levels[level + 1];
    /* Bottom first: those are the rows that the reduce left in the cache. */
    constexpr int rows = Site::used_rows * (is_stored ? PYRA_COLLAPSE_WARPS : PYRA_FINISH_WARPS);
    const int top = rows * int(gridDim.y - 1 - blockIdx.y);
    const int y = top + Site::used_rows * (PYRA_TERMS ? warp_index() : int(threadIdx.y));
    if ((PYRA_TERMS ? top : y) >= map.height || int(blockIdx.x) * PYRA_WARP_WIDTH >= map.width)
        return;

    if constexpr (PYRA_BAND_3X3)
        prefetch_state(launch, map, Site::unclamped_x(), y);

    /* The Gaussians are complete for this kernel and all after it, so the collapses of every level
     * start together and have their bands ready when the sums come down, unless they need more. */
    int awaited = 0;
    if (launch.follows_reduce)
        awaited = await_kernel_ahead(launch, Site::is_full_size
                                                 ? 0
                                                 : touch(map.gaussian) ^ touch(coarse.gaussian) ^
                                                       touch_constants());
    let_next_kernel_start();
    Site site(launch, level, PYRA_TERMS ? Site::nearest_inside(y, map.height) : y, awaited);
#if PYRA_TERMS
    [[maybe_unused]] __shared__ term_tile<rows> tile;
    if (y < top + 2 || y >= top + rows - 2) {
        const int outside = y < top + 2 ? y - 2 : y + 2;
        Site halo(launch, level, Site::nearest_inside(outside, map.height), awaited);
        tile.put(halo, outside, top);
    }
    tile.put(site, y, top);
    __syncthreads();
    if (y >= map.height)
        return;
#endif
    if (PYRA_HAND_DOWN)
        site.sums_awaited = await_kernel_ahead(launch, touch(coarse.collapsed));
    group sums[3] = {0, 0, 0};
    effect<Site>::band(constants_for<Site>(), &site, sums);

    const int prepared = __float_as_int(sums[0].v[0]) ^ touch(coarse.collapsed) ^
                         (Site::is_full_size ? 0 : touch(map.collapsed));
    if (!PYRA_HAND_DOWN)
        site.sums_awaited = await_kernel_ahead(launch, prepared);
    if constexpr (!PYRA_LEVELS_OUT) {
        const int outputs = PYRA_COLOR ? site.colors() : 1;
        const bool adds_sums =
            !PYRA_KEEP_BANDS && (Site::is_full_size || PYRA_HAND_DOWN || !launch.bands_only);
        const int coarse_x = site.coarse_x() + site.sums_awaited;
        PYRA_FOR (c, 3) {
            if (c < outputs && adds_sums)
                sums[c] = site.add_expanded(sums[c], 1, coarse.collapsed, c, coarse_x);
            if (c < outputs && !Site::is_full_size)
                site.store(launch.work, map.collapsed, c, sums[c]);
        }
        if constexpr (Site::is_full_size)
            write_pixels<OUTPUTS>(site, sums);
    }
}

} // namespace pyra
