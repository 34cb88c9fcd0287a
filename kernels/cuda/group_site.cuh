/* A site of 8x2 pixels, whose neighbours to the left and right are the warp's other lanes. */
#pragma once

#include "channels.cuh"
#include "planes.cuh"
#include "site.cuh"

#include <type_traits>

namespace pyra
{

struct stored_level; /* in place of a pixel layout, at every level but 0 */

/* With one row, the second is never used, and the compiler drops it. */
template <class Layout, int row_count = 2>
struct group_site {
    using value = group;
    static constexpr int used_rows = row_count;
    static constexpr bool is_full_size = !std::is_same_v<Layout, stored_level>;

    const pyra_gpu_launch &launch;
    int level, width, height;
    /* Lanes outside the level repeat the nearest group, and rows outside are reflected, so every
     * fetch stays inside. */
    int x, y, rows[2];
    bool is_owner; /* it is inside, and not halo */
    int awaited, sums_awaited = 0;
    value surveyed;
    /* The compiler does not carry a fetch over a barrier, so those that `terms` used are kept. */
    static constexpr int kept_laplacians = PYRA_KEPT_PLANES;
    value laplacians[kept_laplacians];
    const void *terms; /* its first row in the block's tile */
    int rows_away[6];  /* from there to the rows that means cover, which are reflected */
    int first_sample, column_step; /* while measuring */

    /* `top` is inside the level, and even for two rows. Every fetch depends on `after`. */
    PYRA_DEVICE group_site(const pyra_gpu_launch &of, int at_level, int top, int after)
        : launch(of), level(at_level), width(pyra_step.levels[level].width),
          height(pyra_step.levels[level].height), y(top), awaited(after)
    {
        x = min(max(unclamped_x(), awaited), (width - 1) & -group_width);
        rows[0] = y;
        rows[1] = y + 1 < height ? y + 1 : max(y - 1, 0);
        is_owner = is_inner_lane() && unclamped_x() < width;
        take_survey(*this);
    }

    static PYRA_DEVICE int nearest_inside(int top, int rows_in_level)
    {
        return min(max(top, 0), (rows_in_level - 1) & -row_count);
    }

    static PYRA_DEVICE int unclamped_x()
    {
        return (int(blockIdx.x * PYRA_WARP_GROUPS + threadIdx.x) - 1) * group_width;
    }

    static PYRA_DEVICE bool is_inner_lane()
    {
        return threadIdx.x - 1 < PYRA_WARP_GROUPS;
    }

    static PYRA_DEVICE int colors()
    {
        if constexpr (is_full_size) {
            if (Layout::is_yuv && !traits<group_site>::writes_chroma)
                return 1;
            if (Layout::channels)
                return min(Layout::channels, 3);
        }
        return pyra_step.colors;
    }

    PYRA_DEVICE value columns() const
    {
        value positions;
        PYRA_FOR (i, 2 * group_width)
            positions.v[i] = float(x) + float(i % group_width);
        return positions;
    }

    PYRA_DEVICE value lines() const
    {
        value positions;
        PYRA_FOR (i, 2 * group_width)
            positions.v[i] = float(rows[i / group_width]);
        return positions;
    }

    PYRA_DEVICE value input(int index, int channel) const
    {
        if constexpr (std::is_same_v<Layout, alone>)
            return alone::channel(launch.input, pyra_step.inputs[index], x, rows);
        else if constexpr (is_full_size)
            return Layout::channel(launch.input_texture, pyra_step.inputs[index], channel, x, rows);
        else
            return 0;
    }

    PYRA_DEVICE value luma(int index) const
    {
        if constexpr (std::is_same_v<Layout, alone>)
            return input(index, 0);
        else if constexpr (is_full_size)
            return Layout::luma(launch.input_texture, pyra_step.inputs[index], x, rows);
        else
            return 0;
    }

    PYRA_DEVICE value alpha(int index) const
    {
        if constexpr (is_full_size)
            if (Layout::channels % 4 == 0 && pyra_step.alpha_inputs >> index & 1)
                return input(index, PYRA_ALPHA);
        return 1;
    }

    PYRA_DEVICE value load(uint64_t texture, const pyra_plane_map &map, int plane) const
    {
        value loaded;
        PYRA_FOR (quarter, 4) {
            const patch<4> quad =
                fetch_quad(texture, quad_index(map, plane, x, rows[quarter / 2]) + quarter % 2);
            PYRA_FOR (i, 4)
                loaded.v[4 * quarter + i] = quad.v[i];
        }
        return loaded;
    }

    PYRA_DEVICE void store(float *buffer, const pyra_plane_map &map, int plane, value values) const
    {
        /* The assembler starts no fetch across a branch, and a large effect has many still to come.
         */
        constexpr bool is_large = traits<group_site>::is_large;
        PYRA_FOR (row, used_rows)
            clear_padding<group_width, !is_large>(values.v + row * group_width, width - x);
        /* Neighbours trade a quad, so that each store fills whole 32-byte sectors. */
        const bool is_first = threadIdx.x % 2;
        const int partner = int(threadIdx.x) + (is_first ? 1 : -1);
        const int pair_x = unclamped_x() - (is_first ? 0 : group_width);
        PYRA_FOR (row, used_rows) {
            const float *own = values.v + row * group_width;
            float left[4], right[4];
            PYRA_FOR (i, 4) {
                const float traded =
                    __shfl_sync(whole_warp, is_first ? own[4 + i] : own[i], partner);
                left[i] = is_first ? own[i] : traded;
                right[i] = is_first ? traded : own[4 + i];
            }
            const int index = quad_index(map, plane, pair_x, y + row) + !is_first;
            const bool is_inside = is_inner_lane() && y + row < height;
            store_quad_if<!is_large>(is_inside && pair_x < width, buffer, index, left);
            store_quad_if<!is_large>(is_inside && pair_x + group_width < width, buffer, index + 2,
                                     right);
        }
    }

    PYRA_DEVICE value gaussian(int plane) const
    {
        if constexpr (is_full_size)
            return effect<group_site>::lift(constants_for<group_site>(), this, plane);
        else
            return load(launch.work_texture, pyra_step.levels[level].gaussian, plane);
    }

    PYRA_DEVICE const pyra_block *block_under(int frame_x, int frame_y) const
    {
        return launch.motion.blocks +
               uint32_t((frame_y >> PYRA_BLOCK_SHIFT) * launch.motion.across +
                        (frame_x >> PYRA_BLOCK_SHIFT));
    }

    /* Each row of a group lies in one block. */
    PYRA_DEVICE value followed(int plane) const
    {
        const pyra_plane_map &map = pyra_step.levels[0].state;
        plane = min(plane, pyra_step.state_planes - 1); /* a kept Laplacian may have none */
        const float *const first = launch.state + map.offset + plane * map.plane_floats;
        value moved;
        PYRA_FOR (row, 2) {
            const uint32_t both = fetch(block_under(x, rows[row])) & -launch.is_unmoved;
            const float *const line =
                settled(first + uint32_t(pyra_inside(rows[row] + (int(both) >> 16), height) *
                                         int(map.row_floats)));
            const int left = x + int16_t(both);
            PYRA_FOR (i, group_width)
                moved.v[row * group_width + i] =
                    __uint_as_float(fetch(line + uint32_t(pyra_inside(left + i, width))));
        }
        return moved;
    }

    PYRA_DEVICE value state(int plane) const
    {
        if constexpr (is_full_size && traits<group_site>::has_motion)
            return followed(plane);
        else
            return load(launch.state_texture, pyra_step.levels[level].state, plane);
    }

    PYRA_DEVICE void keep(int plane, const value &values) const
    {
        store(launch.next_state, pyra_step.levels[level].state, plane, values);
    }

    /* Above the coarsest level the map is empty, and this leads to the work buffer's zeros. */
    PYRA_DEVICE int coarse_x() const
    {
        return pyra_is_coarsest(this) ? 0 : x >> 1;
    }

    PYRA_DEVICE patch<4> coarse_row(const pyra_plane_map &map, int plane, int column, int row) const
    {
        return fetch_quad(launch.work_texture, quad_index(map, plane, column, row));
    }

    /* Adds to `sums`, because a multiply and its add are one instruction. */
    PYRA_DEVICE void expand_sideways(const patch<4> &own, float factor, float *sums) const
    {
        const int coarse_left = pyra_level_side(width, 1) - (x >> 1);
        float s[6] = {
            __shfl_up_sync(whole_warp, own.v[3], 1),  own.v[0], own.v[1], own.v[2], own.v[3],
            __shfl_down_sync(whole_warp, own.v[0], 1)};
        PYRA_FOR (i, 4)
            s[i + 2] = i + 1 < coarse_left ? s[i + 2] : s[i + 1];
        s[0] = x == 0 ? s[2] : s[0];
        const pyra_filter_taps taps = pyra_step.taps;
        PYRA_FOR (i, 4) {
            sums[2 * i] += 2 * factor * taps.center * s[i + 1];
            sums[2 * i] += 2 * factor * taps.outer * (s[i] + s[i + 2]);
            sums[2 * i + 1] += 2 * factor * taps.inner * (s[i + 1] + s[i + 2]);
        }
    }

    /* Down the columns first, which leaves two rows to shuffle and not three. */
    PYRA_DEVICE value add_expanded(value fine, float sign, const pyra_plane_map &map, int plane,
                                   int column) const
    {
        const pyra_expand_rule rule =
            pyra_expand_at(pyra_step.taps, row_count == 1 ? y : y & ~1, pyra_level_side(height, 1));
        const patch<4> before = coarse_row(map, plane, column, rule.before);
        const patch<4> middle = coarse_row(map, plane, column, rule.middle);
        const patch<4> after = coarse_row(map, plane, column, rule.after);
        if constexpr (row_count == 1) {
            expand_sideways(PYRA_EXPAND(rule, before, middle, after), sign, fine.v);
            PYRA_FOR (i, group_width)
                fine.v[group_width + i] = fine.v[i];
        } else {
            expand_sideways(PYRA_EXPAND_EVEN(pyra_step.taps, before, middle, after), sign, fine.v);
            expand_sideways(middle + after, sign * 2 * pyra_step.taps.inner, fine.v + group_width);
        }
        return fine;
    }

    PYRA_DEVICE value expanded(int plane) const
    {
        return add_expanded(-0.0f, 1, pyra_step.levels[level + 1].gaussian, plane, coarse_x());
    }

    PYRA_DEVICE value laplacian(int plane) const
    {
        if constexpr (traits<group_site>::has_terms)
            if (plane < kept_laplacians)
                return plane ? laplacians[1] : laplacians[0];
        return fresh_laplacian(plane);
    }

    PYRA_DEVICE value fresh_laplacian(int plane) const
    {
        return add_expanded(gaussian(plane), -1, pyra_step.levels[level + 1].gaussian, plane,
                            coarse_x());
    }

    PYRA_DEVICE value handed(int plane) const
    {
        return add_expanded(-0.0f, 1, pyra_step.levels[level + 1].collapsed,
                            pyra_step.outputs + plane, coarse_x() + sums_awaited);
    }

    PYRA_DEVICE void hand_down(int plane, const value &values) const
    {
        if constexpr (!is_full_size)
            store(launch.work, pyra_step.levels[level].collapsed, pyra_step.outputs + plane,
                  values);
    }

    PYRA_DEVICE const void *summary() const
    {
        return static_cast<const char *>(launch.summary) + awaited;
    }

    PYRA_DEVICE value repeats() const
    {
        const int shift_x = pyra_step.shift_x + level, shift_y = pyra_step.shift_y + level;
        const auto at = [&](int column, int row) {
            return block_under(column << shift_x, row << shift_y)->print & 1 ? 1.0f : 0.0f;
        };
        value flags;
        PYRA_FOR (i, 2 * group_width) /* at full size, all lie in one block */
            flags.v[i] = is_full_size
                             ? at(x, y)
                             : at(min(x + i % group_width, width - 1), rows[i / group_width]);
        return flags;
    }

    /* Calls use(is_inside, pick) for each column of the lattice, in step across the warp. */
    template <class Use>
    PYRA_DEVICE void each_sample(Use use) const
    {
#pragma unroll 1
        for (int column = first_sample; column < group_width; column += column_step) {
            use(is_owner && x + column < width, [&](const value &values) {
                float picked = values.v[0];
                PYRA_FOR (i, group_width)
                    picked = i == column ? values.v[i] : picked;
                return picked;
            });
        }
    }

    /* Lanes that want one bin send one addition, or a flat frame would queue up at a single word.
     */
    PYRA_DEVICE void count(const value &histogram, const value &position) const
    {
        each_sample([&](bool is_inside, auto pick) {
            const float which = pick(histogram);
            const bool counts = is_inside && which >= 0 && which < float(pyra_step.histograms);
            const int bin =
                counts ? int(which) * pyra_step.bins +
                             int(fminf(fmaxf(pick(position), 0), float(pyra_step.bins - 1)))
                       : -1;
            const unsigned alike = __match_any_sync(whole_warp, bin);
            if (counts && __ffs(alike) - 1 == int(threadIdx.x))
                atomicAdd(launch.counters->bins + bin, unsigned(__popc(alike)));
        });
    }

    PYRA_DEVICE void add(int sum, const value &values) const
    {
        unsigned long long total = 0, addends = 0;
        each_sample([&](bool is_inside, auto pick) {
            const float units =
                fminf(fmaxf(pick(values), -PYRA_SUM_UNIT), PYRA_SUM_UNIT) * PYRA_SUM_UNIT;
            total += is_inside ? static_cast<long long>(units) : 0;
            addends += __popc(__ballot_sync(whole_warp, is_inside));
        });
        PYRA_FOR (step, 5)
            total += __shfl_xor_sync(whole_warp, total, 1 << step);
        if (threadIdx.x == 0) {
            atomicAdd(reinterpret_cast<unsigned long long *>(launch.counters->sums + sum), total);
            atomicAdd(reinterpret_cast<unsigned long long *>(launch.counters->addends + sum),
                      addends);
        }
    }

    /* One row with REACH pixels of each neighbour, reflected at the level's edges. */
    template <int REACH>
    PYRA_DEVICE patch<group_width + 2 * REACH> widen(const float *own) const
    {
        patch<group_width + 2 * REACH> wide;
        float *const f = wide.v + REACH;
        PYRA_FOR (i, group_width)
            f[i] = own[i];
        PYRA_FOR (i, REACH) {
            const float left = __shfl_up_sync(whole_warp, own[group_width - 1 - i], 1);
            f[-1 - i] = x > 0 ? left : width > i + 1 ? own[i + 1] : own[0];
        }
        /* Reduce is centred on even columns, so it too needs just one from the right. */
        f[group_width] = __shfl_down_sync(whole_warp, own[0], 1);
        const int inside = width - x;
        if (inside <= group_width) {
            PYRA_FOR (i, group_width) {
                if (inside == i + 1)
                    f[i + 1] = f[i - 1];
                if (REACH == 2 && i % 2 == 0 && inside == i + 1)
                    f[i + 2] = f[i - REACH];
            }
        }
        return wide;
    }

    /* The rows just above and below this site, as a site. */
    PYRA_DEVICE group_site outer() const
    {
        group_site other = *this;
        other.rows[0] = pyra_reflect(y - 1, height);
        other.rows[1] = pyra_reflect(y + 2, height);
        return other;
    }

    PYRA_DEVICE window<value> window_of(const value &own, const value &outside) const
    {
        const patch<group_width + 2> wide[4] = {widen<1>(outside.v), widen<1>(own.v),
                                                widen<1>(own.v + group_width),
                                                widen<1>(outside.v + group_width)};
        window<value> around;
        PYRA_FOR (place, 9)
            PYRA_FOR (i, 2 * group_width)
                around.at[place / 3][place % 3].v[i] =
                    wide[place / 3 + i / group_width].v[place % 3 + i % group_width];
        return around;
    }

    template <class Read>
    PYRA_DEVICE window<value> around(Read read) const
    {
        return window_of(read(*this), read(outer()));
    }

    PYRA_DEVICE window<value> laplacians_around(int plane) const
    {
        group_site other = outer();
        take_survey(other);
        const pyra_plane_map &map = pyra_step.levels[level + 1].gaussian;
        value outside = other.gaussian(plane);
        PYRA_FOR (row, 2) {
            const pyra_expand_rule rule =
                pyra_expand_at(pyra_step.taps, other.rows[row], pyra_level_side(height, 1));
            expand_sideways(PYRA_EXPAND(rule, coarse_row(map, plane, coarse_x(), rule.before),
                                        coarse_row(map, plane, coarse_x(), rule.middle),
                                        coarse_row(map, plane, coarse_x(), rule.after)),
                            -1, outside.v + row * group_width);
        }
        value own = laplacian(plane);
        PYRA_FOR (i, group_width) /* below the last row lies the one above it */
            own.v[group_width + i] = y + 1 < height ? own.v[group_width + i] : outside.v[i];
        return window_of(own, outside);
    }

    PYRA_DEVICE value band_at(int of_level, int output, value at_x, value at_y) const
    {
        const pyra_level_map &map = pyra_step.levels[of_level + sums_awaited];
        at_x = pyra_min(pyra_max(at_x, 0), float(map.width - 1));
        at_y = pyra_min(pyra_max(at_y, 0), float(map.height - 1));
        value bands;
        PYRA_FOR (i, 2 * group_width) {
            const int column = int(at_x.v[i]);
            const int quad = quad_index(map.collapsed, output, column, int(at_y.v[i]));
            bands.v[i] = lane_of(fetch_quad(launch.work_texture, quad), column);
        }
        return bands;
    }
};

} // namespace pyra
