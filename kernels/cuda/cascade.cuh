/* Several small levels in one launch. A launch costs over a microsecond however little it does, so
 * here each block takes a tile through all the levels in shared memory, and recomputes its halo
 * rather than wait for its neighbours. Every address is worked out while the kernel ahead still
 * runs. No effect code is in these. */
#pragma once

#include "memory.cuh"

namespace pyra
{

/* Along one axis, both ends included. */
struct span {
    int first, last;

    PYRA_DEVICE int count() const
    {
        return last - first + 1;
    }
};

constexpr int nowhere = -1;

/* Of a sample, counted from its plane. */
PYRA_DEVICE int sample_offset(const pyra_plane_map &map, int x, int y)
{
    return y * int(map.row_floats) + x;
}

PYRA_DEVICE float *plane_start(const pyra_gpu_launch &launch, const pyra_plane_map &map)
{
    return launch.work + map.offset + blockIdx.z * map.plane_floats;
}

/* The side of the window that a tile needs, `below` levels under its coarsest. */
__host__ __device__ constexpr int window_side(int tile, int below)
{
    return (((tile >> PYRA_CASCADE_DEPTH) + 3) << below) - 3;
}

struct reduce_cascade {
    static constexpr int threads = 32 * PYRA_CASCADE_WARPS, max_depth = PYRA_CASCADE_DEPTH;
    static constexpr int tile_x = PYRA_CASCADE_WIDTH, tile_y = PYRA_CASCADE_HEIGHT;
    static constexpr int pitch = (window_side(tile_x, max_depth) + 2 + 3) / 4 * 4;
    /* Levels alternate between two windows. */
    static constexpr int first_floats = window_side(tile_y, max_depth) * pitch;
    static constexpr int second_floats = window_side(tile_y, max_depth - 1) * pitch;
    static constexpr int load_rounds = (first_floats / 4 + threads - 1) / threads;
    static constexpr int step_rounds =
        (window_side(tile_x, max_depth - 1) * window_side(tile_y, max_depth - 1) + threads - 1) /
        threads;
    static_assert(window_side(tile_x, max_depth - 2) * window_side(tile_y, max_depth - 2) <=
                  threads);

    /* One pixel to compute: where its taps start, and where it goes. */
    struct job {
        int taps, in_window, in_level;
    };

    /* A window reaches up to two outside its level. The reflected values are put there, so that the
     * filter has no edge tests. */
    static PYRA_DEVICE span window_span(int block, int tile, int depth, int step, int side)
    {
        const int below = depth - step, reach = 2 * ((1 << below) - 1), share = tile >> depth;
        const int limit = below ? ((side - 1) & ~1) + 2 : side - 1;
        return {max((block * share << below) - reach, below ? -2 : 0),
                min((((block + 1) * share - 1) << below) + reach, limit)};
    }

    /* This thread's place in a rectangle. Exact for a few thousand, and cheaper than a division. */
    static PYRA_DEVICE int2 place_in(int round, int width)
    {
        const int index = int(threadIdx.x) + round * threads;
        const int y = int(__fdividef(float(index) + 0.5f, float(width)));
        return {index - y * width, y};
    }

    static PYRA_DEVICE job plan(const pyra_level_map &map, int step, int round, span across,
                                span down, int2 fine_origin)
    {
        const int2 place = place_in(round, across.count());
        const int x = across.first + place.x, y = down.first + place.y;
        const int taps = (2 * pyra_reflect(y, map.height) - 2 - fine_origin.y) * pitch +
                         2 * pyra_reflect(x, map.width) - 2 - fine_origin.x;
        const bool is_own =
            x < map.width && x - blockIdx.x * (tile_x >> step) < uint32_t(tile_x >> step) &&
            y < map.height && y - blockIdx.y * (tile_y >> step) < uint32_t(tile_y >> step);
        return {y <= down.last ? taps + (step % 2 ? 0 : first_floats) : nowhere,
                place.y * pitch + place.x + (step % 2 ? first_floats : 0),
                is_own ? sample_offset(map.gaussian, x, y) : nowhere};
    }

    static PYRA_DEVICE void compute(const job &pixel, float *windows, float *level)
    {
        if (pixel.taps == nowhere)
            return;
        float rows[5];
        PYRA_FOR (tap, 5) {
            const float *row = windows + pixel.taps + tap * pitch;
            const float2 *pairs = reinterpret_cast<const float2 *>(row);
            const float2 left = pairs[0], middle = pairs[1];
            rows[tap] = PYRA_REDUCE(pyra_step.taps, left.x, left.y, middle.x, middle.y, row[4]);
        }
        const float value =
            PYRA_REDUCE(pyra_step.taps, rows[0], rows[1], rows[2], rows[3], rows[4]);
        windows[pixel.in_window] = value;
        if (pixel.in_level != nowhere)
            level[pixel.in_level] = value;
    }

    static PYRA_DEVICE void run(const pyra_gpu_launch &launch)
    {
        __shared__ __align__(16) float windows[first_floats + second_floats];
        let_next_kernel_start();
        const int depth = launch.depth;
        const pyra_level_map &source = pyra_step.levels[launch.level];
        span across = window_span(blockIdx.x, tile_x, depth, 0, source.width);
        span down = window_span(blockIdx.y, tile_y, depth, 0, source.height);
        int2 origin = {across.first & ~3, down.first};

        int from[load_rounds], to[load_rounds], prepared = touch_constants();
        PYRA_FOR (round, load_rounds) {
            const int2 place = place_in(round, (across.last - origin.x) / 4 + 1);
            const int x = min(max(origin.x + 4 * place.x, 0), source.width - 1);
            const int y = pyra_reflect(min(origin.y + place.y, down.last), source.height);
            from[round] = quad_index(source.gaussian, blockIdx.z, x, y);
            to[round] = place.y < down.count() ? place.y * pitch / 4 + place.x : nowhere;
            prepared ^= from[round] ^ to[round];
        }
        /* Four threads a row put the reflections beside the level's left and right edge. */
        const int edge_row = int(threadIdx.x) / 4, edge = int(threadIdx.x) % 4;
        const int edge_x = edge < 2 ? edge - 2 : source.width + edge - 2;
        const bool reflects =
            edge_row < down.count() && edge_x >= across.first && edge_x <= across.last;
        const int reflect_to = reflects ? edge_row * pitch + edge_x - origin.x : nowhere;
        const int reflect_from = reflect_to - edge_x + pyra_reflect(edge_x, source.width);

        job jobs[max_depth][step_rounds];
        float *levels[max_depth];
        PYRA_FOR (i, max_depth * step_rounds)
            jobs[i / step_rounds][i % step_rounds].taps = nowhere;
        PYRA_FOR (i, max_depth) {
            const int step = i + 1, below = max_depth - step;
            if (step > depth ||
                threadIdx.x >= window_side(tile_x, below) * window_side(tile_y, below))
                break;
            const pyra_level_map &map = pyra_step.levels[launch.level + step];
            across = window_span(blockIdx.x, tile_x, depth, step, map.width);
            down = window_span(blockIdx.y, tile_y, depth, step, map.height);
            PYRA_FOR (round, i ? 1 : step_rounds) {
                const job &planned = jobs[i][round] = plan(map, i + 1, round, across, down, origin);
                prepared ^= planned.taps ^ planned.in_window ^ planned.in_level;
            }
            levels[i] = plane_start(launch, map.gaussian);
            origin = {across.first, down.first};
        }

        const int awaited = await_kernel_ahead(launch, prepared ^ reflect_from);
        patch<4> loaded[load_rounds];
        PYRA_FOR (round, load_rounds)
            loaded[round] = fetch_quad(launch.work_texture, from[round] + awaited);
        PYRA_FOR (round, load_rounds)
            if (to[round] != nowhere)
                store_quad(windows, to[round], loaded[round].v);
        __syncthreads();
        if (reflect_to != nowhere)
            windows[reflect_to] = windows[reflect_from];
        PYRA_FOR (i, max_depth) {
            if (i >= depth)
                break;
            __syncthreads();
            PYRA_FOR (round, i ? 1 : step_rounds)
                compute(jobs[i][round], windows, levels[i]);
        }
    }
};

/* Adds to the bands of launch.level, in place, those of the levels above it. A thread has at most
 * one pixel of each level's window. */
struct sum_cascade {
    static constexpr int tile_x = PYRA_SUMS_WIDTH, tile_y = PYRA_SUMS_HEIGHT;
    static constexpr int max_depth = PYRA_SUMS_DEPTH;
    static constexpr int pitch = tile_x / 2 + 3, window_floats = (tile_y / 2 + 3) * pitch;

    /* A pyra_expand_rule in bytes of the window, small enough for one load. */
    struct __align__(16) axis_rule
    {
        int before, middle, after;
        float side;
    };

    static PYRA_DEVICE span coarse_span(span fine, int coarse_side)
    {
        return {max((fine.first - 1) >> 1, 0), min((fine.last >> 1) + 1, coarse_side - 1)};
    }

    static PYRA_DEVICE axis_rule rule_for(int fine, span coarse, int step_floats)
    {
        const pyra_expand_rule rule = pyra_expand_at(pyra_step.taps, fine, coarse.last + 1);
        const int bytes = step_floats * int(sizeof(float));
        return {(rule.before - coarse.first) * bytes, (rule.middle - coarse.first) * bytes,
                (rule.after - coarse.first) * bytes, rule.side};
    }

    static PYRA_DEVICE float expand(const float *window, axis_rule x, axis_rule y)
    {
        const pyra_expand_rule across = {0, 0, 0, x.side, 1 - 2 * x.side};
        const pyra_expand_rule down = {0, 0, 0, y.side, 1 - 2 * y.side};
        const auto sideways = [&](int row) {
            const auto at = [&](int column) {
                return *reinterpret_cast<const float *>(reinterpret_cast<const char *>(window) +
                                                        row + column);
            };
            return PYRA_EXPAND(across, at(x.before), at(x.middle), at(x.after));
        };
        return PYRA_EXPAND(down, sideways(y.before), sideways(y.middle), sideways(y.after));
    }

    static PYRA_DEVICE void run(const pyra_gpu_launch &launch)
    {
        __shared__ float windows[2][window_floats];
        __shared__ axis_rule column_rules[max_depth][tile_x], row_rules[max_depth][tile_y];
        let_next_kernel_start();
        const pyra_level_map *const maps = pyra_step.levels + launch.level;
        const int column = int(threadIdx.x), row = int(threadIdx.y);
        const int left = int(blockIdx.x) * tile_x, top = int(blockIdx.y) * tile_y;
        span across = {left, min(left + tile_x, maps->width) - 1};
        span down = {top, min(top + tile_y, maps->height) - 1};
        float *const sum = plane_start(launch, maps->collapsed) +
                           sample_offset(maps->collapsed, left + column, top + row);

        int quads[max_depth + 1], lanes[max_depth + 1], prepared = 0;
        PYRA_FOR (up, max_depth + 1)
            quads[up] = nowhere;
        PYRA_FOR (up, max_depth + 1) {
            if (up > launch.depth || row > (tile_y >> up) + 4) /* below any window of this level */
                break;
            const int x = across.first + column, y = down.first + row;
            const bool has_pixel = x <= across.last && y <= down.last;
            const pyra_plane_map &map = maps[up].collapsed;
            quads[up] = has_pixel ? quad_index(map, blockIdx.z, x, y) : nowhere;
            lanes[up] = x;
            prepared ^= quads[up];
            across = coarse_span(across, pyra_level_side(maps->width, up + 1));
            down = coarse_span(down, pyra_level_side(maps->height, up + 1));
            if (up < max_depth && row == 0)
                column_rules[up][column] = rule_for(x, across, 1);
            if (up < max_depth && column == 0)
                row_rules[up][row] = rule_for(y, down, pitch);
        }
        __syncthreads();

        const int awaited = await_kernel_ahead(launch, prepared);
        patch<4> loaded[max_depth + 1];
        PYRA_FOR (up, max_depth + 1)
            if (quads[up] != nowhere)
                loaded[up] = fetch_quad(launch.work_texture, quads[up] + awaited);
        PYRA_FOR (step, max_depth + 1) {
            const int up = max_depth - step;
            if (up > launch.depth)
                continue;
            if (quads[up] != nowhere) {
                float value = lane_of(loaded[up], lanes[up]);
                if (up < max_depth && up < launch.depth)
                    value +=
                        expand(windows[(up + 1) % 2], column_rules[up][column], row_rules[up][row]);
                *(up ? &windows[up % 2][row * pitch + column] : sum) = value;
            }
            if (up)
                __syncthreads();
        }
    }
};

} // namespace pyra
