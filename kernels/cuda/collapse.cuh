/* One level of the way back: bands, plus the expanded sums of the level above. At level 0 the
 * result goes through `finish` and into the output. Include it after the effect, whose traits it
 * uses. */
#pragma once

#include "group_site.cuh"

namespace pyra
{

template <uint32_t OUTPUTS, class Site>
PYRA_DEVICE void write_pixels(const Site &site, const group sums[3])
{
    group channels[4] = {0, 0, 0, 1};
    effect<Site>::finish(constants_for<Site>(), &site, sums, channels);

    const pyra_pixel_map &source = pyra_step.inputs[0];
    if constexpr (OUTPUTS & PYRA_WRITES(ANY)) {
        if (source.model == PYRA_MODEL_GRAY)
            channels[1] = channels[2] = channels[0];
        else if (site.colors() == 1)
            channels[1] = site.input(0, 1), channels[2] = site.input(0, 2);
        if (pyra_step.output_transform.active) {
            const group a = channels[0], b = channels[1], c = channels[2];
            PYRA_FOR (to, 3)
                channels[to] = PYRA_TRANSFORM(pyra_step.output_transform.rows[to], a, b, c);
        }
    }
    if constexpr (OUTPUTS & PYRA_WRITES(RGBA))
        if (source.has_alpha && pyra_step.output.has_alpha)
            channels[PYRA_ALPHA] = site.input(0, PYRA_ALPHA);
    if (site.is_owner)
        store_pixels<OUTPUTS>(site.launch.output, channels, site.x, site.y, site.width - site.x,
                              min(site.height - site.y, 2));
}

template <class Layout, uint32_t OUTPUTS>
PYRA_DEVICE void collapse_tile(const pyra_gpu_launch &launch)
{
    using Site = group_site<Layout>;
    /* The Gaussians are complete for this kernel and all after it, so the collapses of every level
     * start together and have their bands ready when the sums come down. */
    const int awaited = launch.follows_reduce ? await_kernel_ahead(launch) : 0;
    let_next_kernel_start();

#ifdef PYRA_FORWARD
    const int tile_row = int(blockIdx.y);
#else
    /* Bottom first: those are the rows that the reduce left in the cache. */
    const int tile_row = int(gridDim.y - 1 - blockIdx.y);
#endif
    const int y = 2 * (tile_row * PYRA_COLLAPSE_WARPS + int(threadIdx.y));
    if (y >= pyra_step.levels[Site::is_full_size ? 0 : launch.level].height)
        return;
    Site site(launch, y, awaited);
#ifdef PYRA_EARLY_WAIT
    if (Site::is_full_size)
        site.sums_awaited = await_kernel_ahead(launch);
#endif
    group sums[3] = {0, 0, 0};
    effect<Site>::band(constants_for<Site>(), &site, sums);

#ifdef PYRA_EARLY_WAIT
    if (!Site::is_full_size)
#endif
        site.sums_awaited = await_kernel_ahead(launch);
    if constexpr (!PYRA_LEVELS_OUT) {
        const int outputs = PYRA_COLOR ? site.colors() : 1;
        const int coarse_x = site.coarse_x() + site.sums_awaited;
        PYRA_FOR (c, 3) {
            if (c < outputs && !PYRA_KEEP_BANDS)
                sums[c] += site.expand(pyra_step.levels[site.level + 1].collapsed, c, coarse_x);
            if (c < outputs && !Site::is_full_size)
                site.store(launch.work, pyra_step.levels[site.level].collapsed, c, sums[c]);
        }
        if constexpr (Site::is_full_size)
            write_pixels<OUTPUTS>(site, sums);
    }
}

} // namespace pyra
