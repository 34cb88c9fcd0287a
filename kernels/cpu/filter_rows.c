/* Reduce and expand on rows. */
#include "pairs.h"
#include "rows.h"

/* AVX2 picks cheaply only within the halves of a vector. That swaps the middle two pairs of lanes,
 * which is undone once, on the sum. */
#if PYRA_LANES == 8
#define SWAPPED_LANE(lane) ((lane) % 2 + (lane) / 4 * 2 + (lane) / 2 % 2 * 4)
#else
#define SWAPPED_LANE(lane) (lane)
#endif
#define EVEN_LANE(lane) (2 * SWAPPED_LANE(lane))
#define ODD_LANE(lane) (EVEN_LANE(lane) + 1)

#define PICK(from, lanes) PYRA_SHUFFLE(pyra_load(from), pyra_load((from) + PYRA_LANES), lanes)

static void reduce_columns(pyra_filter_taps taps, const float *const rows[5], int width,
                           pyra_lookahead ahead, float *out)
{
    const float *a = rows[0], *b = rows[1], *c = rows[2], *d = rows[3], *e = rows[4];
    for (ptrdiff_t x = 0; x < width; x += PYRA_LANES) {
        pyra_look_ahead(&ahead, x);
        pyra_store(out + x, PYRA_REDUCE(taps, pyra_load(a + x), pyra_load(b + x), pyra_load(c + x),
                                        pyra_load(d + x), pyra_load(e + x)));
    }
}

/* Down the columns first: that pass needs no shuffles, and leaves one row to decimate, not two. */
static void reduce(pyra_filter_taps taps, const float *const rows[5], int width,
                   pyra_lookahead ahead, float *scratch, float *out)
{
    reduce_columns(taps, rows, width, ahead, scratch);
    for (int reach = 1; reach <= 2; reach++) {
        scratch[-reach] = scratch[pyra_reflect(-reach, width)];
        scratch[width - 1 + reach] = scratch[pyra_reflect(width - 1 + reach, width)];
    }

    const int half = pyra_level_side(width, 1);
    for (ptrdiff_t x = 0; x < half; x += PYRA_LANES) {
        const float *at = scratch + 2 * x;
        const pyra_value sum =
            PYRA_REDUCE(taps, PICK(at - 2, EVEN_LANE), PICK(at - 2, ODD_LANE), PICK(at, EVEN_LANE),
                        PICK(at, ODD_LANE), PICK(at + 2, EVEN_LANE));
        pyra_store(out + x, PYRA_SHUFFLE(sum, sum, SWAPPED_LANE));
    }
}

static void reduce_pairs(pyra_filter_taps taps, float *even, float *odd, int width, float *out)
{
    const int outside[] = {-2, -1, width, width + 1};
    for (int i = 0; i < 4; i++) {
        const int to = outside[i], from = pyra_reflect(to, width);
        (to & 1 ? odd : even)[to >> 1] = (from & 1 ? odd : even)[from >> 1];
    }
    const int half = pyra_level_side(width, 1);
    for (ptrdiff_t x = 0; x < half; x += PYRA_LANES)
        pyra_store(out + x,
                   PYRA_REDUCE(taps, pyra_load(even + x - 1), pyra_load(odd + x - 1),
                               pyra_load(even + x), pyra_load(odd + x), pyra_load(even + x + 1)));
}

static void expand(pyra_filter_taps taps, const float *const rows[3], int width,
                   pyra_lookahead ahead, float *const out[2])
{
    const float *above = rows[0], *at = rows[1], *below = rows[2];
    float *even = out[0], *odd = out[1];
    for (ptrdiff_t x = 0; x < width; x += PYRA_LANES) {
        pyra_look_ahead(&ahead, x);
        const pyra_value before = pyra_load(above + x), middle = pyra_load(at + x),
                         after = pyra_load(below + x);
        pyra_store(even + x, PYRA_EXPAND_EVEN(taps, before, middle, after));
        pyra_store(odd + x, PYRA_EXPAND_ODD(taps, middle, after));
    }
    for (int i = 0; i < 2; i++) {
        out[i][-1] = out[i][pyra_expand_edge(-1, width)];
        out[i][width] = out[i][pyra_expand_edge(width, width)];
    }
}

static void sum_columns(const float *const rows[5], int width, float *const out[2])
{
    const float *a = rows[0], *b = rows[1], *c = rows[2], *d = rows[3], *e = rows[4];
    float *narrow = out[0], *wide = out[1];
    for (ptrdiff_t x = 0; x < width; x += PYRA_LANES) {
        const pyra_value three = pyra_load(b + x) + pyra_load(c + x) + pyra_load(d + x);
        pyra_store(narrow + x, three);
        pyra_store(wide + x, three + pyra_load(a + x) + pyra_load(e + x));
    }
    pyra_add_window_halo(narrow, width);
    pyra_add_window_halo(wide, width);
    wide[-2] = wide[pyra_reflect(-2, width)];
    wide[width + 1] = wide[pyra_reflect(width + 1, width)];
}

const pyra_filter_rows PYRA_FOR_TIER(pyra_filters) = {PYRA_LANES,     reduce, reduce_pairs,
                                                      reduce_columns, expand, sum_columns};
