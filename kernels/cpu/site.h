/* The accessors of <pyrapipe/effect.h> on the CPU, where a site is one vector of a row: of
 * neighbours, or the even or odd columns of twice as many. */
#ifndef PYRAPIPE_KERNELS_CPU_SITE_H
#define PYRAPIPE_KERNELS_CPU_SITE_H

#include "abi.h"
#include "pairs.h"

typedef struct pyra_constants pyra_constants;
typedef struct pyra_summary pyra_summary;

typedef struct pyra_site {
    pyra_value surveyed;
    pyra_value sample; /* of the one input, where it is paired */
    const pyra_cpu_row *row;
    ptrdiff_t x;
    int is_full_size, colors, is_paired, is_odd; /* constants once inlined */
} pyra_site;

typedef struct pyra_window {
    pyra_value at[3][3];
} pyra_window;

#define pyra_level(at) ((at)->is_full_size ? 0 : (at)->row->level)
#define pyra_is_full_size(at) ((at)->is_full_size)
#define pyra_is_coarsest(at) ((at)->row->is_coarsest)
#define pyra_colors(at) ((at)->colors)
#define pyra_surveyed(at) ((at)->surveyed)
#define pyra_summary_of(at) ((const pyra_summary *)(at)->row->summary)
#define pyra_is_repeat(at) pyra_load_site(at, (at)->row->repeats)
#define pyra_mean_3x3(at, term) pyra_mean_within(at, 1, term)
#define pyra_mean_5x5(at, term) pyra_mean_within(at, 2, term)
#define pyra_handed(at, plane) pyra_load_handed(at, plane)
#define pyra_hand_down(at, plane, value) pyra_store_handed(at, plane, value)
#define pyra_y(at) pyra_splat((float)(at)->row->y)

PYRA_INLINE pyra_value pyra_x(const pyra_site *at)
{
    const pyra_value lanes = {PYRA_ALL_LANES((float))};
    return (at->is_paired ? 2.0f * lanes : lanes) + (float)(at->x + at->is_odd);
}

PYRA_INLINE pyra_value pyra_load_site(const pyra_site *at, const float *row)
{
    if (!at->is_paired)
        return pyra_load(row + at->x);
    const pyra_pairs pairs = pyra_load_pairs(row, at->x, at->row->levels[0].width);
    return at->is_odd ? pairs.odd : pairs.even;
}

PYRA_INLINE pyra_window pyra_window_of(const float *const rows[3], ptrdiff_t offset)
{
    const pyra_window window = {{
        {pyra_load(rows[0] + offset - 1), pyra_load(rows[0] + offset),
         pyra_load(rows[0] + offset + 1)},
        {pyra_load(rows[1] + offset - 1), pyra_load(rows[1] + offset),
         pyra_load(rows[1] + offset + 1)},
        {pyra_load(rows[2] + offset - 1), pyra_load(rows[2] + offset),
         pyra_load(rows[2] + offset + 1)},
    }};
    return window;
}

PYRA_INLINE ptrdiff_t pyra_input_offset(const pyra_site *at, int input, int channel)
{
    const int is_gray = at->row->input_maps[input].model == PYRA_MODEL_GRAY;
    return (3 * input + (is_gray ? 0 : channel)) * at->row->pitch + at->x;
}

PYRA_INLINE pyra_value pyra_input(const pyra_site *at, int input, int channel)
{
    if (at->is_paired)
        return at->sample;
    return pyra_load(at->row->inputs[1] + pyra_input_offset(at, input, channel));
}

PYRA_INLINE pyra_window pyra_input_3x3(const pyra_site *at, int input, int channel)
{
    return pyra_window_of(at->row->inputs, pyra_input_offset(at, input, channel));
}

PYRA_INLINE pyra_value pyra_alpha(const pyra_site *at, int input)
{
    const pyra_cpu_row *row = at->row;
    return row->opacity && !at->is_paired
               ? pyra_load(row->inputs[1] + (3 * row->input_count + input) * row->pitch + at->x)
               : pyra_splat(1.0f);
}

PYRA_INLINE pyra_value pyra_luma_in(const pyra_site *at, int input, const float *block)
{
    const ptrdiff_t pitch = at->row->pitch;
    const float *first = block + 3 * input * pitch + at->x;
    if (at->row->input_maps[input].model != PYRA_MODEL_RGB)
        return pyra_load(first);
    return PYRA_LUMA(pyra_load(first), pyra_load(first + pitch), pyra_load(first + 2 * pitch));
}

PYRA_INLINE pyra_value pyra_luma(const pyra_site *at, int input)
{
    return at->is_paired ? at->sample : pyra_luma_in(at, input, at->row->inputs[1]);
}

PYRA_INLINE pyra_window pyra_luma_3x3(const pyra_site *at, int input)
{
    pyra_window window;
#pragma GCC unroll 9
    for (int i = 0; i < 9; i++)
        window.at[i / 3][i % 3] = pyra_luma_in(at, input, at->row->inputs[i / 3] + i % 3 - 1);
    return window;
}

PYRA_INLINE pyra_value pyra_stored_gaussian(const pyra_site *at, int plane)
{
    const pyra_cpu_row *row = at->row;
    const ptrdiff_t plane_floats = (ptrdiff_t)row->levels[row->level].gaussian.plane_floats;
    return pyra_load(row->gaussian + plane * plane_floats + at->x);
}

/* The coarse samples under a site, from one before the first. With AVX2 each half of the vector
 * gets its own four, because a shuffle across the halves costs four times as much on AMD's cores.
 */
#if PYRA_LANES == 8
#define PYRA_LOAD_COARSE(from) ((pyra_value)_mm256_loadu2_m128((from) + 2, from))
#define PYRA_COARSE_LANE(lane) ((lane) / 2 + (lane) / 4 * 2)
#else
#define PYRA_LOAD_COARSE(from) pyra_load(from)
#define PYRA_COARSE_LANE(lane) ((lane) / 2)
#endif

/* Places in that vector, as in pyra_expand_at. */
#define PYRA_LANE_BEFORE(lane) (PYRA_COARSE_LANE(lane) + (lane) % 2)
#define PYRA_LANE_MIDDLE(lane) (PYRA_COARSE_LANE(lane) + 1)
#define PYRA_LANE_AFTER(lane) (PYRA_COARSE_LANE(lane) + 2)
#define PYRA_LANE_IS_ODD(lane) (-((lane) % 2))

PYRA_INLINE pyra_value pyra_expanded(const pyra_site *at, int plane)
{
    const pyra_cpu_row *row = at->row;
    const float *under = row->coarse + plane * row->pitch + (at->x >> 1);
    if (at->is_paired && at->is_odd)
        return PYRA_EXPAND_ODD(row->taps, pyra_load(under), pyra_load(under + 1));
    if (at->is_paired)
        return PYRA_EXPAND_EVEN(row->taps, pyra_load(under - 1), pyra_load(under),
                                pyra_load(under + 1));

    const pyra_bits is_odd = {PYRA_ALL_LANES(PYRA_LANE_IS_ODD)};
    const struct {
        pyra_value side, center;
    } rule = {pyra_choose(is_odd, pyra_splat(2 * row->taps.inner), pyra_splat(2 * row->taps.outer)),
              pyra_choose(is_odd, pyra_splat(0.0f), pyra_splat(2 * row->taps.center))};
    const pyra_value s = PYRA_LOAD_COARSE(under - 1);
    return PYRA_EXPAND(rule, PYRA_SHUFFLE(s, s, PYRA_LANE_BEFORE),
                       PYRA_SHUFFLE(s, s, PYRA_LANE_MIDDLE), PYRA_SHUFFLE(s, s, PYRA_LANE_AFTER));
}

PYRA_INLINE pyra_value pyra_load_handed(const pyra_site *at, int plane)
{
    return pyra_expanded(at, at->row->planes + at->row->outputs + plane);
}

PYRA_INLINE void pyra_store_handed(const pyra_site *at, int plane, pyra_value value)
{
    if (!at->is_full_size)
        pyra_store(at->row->out + (at->row->outputs + plane) * at->row->out_pitch + at->x, value);
}

/* Macros, because the effect's own `lift` is defined later. */
#define pyra_gaussian(at, plane)                                                                   \
    ((at)->is_full_size ? lift((at)->row->constants, at, plane) : pyra_stored_gaussian(at, plane))
#define pyra_laplacian(at, plane) (pyra_gaussian(at, plane) - pyra_expanded(at, plane))

PYRA_INLINE pyra_window pyra_laplacian_3x3(const pyra_site *at, int plane)
{
    return pyra_window_of(at->row->laplacians, plane * at->row->pitch + at->x);
}

PYRA_INLINE pyra_value pyra_mean_within(const pyra_site *at, int reach, int term)
{
    const float *columns = at->row->column_sums[reach - 1] + term * at->row->pitch + at->x;
    pyra_value sum = pyra_load(columns - 1) + pyra_load(columns) + pyra_load(columns + 1);
    if (reach == 2)
        sum += pyra_load(columns - 2) + pyra_load(columns + 2);
    return sum * (reach == 1 ? 1 / 9.0f : 1 / 25.0f);
}

PYRA_INLINE ptrdiff_t pyra_state_offset(const pyra_site *at, int plane)
{
    return plane * (ptrdiff_t)at->row->levels[pyra_level(at)].state.plane_floats;
}

PYRA_INLINE pyra_value pyra_state(const pyra_site *at, int plane)
{
    return pyra_load_site(at, at->row->state[1] + pyra_state_offset(at, plane));
}

PYRA_INLINE pyra_window pyra_state_3x3(const pyra_site *at, int plane)
{
    return pyra_window_of(at->row->state, pyra_state_offset(at, plane) + at->x);
}

PYRA_INLINE void pyra_keep(const pyra_site *at, int plane, pyra_value value)
{
    pyra_store(at->row->next_state + pyra_state_offset(at, plane) + at->x, value);
}

PYRA_INLINE pyra_value pyra_band_at(const pyra_site *at, int level, int output, pyra_value x,
                                    pyra_value y)
{
    const pyra_level_map *map = &at->row->levels[level];
    const float *plane =
        at->row->work + map->collapsed.offset + (size_t)output * map->collapsed.plane_floats;
    x = pyra_min(pyra_max(x, 0.0f), (float)(map->width - 1));
    y = pyra_min(pyra_max(y, 0.0f), (float)(map->height - 1));
    pyra_value band = {0};
    for (int lane = 0; lane < PYRA_LANES; lane++)
        band[lane] = plane[(size_t)y[lane] * map->collapsed.row_floats + (size_t)x[lane]];
    return band;
}

#endif
