/* All the small levels in one block's shared memory, where a level costs a barrier and not a
 * launch. Include it after the effect, whose traits it uses. */
#pragma once

#include "site.cuh"

namespace pyra
{

/* A level in shared memory: its Gaussian planes, then its sums. */
struct tail_level {
    int number, width, height;
    int start; /* in floats */

    PYRA_DEVICE tail_level(int level, int at)
        : number(level), width(pyra_step.levels[level].width),
          height(pyra_step.levels[level].height), start(at)
    {
    }

    static PYRA_DEVICE int outputs()
    {
        return PYRA_LEVELS_OUT ? 0 : PYRA_COLOR ? pyra_step.colors : 1;
    }

    PYRA_DEVICE int floats() const
    {
        return (pyra_step.planes + outputs()) * width * height;
    }

    PYRA_DEVICE float *row(int plane, int y) const
    {
        extern __shared__ float shared_levels[];
        return shared_levels + start + (plane * height + y) * width;
    }

    PYRA_DEVICE tail_level coarser() const
    {
        return tail_level(number + 1, start + floats());
    }
};

/* A site of one pixel. */
struct tail_site {
    using value = patch<1>;
    static constexpr bool is_full_size = false;

    const pyra_gpu_launch &launch;
    tail_level own;
    int level, x, y;
    value surveyed;

    // clang-format off
    static PYRA_DEVICE int colors() { return pyra_step.colors; }
    PYRA_DEVICE value columns() const { return float(x); }
    PYRA_DEVICE value lines() const { return float(y); }
    PYRA_DEVICE value input(int, int) const { return 0; }
    PYRA_DEVICE value luma(int) const { return 0; }
    PYRA_DEVICE value gaussian(int plane) const { return own.row(plane, y)[x]; }
    // clang-format on

    PYRA_DEVICE value expanded(int plane) const
    {
        if (pyra_is_coarsest(this))
            return 0;
        const tail_level coarse = own.coarser();
        const pyra_expand_rule across = pyra_expand_at(pyra_step.taps, x, coarse.width);
        const pyra_expand_rule down = pyra_expand_at(pyra_step.taps, y, coarse.height);
        const auto sideways = [&](int row) {
            const float *s = coarse.row(plane, row);
            return PYRA_EXPAND(across, s[across.before], s[across.middle], s[across.after]);
        };
        return PYRA_EXPAND(down, sideways(down.before), sideways(down.middle),
                           sideways(down.after));
    }

    PYRA_DEVICE value state(int plane) const
    {
        return fetch_float(launch.state_texture, pyra_step.levels[level].state, plane, x, y);
    }

    PYRA_DEVICE void keep(int plane, value kept) const
    {
        store_float(launch.next_state, pyra_step.levels[level].state, plane, x, y, kept.v[0]);
    }

    template <class Read>
    PYRA_DEVICE window<value> around(Read read) const
    {
        window<value> values;
        PYRA_FOR (place, 9) {
            tail_site other = *this;
            other.x = pyra_reflect(x + place % 3 - 1, own.width);
            other.y = pyra_reflect(y + place / 3 - 1, own.height);
            values.at[place / 3][place % 3] = read(other);
        }
        return values;
    }

    PYRA_DEVICE window<value> laplacians_around(int plane) const
    {
        return around([=](const tail_site &site) { return pyra_laplacian(&site, plane); });
    }
};

/* Calls visit(x, y) for each place of a rectangle, spread over the block. */
template <class Visit>
PYRA_DEVICE void for_each_place(int width, int height, Visit visit)
{
    /* Exact for the few thousand places of a tail, and far cheaper than an integer division. */
    const float inverse_width = __fdividef(1, float(width));
#pragma unroll 1
    for (int i = int(threadIdx.x); i < width * height; i += 32 * PYRA_TAIL_WARPS) {
        const int y = int((float(i) + 0.5f) * inverse_width);
        visit(i - y * width, y);
    }
    __syncthreads();
}

/* The same for every Gaussian plane: visit(plane, x, y). */
template <class Visit>
PYRA_DEVICE void for_each_sample(int width, int height, Visit visit)
{
    const float inverse_height = __fdividef(1, float(height));
    for_each_place(width, height * pyra_step.planes, [&](int x, int row) {
        const int plane = int((float(row) + 0.5f) * inverse_height);
        visit(plane, x, row - plane * height);
    });
}

PYRA_DEVICE void reduce_in_block(const tail_level &fine, const tail_level &coarse)
{
    for_each_sample(coarse.width, coarse.height, [&](int plane, int x, int y) {
        int columns[5];
        float rows[5];
        PYRA_FOR (tap, 5)
            columns[tap] = pyra_reflect(2 * x - 2 + tap, fine.width);
        PYRA_FOR (tap, 5) {
            const float *s = fine.row(plane, pyra_reflect(2 * y - 2 + tap, fine.height));
            rows[tap] = PYRA_REDUCE(pyra_step.taps, s[columns[0]], s[columns[1]], s[columns[2]],
                                    s[columns[3]], s[columns[4]]);
        }
        coarse.row(plane, y)[x] =
            PYRA_REDUCE(pyra_step.taps, rows[0], rows[1], rows[2], rows[3], rows[4]);
    });
}

template <class Site>
PYRA_DEVICE void collapse_in_block(const pyra_gpu_launch &launch, const tail_level &level)
{
    for_each_place(level.width, level.height, [&](int x, int y) {
        const Site site = {launch, level, level.number, x, y, 0};
        patch<1> sums[3] = {0, 0, 0};
        effect<Site>::band(constants_for<Site>(), &site, sums);
        PYRA_FOR (c, 3) {
            if (c >= tail_level::outputs())
                break;
            const float sum = (sums[c] + site.expanded(pyra_step.planes + c)).v[0];
            if (level.number == launch.level)
                store_float(launch.work, pyra_step.levels[level.number].collapsed, c, x, y, sum);
            else
                level.row(pyra_step.planes + c, y)[x] = sum;
        }
    });
}

PYRA_DEVICE void run_tail(const pyra_gpu_launch &launch)
{
    int start = 0;
    const tail_level level(launch.level, start);
    const pyra_plane_map &source = pyra_step.levels[launch.level].gaussian;
    const int awaited = await_kernel_ahead(launch);
    let_next_kernel_start();

    for_each_sample((level.width + 3) / 4, level.height, [&](int plane, int quad, int y) {
        const patch<4> got =
            fetch_quad(launch.work_texture, quad_index(source, plane, 4 * quad, y) + awaited);
        PYRA_FOR (i, 4)
            if (4 * quad + i < level.width)
                level.row(plane, y)[4 * quad + i] = got.v[i];
    });
#pragma unroll 1
    for (int number = launch.level; number < pyra_step.level_count - 1; number++) {
        const tail_level fine(number, start);
        start += fine.floats();
        reduce_in_block(fine, fine.coarser());
    }
#pragma unroll 1
    for (int number = pyra_step.level_count - 1; number >= launch.level; number--) {
        collapse_in_block<tail_site>(launch, tail_level(number, start));
        start -= tail_level(number - 1, 0).floats();
    }
}

} // namespace pyra
