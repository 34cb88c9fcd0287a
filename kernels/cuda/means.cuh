/* The means of an effect's terms around each pixel of a site. A block's warps share their rows,
 * which costs less than storing a level. Include it after the effect, whose traits it uses. */
#pragma once

#include "group_site.cuh"

namespace pyra
{

/* From the sums down each column to those of the windows. */
template <int reach>
PYRA_DEVICE void sum_sideways(group &sums)
{
    PYRA_FOR (row, 2) {
        float *const own = sums.v + row * group_width, wide[group_width + 2 * reach];
        PYRA_FOR (i, group_width)
            wide[reach + i] = own[i];
        PYRA_FOR (i, reach) {
            wide[i] = __shfl_up_sync(whole_warp, wide[group_width + i], 1);
            wide[reach + group_width + i] = __shfl_down_sync(whole_warp, wide[reach + i], 1);
        }
        PYRA_FOR (pair, group_width / 2) {
            const float *const first = wide + 2 * pair;
            float shared = first[1] + first[2];
            if (reach == 2)
                shared += first[1 + reach] + first[2 * reach];
            own[2 * pair] = shared + first[0];
            own[2 * pair + 1] = shared + first[2 * reach + 1];
        }
    }
}

constexpr int term_room = PYRA_TERMS ? PYRA_TERMS : 1; /* no array may be empty */

/* One row of a warp, in quads that neighbouring lanes read from different banks. */
using term_row = float4[term_room][2][32];

/* In shared memory: the terms of a block's rows and of two more on each side. */
template <int row_count>
struct term_tile {
    term_row rows[row_count + 4];

    /* `site` is the nearest to row `y` that is inside the level, and `top` the block's first row.
     */
    template <class Site>
    PYRA_DEVICE void put(Site &site, int y, int top)
    {
        PYRA_FOR (plane, Site::kept_laplacians) /* one that is never read costs nothing */
            site.laplacians[plane] = site.fresh_laplacian(plane);
        group terms[term_room];
        effect<Site>::terms(constants_for<Site>(), &site, terms);
        term_row *const own = rows + 2 + y - top;
        site.terms = own;
        const bool is_at_end = y < 2 || y + 3 >= site.height;
        PYRA_FOR (i, 6)
            site.rows_away[i] = i - 2;
        if (is_at_end) {
            PYRA_FOR (i, 6)
                site.rows_away[i] =
                    i == 2 ? 0 : pyra_reflect(min(y + i - 2, site.height + 1), site.height) - y;
        }
        PYRA_FOR (term, PYRA_TERMS)
            PYRA_FOR (quarter, 2 * Site::used_rows)
                own[quarter / 2][term][quarter % 2][threadIdx.x] =
                    as_float4(terms[term].v + 4 * quarter);

        /* Four lanes reflect the two columns past each end of the level. */
        const int left = int(blockIdx.x) * PYRA_WARP_WIDTH - group_width, lane = int(threadIdx.x);
        if (left >= 0 && left + 32 * group_width <= site.width)
            return;
        const int x = lane < 2 ? lane - 2 : site.width + lane % 2;
        const uint32_t to = x - left, from = pyra_reflect(x, site.width) - left;
        const auto place = [](uint32_t column) {
            return column / 4 % 2 * 128 + column / 8 * 4 + column % 4;
        };
        __syncwarp();
        if (lane < 4 && max(to, from) < 32 * group_width) {
            PYRA_FOR (line, PYRA_TERMS * Site::used_rows) {
                float *const floats = &own[line % Site::used_rows][line / Site::used_rows][0][0].x;
                floats[place(to)] = floats[place(from)];
            }
        }
    }
};

template <int reach, class Site>
PYRA_DEVICE typename Site::value mean_around(const Site &site, int term)
{
    group sums;
    PYRA_FOR (half, 2) {
        const auto row = [&](int dy) {
            return as_patch(static_cast<const term_row *>(
                site.terms)[site.rows_away[2 + dy]][term][half][threadIdx.x]);
        };
        patch<4> shared = row(0) + row(1);
        if (reach == 2)
            shared += row(-1) + row(2);
        const patch<4> upper = shared + row(-reach),
                       lower = Site::used_rows == 1 ? upper : shared + row(1 + reach);
        PYRA_FOR (i, 4) {
            sums.v[4 * half + i] = upper.v[i];
            sums.v[group_width + 4 * half + i] = lower.v[i];
        }
    }
    sum_sideways<reach>(sums);
    return sums * (1.0f / ((2 * reach + 1) * (2 * reach + 1)));
}

} // namespace pyra
