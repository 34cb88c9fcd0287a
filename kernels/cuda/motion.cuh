/* Block motion on a card. No effect code is in these kernels. */
#pragma once

#include "../motion.h"
#include "checks.h"
#include "samples.cuh"

namespace pyra
{

/* As in memory.cuh. These kernels use plain loads, which stay behind the wait by themselves. */
PYRA_DEVICE void take_turn()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents; griddepcontrol.wait;" ::: "memory");
#endif
}

/* The part of a block that one thread compares. */
constexpr int part_rows = PYRA_BLOCK_SIDE / 2;
using part = float[part_rows][2];

template <class Sample>
PYRA_DEVICE void load_input(const pyra_search &search, const int xs[2], int top, part &now)
{
    const pyra_channel_map &place = search.input_map.channels[0];
    PYRA_FOR (i, part_rows) {
        const char *line = search.input + place.offset_bytes +
                           uint64_t(min(top + i, search.height - 1)) * place.row_bytes;
        PYRA_FOR (c, 2)
            now[i][c] = decode_sample<Sample>(
                *reinterpret_cast<const Sample *>(line + uint32_t(xs[c] * place.step_bytes)),
                search.input_map);
    }
}

/* `x` is even, and rows are padded to whole blocks. */
PYRA_DEVICE void load_plane(const pyra_search &search, const float *plane, int x, int top,
                            part &values)
{
    const int last = search.width - 1;
    PYRA_FOR (i, part_rows) {
        const float2 two = *reinterpret_cast<const float2 *>(
            plane + (min(top + i, search.height - 1) * search.row_floats + min(x, last & ~1)));
        values[i][0] = x > last && last % 2 ? two.y : two.x;
        values[i][1] = x >= last && last % 2 == 0 ? two.x : two.y;
    }
}

/* Rows `top` to `top + rows - 1` of one column, which share a block. */
template <int rows>
PYRA_DEVICE void move_column(const pyra_move &move, int level, int plane, int x, int top)
{
    const pyra_level_map &map = move.levels[level];
    const int shift_x = move.shift_x + level, shift_y = move.shift_y + level;
    const int row_floats = int(map.state.row_floats), height = map.height;
    const pyra_block block = *pyra_block_at(move.field, x, top, shift_x, shift_y);
    const pyra_slide across = pyra_slide_for(block.dx, shift_x),
                     down = pyra_slide_for(block.dy, shift_y);
    const int first = pyra_inside(x + across.whole, map.width);
    const int second = pyra_inside(x + across.whole + 1, map.width);
    const uint64_t offset = map.state.offset + plane * map.state.plane_floats;
    const float *const from = settled(move.from + offset);
    float *const to = settled(move.to + offset);
    float moved[rows + 1];
    PYRA_FOR (i, rows + 1) {
        const int line = pyra_inside(top + down.whole + i, height) * row_floats;
        moved[i] =
            PYRA_BETWEEN(from[uint32_t(line + first)], from[uint32_t(line + second)], across.part);
    }
    PYRA_FOR (i, rows)
        if (top + i < height)
            to[uint32_t((top + i) * row_floats + x)] =
                PYRA_BETWEEN(moved[i], moved[i + 1], down.part);
}

} // namespace pyra

/* Half a warp takes a block, and a thread two columns of its upper or lower half. */
extern "C" __global__ void __launch_bounds__(32 * PYRA_SEARCH_WARPS)
    search_blocks(const __grid_constant__ pyra_search search)
{
    using namespace pyra;
    constexpr int side = PYRA_BLOCK_SIDE;
    const int wanted = int(blockIdx.x * PYRA_SEARCH_BLOCKS + threadIdx.x / 16);
    const int column = min(wanted, search.across - 1), row = int(blockIdx.y);
    const int lane = int(threadIdx.x % 16), place = lane / 8 * part_rows * side + lane % 8 * 2;
    const int x = column * side + place % side, top = row * side + place / side;
    const int xs[2] = {min(x, search.width - 1), min(x + 1, search.width - 1)};
    take_turn();
    const pyra_block guess = pyra_guess(&search, column, row);

    part now, still;
    load_plane(search, search.before, x, top, still);
    uint32_t print = 0;
    if (search.now) {
        load_plane(search, search.now, x, top, now);
    } else {
        if (search.input_map.sample_bytes == 1)
            load_input<uint8_t>(search, xs, top, now);
        else if (search.input_map.sample_bytes == 2)
            load_input<uint16_t>(search, xs, top, now);
        else
            load_input<uint32_t>(search, xs, top, now);
        PYRA_FOR (c, 2) {
            uint32_t half = 0;
            PYRA_FOR (i, part_rows)
                PYRA_FOLD_PRINT(half, __float_as_uint(now[i][c]));
            PYRA_MIX_PRINT(half, uint32_t(place + c));
            print += half;
        }
    }

    float costs[PYRA_TRIES] = {};
    const auto compare = [&](int which, float own, float other) {
        costs[which] += (own - other) * (own - other);
    };
    PYRA_FOR (i, 2 * part_rows)
        compare(0, now[i / 2][i % 2], still[i / 2][i % 2]);
    PYRA_FOR (j, part_rows + 2) {
        const int line = pyra_inside(top + guess.dy + j - 1, search.height) * search.row_floats;
        PYRA_FOR (i, 4) {
            const float other =
                search.before[line + pyra_inside(x + guess.dx + i - 1, search.width)];
            PYRA_FOR (way, 9) {
                const int own_row = j - way / 3, own_column = i - way % 3;
                if (own_row >= 0 && own_row < part_rows && own_column >= 0 && own_column < 2)
                    compare(1 + way, now[own_row][own_column], other);
            }
        }
    }
    PYRA_FOR (step, 4) {
        print += __shfl_xor_sync(whole_warp, print, 1 << step);
        PYRA_FOR (i, PYRA_TRIES)
            costs[i] += __shfl_xor_sync(whole_warp, costs[i], 1 << step);
    }
    if (lane == 0 && wanted == column)
        search.blocks[row * search.across + column] =
            pyra_choose_motion(&search, guess, costs, print);
}

/* A thread takes a few rows of one column, so that their loads are under way together. Blocks run
 * through the levels from the coarsest, whose threads take longest. */
extern "C" __global__ void __launch_bounds__(PYRA_MOVE_WIDTH,
                                             pyra::fitting_blocks(PYRA_MOVE_WIDTH, 32))
    move_state(const __grid_constant__ pyra_move move)
{
    int level = move.level_count - 1, tile = int(blockIdx.x);
    for (; tile >= pyra_move_tiles(&move, level); level--)
        tile -= pyra_move_tiles(&move, level);
    const pyra_level_map &map = move.levels[level];
    const uint32_t across = pyra_move_tiles_across(&map), down = pyra_move_tiles_down(&map);
    const int x = int(tile % across * PYRA_MOVE_WIDTH + threadIdx.x);
    const int top = int(tile / across % down) * PYRA_MOVE_HEIGHT;
    const int plane = pyra_first_moved(&move, level) + int(tile / across / down);
    pyra::take_turn();
    if (x >= map.width)
        return;
    const int block_rows = PYRA_BLOCK_SIDE >> (move.shift_y + level);
    if (block_rows >= PYRA_MOVE_HEIGHT)
        return pyra::move_column<PYRA_MOVE_HEIGHT>(move, level, plane, x, top);
    const int end = min(top + PYRA_MOVE_HEIGHT, map.height);
#pragma unroll 1
    for (int y = top; y < end && block_rows >= 4; y += 4)
        pyra::move_column<4>(move, level, plane, x, y);
#pragma unroll 1
    for (int y = top; y < end && block_rows < 4; y++)
        pyra::move_column<1>(move, level, plane, x, y);
}
