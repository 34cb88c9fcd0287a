/* From the sums of level 0 to the step's output, whose layout is one of OUTPUTS. Include it after
 * the effect, whose traits it uses. */
#pragma once

#include "group_site.cuh"
#include "variants.h"

namespace pyra
{

/* The layouts that a lane writes without the others. `writes` has the bit of the step's. */
template <uint32_t OUTPUTS>
PYRA_DEVICE void store_own(uint32_t writes, char *frame, const group channels[4], int x, int y,
                           int columns, int rows)
{
    const pyra_pixel_map &map = pyra_step.output;
    const auto store = [&](auto layout) {
        layout.store(frame, map, map.channels[0], channels, x, y, rows);
    };
    if (writes & PYRA_WRITES(GRAY16))
        store(layout::GRAY16());
    else if (writes & PYRA_WRITES(GRAY8))
        store(layout::GRAY8());
    else if (writes & PYRA_WRITES(GRAYF32))
        store(layout::GRAYF32());
    else if (writes & PYRA_WRITES(GRAY10_HIGH))
        store(layout::GRAY10_HIGH());
    else if (writes & PYRA_WRITES(RGB24))
        store(layout::RGB24());
    else if (writes & PYRA_WRITES(RGBA))
        store(layout::RGBA());
    else if (writes & PYRA_WRITES(RGB48))
        store(layout::RGB48());
    else if (writes & PYRA_WRITES(RGBA64))
        store(layout::RGBA64());
    else if (writes & PYRA_WRITES(YUV))
        store_yuv(frame, map, channels, x, y, columns, rows);
    else if (writes & (PYRA_WRITES_FLOATS | PYRA_WRITES(FLOAT_SUBSAMPLED)))
        store_floats(frame, map, channels, x, y, columns, rows, writes);
    else if (OUTPUTS & PYRA_WRITES(ANY)) {
#pragma unroll 1
        for (int c = 0; c < 4; c++) {
            group values;
            PYRA_FOR (i, 2 * group_width)
                values.v[i] = c & 2 ? (c & 1 ? channels[3].v[i] : channels[2].v[i])
                                    : (c & 1 ? channels[1].v[i] : channels[0].v[i]);
            if (c == PYRA_ALPHA ? map.has_alpha : c == 0 || map.model != PYRA_MODEL_GRAY)
                mapped::store(frame, map, c, values, x, y, columns, rows);
        }
    }
}

template <uint32_t OUTPUTS, class Site>
PYRA_DEVICE void store_pixels(const Site &site, const group channels[4])
{
    const uint32_t writes = OUTPUTS & 1u << pyra_step.output_layout;
    char *const frame = site.launch.output;
    const int left = int(blockIdx.x) * PYRA_WARP_WIDTH - group_width, rows = site.height - site.y;
    if (PYRA_APART && writes & PYRA_WRITES(SPACED8))
        return spaced<1>::store<2>(frame, pyra_step.output, *channels, left, site.y, site.width,
                                   rows);
    if (PYRA_APART && writes & PYRA_WRITES(SPACED16))
        return spaced<2>::store<2>(frame, pyra_step.output, *channels, left, site.y, site.width,
                                   rows);
    if (PYRA_APART && writes & PYRA_WRITES(FOURTH8))
        return spaced<1>::store<4>(frame, pyra_step.output, *channels, left, site.y, site.width,
                                   rows);
    if (site.is_owner)
        store_own<OUTPUTS>(writes, frame, channels, site.x, site.y, site.width - site.x,
                           min(rows, 2));
}

template <uint32_t OUTPUTS, class Site>
PYRA_DEVICE void write_pixels(const Site &site, const group sums[3])
{
    group channels[4] = {0, 0, 0, 1};
    effect<Site>::finish(constants_for<Site>(), &site, sums, channels);

    const pyra_pixel_map &source = pyra_step.inputs[0];
    if constexpr (!PYRA_APART && OUTPUTS & ~PYRA_WRITES_LUMA) {
        if (OUTPUTS & PYRA_WRITES(ANY) && source.model == PYRA_MODEL_GRAY)
            channels[1] = channels[2] = channels[0];
        else if (site.colors() == 1)
            channels[1] = site.input(0, 1), channels[2] = site.input(0, 2);
    }
    if (OUTPUTS & PYRA_TRANSFORMS && pyra_step.output_transform.active) {
        const group a = channels[0], b = channels[1], c = channels[2];
        PYRA_FOR (to, 3)
            channels[to] = PYRA_TRANSFORM(pyra_step.output_transform.rows[to], a, b, c);
    }
    if constexpr (OUTPUTS & (PYRA_WRITES(RGBA) | PYRA_WRITES(RGBA64) | PYRA_WRITES(FLOAT_ALPHA))) {
        if (source.has_alpha && pyra_step.output.has_alpha)
            channels[PYRA_ALPHA] = site.input(0, PYRA_ALPHA);
        if constexpr (PYRA_OPACITY)
            if (pyra_step.alpha_inputs)
                channels[PYRA_ALPHA] = effect<Site>::opacity(constants_for<Site>(), &site);
    }
    store_pixels<OUTPUTS>(site, channels);
}

} // namespace pyra
