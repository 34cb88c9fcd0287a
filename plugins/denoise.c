/* Removes noise band by band: a Kalman filter over time for each coefficient, which opens where its
 * neighbourhood changes by more than noise would, and then a Wiener shrinkage of what is left. */
#define PYRA_COLOR 1
#define PYRA_BAND_3X3 1
#include <pyrapipe/effect.h>

enum { SIGMA, TEMPORAL };

/* An estimate is the mean of at most this many frames, so that it follows slow changes. */
#define MAX_FRAMES 32
/* A difference fades by 1 / 33 a frame, so from full scale to a 16-bit step in 360. The tests for
 * motion renew it now and then, hence twice that. */
#define HISTORY_FRAMES (24 * MAX_FRAMES)
/* Change counts as motion from this many times the power that noise explains, and each further
 * time that power weighs this much. Tuned on still and panning photographs. */
#define MOTION_START 2.2f
#define MOTION_GAIN 5.0f
/* Change that has more power than the band itself means that what is remembered has gone. This
 * notices a fainter edge than the test above, which would leave it behind as a streak. */
#define STALE_START 0.2f
#define STALE_WEIGHT 0.15f
/* The noise that shrinkage assumes. Coarse bands are mostly signal, so they are spared. */
#define FINE_CUT 1.1f
#define COARSE_CUT 0.6f

/* State planes for each colour: the estimate, and how many frames it is worth (0 at first). */
struct pyra_constants {
    float variance[3][PYRA_MAX_LEVELS];
    float max_frames;
};

/* The share of white noise's variance that a band has, or the coarsest level. */
PYRA_HOST double noise_share(const pyra_setup *setup, int subsampled_axes, int level)
{
    /* [binomial3][subsampled axes][coarsest][level]. Each further level has a quarter. */
    static const double shares[2][3][2][4] = {
        {{{0.8894499, 0.05294823, 0.0100698, 0.002365653},
          {1, 0.07476807, 0.01524586, 0.003643267}},
         {{0.8042877, 0.09208173, 0.01951974, 0.004695431},
          {1, 0.1345825, 0.02980592, 0.007246613}},
         {{0.6538938, 0.1594693, 0.03782982, 0.009319537}, {1, 0.2422485, 0.05827108, 0.01441382}}},
        {{{0.8068848, 0.1007729, 0.02007395, 0.004717127}, {1, 0.140625, 0.02954102, 0.007053375}},
         {{0.6843262, 0.1586876, 0.03770727, 0.009285434}, {1, 0.234375, 0.05639648, 0.01394272}},
         {{0.4846191, 0.246891, 0.07077128, 0.01827695}, {1, 0.390625, 0.107666, 0.02756119}}}};
    const int listed = level < 3 ? level : 3, is_coarsest = level == setup->levels - 1;
    return ldexp(shares[setup->taps.outer == 0][subsampled_axes][is_coarsest][listed],
                 2 * (listed - level));
}

PYRA_HOST void prepare(const pyra_setup *setup, pyra_constants *k, pyra_shape *shape)
{
    const double sigma = setup->values[SIGMA][0];
    for (int color = 0; color < setup->colors; color++) {
        const int subsampled_axes = color ? setup->chroma_shift_x + setup->chroma_shift_y : 0;
        for (int level = 0; level < setup->levels; level++) /* never 0, since it divides */
            k->variance[color][level] =
                (float)(sigma * sigma * noise_share(setup, subsampled_axes, level) + 1e-24);
    }
    k->max_frames = (float)(setup->values[TEMPORAL][0] * MAX_FRAMES);
    shape->planes = setup->colors;
    shape->state_planes = 2 * setup->colors;
}

PYRA_PIXEL pyra_value lift(const pyra_constants *k, const pyra_site *at, int plane)
{
    (void)k;
    return pyra_input(at, 0, plane);
}

/* Gives the change to one colour's coefficient. */
PYRA_PIXEL pyra_value filter(const pyra_constants *k, const pyra_site *at, int color)
{
    const pyra_window now = pyra_laplacian_3x3(at, color), before = pyra_state_3x3(at, 2 * color);
    const pyra_value frames = pyra_min(pyra_state(at, 2 * color + 1), k->max_frames);
    const float noise = k->variance[color][pyra_level(at)];
    pyra_value power = pyra_splat(0.0f), change_power = power, cross = power;
    PYRA_EACH (i, 9) {
        const pyra_value d = now.at[i / 3][i % 3], change = d - before.at[i / 3][i % 3];
        power += d * d;
        change_power += change * change;
        cross += d * change;
    }

    /* In units of the noise's variance, the estimate's error is 1 / frames, plus any motion. */
    const pyra_value expected = MOTION_START * (frames + 1.0f);
    const float per_noise = 1 / (9 * noise);
    const pyra_value stale = ((change_power - power) * per_noise - STALE_START) * frames;
    const pyra_value motion = pyra_max(change_power * per_noise * frames - expected, 0.0f) +
                              STALE_WEIGHT * pyra_max(stale, 0.0f);
    const pyra_value worth = frames / (1.0f + MOTION_GAIN * motion);
    const pyra_value new_share = 1.0f / (1.0f + worth), old_share = worth * new_share;
    const pyra_value d = now.at[1][1], toward_before = old_share * (before.at[1][1] - d);
    const pyra_value estimate = d + toward_before;
    pyra_keep(at, 2 * color, estimate);
    pyra_keep(at, 2 * color + 1, worth + 1.0f);
    if (pyra_is_coarsest(at))
        return toward_before;

    const pyra_value estimate_power =
        pyra_max(power + old_share * (old_share * change_power - 2.0f * cross), 0.0f);
    const pyra_value noise_power = 9 * noise * (pyra_level(at) ? COARSE_CUT : FINE_CUT) * new_share;
    return toward_before - estimate * noise_power / pyra_max(estimate_power, noise_power);
}

PYRA_PIXEL void band(const pyra_constants *k, const pyra_site *at, pyra_value out[])
{
#ifdef __CUDACC__ /* three copies of the filter would not fit its instruction cache */
#pragma unroll 1
    for (int color = 0; color < pyra_colors(at); color++) {
        const pyra_value change = filter(k, at, color);
        PYRA_EACH (c, 3)
            if (c == color)
                out[c] = change;
    }
#else
    PYRA_EACH_COLOR (at, color)
        out[color] = filter(k, at, color);
#endif
}

PYRA_PIXEL void finish(const pyra_constants *k, const pyra_site *at, const pyra_value collapsed[],
                       pyra_value out[])
{
    (void)k;
    PYRA_EACH_COLOR (at, color)
        out[color] = pyra_input(at, 0, color) + collapsed[color];
}

PYRA_EFFECT(.name = "denoise", .help = "removes noise over space and time, without trails",
            .keeps_tone = 1, .history_frames = HISTORY_FRAMES,
            .parameters = {
                [SIGMA] = {"sigma", "standard deviation of the input's noise", 0, 1, 0.02, 0},
                [TEMPORAL] = {"temporal", "length of the memory; 0 is spatial only", 0, 1, 1, 0},
            })
