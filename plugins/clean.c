/* Denoises video and stills with nothing to set. Each channel keeps a running mean of the frames,
 * which follows motion. A band joins it as by a Kalman filter that forgets where the change is more
 * than noise explains, and the noise that is left is shrunk as by a Wiener filter. Both take a hint
 * from the coarser band, where a faint edge stands out better. */
#define PYRA_APART 1
#define PYRA_MOTION 1
#define PYRA_STATISTICS 1
#define PYRA_HAND_DOWN 1
#define PYRA_INPUT_3X3 1
#define PYRA_TERMS 3
#define PYRA_GPU_REGISTERS 168
#include <pyrapipe/effect.h>

enum { STRENGTH, SIGMA };
enum { NOW, BEFORE, LUMA };           /* planes; only chroma has the last */
enum { MEAN, WORTH };                 /* state: a picture, and how many frames a band is worth */
enum { MEAN_ABOVE, MOVED, DETAIL };   /* handed down */
enum { POWER, CROSS, CHANGE };        /* terms */
enum { BRIGHTNESS, FINEST, COARSER }; /* rounds */
enum { SENSED, DRAWN };               /* sums */

#define SHADES 8          /* of brightness, each with its own noise */
#define MEASURED_LEVELS 5 /* any further ones have white noise */
#define BINS 256
#define BINS_PER_OCTAVE 4
#define LOWEST_OCTAVE (-44)
#define FEWEST_SAMPLES 48
#define DRAWN_SPREAD 24 /* deviations, summed over four neighbours */

/* Detail only adds to a window's energy, so a low quantile stands for the noise. For white noise it
 * is this share of the variance, in the finest band and in the others. */
#define QUANTILE 0.42f
#define FINE_SHARE 0.79f
#define COARSE_SHARE 0.76f
/* Coarse bands are mostly picture, so each may have only this many times the noise that white noise
 * in the finer one would give it. Without an earlier frame to tell them apart, it has no more. */
#define MOST_GROWTH 2.6f
#define SLOWEST_RATE 0.2f /* at which the measured noise follows a change */
/* A shade may hold nothing but edges, so it has at most this many times the noise that shot noise
 * in the commonest one would give it. */
#define MOST_SHADE 4
#define MOST_EXCESS 8 /* over this frame's variance, so that a wild frame is soon forgotten */

/* Change counts as motion from this many times the power that noise explains, with this weight. */
#define MOTION_START(is_finest) ((is_finest) ? 1.7f : 1.4f)
#define MOTION_WEIGHT(is_finest) ((is_finest) ? 0.5f : 3.0f)
#define SMALL_MOTION_START 3.0f /* over 3x3 in place of 5x5 */
#define MOTION_HINT 0.2f
#define DRIFT 0.007f /* ends the memory, so that slow changes get through */

/* Power counts as signal from this many times the noise, less where the coarser band has detail. */
#define SIGNAL_START(is_finest) ((is_finest) ? 2.1f : 1.3f)
#define SIGNAL_HINT(is_finest) ((is_finest) ? 1.5f : 1.0f)
#define SOFTNESS(is_finest) ((is_finest) ? 0.95f : 0.6f)

struct pyra_constants {
    int levels, luma_plane, luma_input;
    float strength, fixed_variance, step;
    float white[PYRA_MAX_LEVELS]; /* the share of white noise's variance in each band */
};

struct pyra_summary {
    float sigma;
    float frames;
    float shades_per_unit;
    float curve[SHADES];          /* the finest band's variance */
    float scale[PYRA_MAX_LEVELS]; /* from that to each band's */
};

PYRA_HOST int default_levels(int width, int height)
{
    (void)width, (void)height;
    return 5;
}

PYRA_HOST void prepare(const pyra_setup *setup, pyra_constants *k, pyra_shape *shape)
{
    /* [binomial3][coarsest][level]. Each further level has a quarter. */
    static const float white[2][2][4] = {{{0.8894499f, 0.05294823f, 0.0100698f, 0.002365653f},
                                          {1, 0.07476807f, 0.01524586f, 0.003643267f}},
                                         {{0.8068848f, 0.1007729f, 0.02007395f, 0.004717127f},
                                          {1, 0.140625f, 0.02954102f, 0.007053375f}}};
    for (int level = 0; level < setup->levels; level++) {
        const int listed = level < 3 ? level : 3;
        k->white[level] = ldexpf(white[setup->taps.outer == 0][level == setup->levels - 1][listed],
                                 2 * (listed - level));
    }
    k->levels = setup->levels;
    k->luma_plane = setup->channel ? LUMA : NOW;
    k->luma_input = setup->input_count - 1;
    k->strength = (float)pow(setup->values[STRENGTH][0], 2);
    k->fixed_variance = (float)pow(setup->values[SIGMA][0], 2) * k->white[0];
    k->step = setup->sample_step;
    shape->planes = setup->channel ? 3 : 2;
    shape->state_planes = 2;
    shape->full_size_planes = 1;
    shape->handed_planes = 3;
    shape->histograms = SHADES;
    shape->bins = BINS;
    shape->samples[BRIGHTNESS] = 4096;
    shape->samples[FINEST] = setup->channel ? 4096 : 8192;
    shape->samples[COARSER] = setup->channel ? 1024 : 2048;
    shape->late_rounds = 2;
    shape->first_level[COARSER] = 1;
    shape->last_level[COARSER] = MEASURED_LEVELS - 1;
}

PYRA_PIXEL pyra_value lift(const pyra_constants *k, const pyra_site *at, int plane)
{
    (void)k;
    if (plane == BEFORE)
        return pyra_state(at, MEAN);
    /* So that squares of floats stay finite. */
    return pyra_clamp(pyra_input(at, plane == LUMA, 0), -1e9f, 1e9f);
}

PYRA_PIXEL void terms(const pyra_constants *k, const pyra_site *at, pyra_value out[])
{
    (void)k;
    const pyra_value d = pyra_laplacian(at, NOW), change = d - pyra_laplacian(at, BEFORE);
    out[POWER] = d * d;
    out[CROSS] = d * change;
    out[CHANGE] = change * change;
}

/* From a coarser level, which has less noise of its own. With one level, all is the first shade. */
PYRA_PIXEL pyra_value brightness(const pyra_constants *k, const pyra_site *at)
{
    if (pyra_is_full_size(at))
        return pyra_expanded(at, k->luma_plane);
    return pyra_is_coarsest(at) ? pyra_gaussian(at, k->luma_plane)
                                : pyra_expanded(at, k->luma_plane);
}

PYRA_PIXEL pyra_value finest_noise(const pyra_constants *k, const pyra_site *at)
{
    const pyra_summary *s = pyra_summary_of(at);
    return pyra_lookup(s->curve, SHADES, brightness(k, at) * s->shades_per_unit - 0.5f);
}

PYRA_PIXEL pyra_value bin_of(pyra_value value)
{
    return (pyra_log2(pyra_max(value, 1e-30f)) - (float)LOWEST_OCTAVE) * (float)BINS_PER_OCTAVE;
}

PYRA_ONCE float value_of(float bin)
{
    return exp2f(bin * (1.0f / BINS_PER_OCTAVE) + LOWEST_OCTAVE);
}

/* Of the twelve pairs of neighbours in 3x3. */
PYRA_PIXEL pyra_value equal_pairs(const pyra_site *at)
{
    const pyra_window near = pyra_input_3x3(at, 0, 0);
    pyra_value count = pyra_splat(0.0f);
    PYRA_EACH (i, 6) {
        count += pyra_if_less(0.0f, pyra_abs(near.at[i / 2][i % 2] - near.at[i / 2][i % 2 + 1]),
                              0.0f, 1.0f);
        count += pyra_if_less(0.0f, pyra_abs(near.at[i % 2][i / 2] - near.at[i % 2 + 1][i / 2]),
                              0.0f, 1.0f);
    }
    return count;
}

PYRA_PIXEL void measure(const pyra_constants *k, const pyra_site *at)
{
    if (pyra_is_full_size(at) && pyra_round(at) == BRIGHTNESS) {
        pyra_count(at, 0.0f, bin_of(pyra_input(at, k->luma_input, 0)));
        return;
    }
    /* Still texture is absent from the change, and a cut or a missed motion from the band. */
    const pyra_value worth = pyra_state(at, WORTH), power = pyra_mean_5x5(at, POWER);
    const pyra_value energy = pyra_if_less(
        worth, 0.5f, power, pyra_min(power, pyra_mean_5x5(at, CHANGE) * worth / (1.0f + worth)));
    /* Borders, clipped areas and overlays hold no sensor data. They repeat, or are flat, or have
     * equal pixels beside a strong edge. */
    const pyra_value light = brightness(k, at), rounding = 1e-6f * pyra_gaussian(at, NOW);
    pyra_value sensed = pyra_if_less(rounding * rounding + 1e-30f, pyra_mean_3x3(at, POWER),
                                     1.0f - pyra_is_repeat(at), 0.0f);
    if (!pyra_is_full_size(at)) {
        pyra_count(at, sensed * (float)(pyra_level(at) + 1) - 1.0f,
                   bin_of(energy / finest_noise(k, at)));
        return;
    }
    const pyra_value equal = equal_pairs(at);
    const pyra_value drawn =
        pyra_if_less(3.5f, equal, pyra_if_less(9 * k->step * k->step, power, sensed, 0.0f), 0.0f);
    sensed = pyra_if_less(11.5f, equal, 0.0f, sensed - drawn);
    const pyra_value shade =
        pyra_clamp(light * pyra_summary_of(at)->shades_per_unit, 0.0f, SHADES - 0.5f);
    pyra_count(at, pyra_if_less(0.5f, sensed, shade, -1.0f), bin_of(energy));
    pyra_add(at, SENSED, sensed);
    pyra_add(at, DRAWN, drawn);
}

PYRA_ONCE void summarize_finest(const pyra_constants *k, const pyra_counts *counts, pyra_summary *s,
                                float rate)
{
    float curve[SHADES], total = 0, most = 0;
    PYRA_EACH (shade, SHADES) {
        total += pyra_total(counts, shade);
        most = fmaxf(most, pyra_total(counts, shade));
    }
    const int is_drawing = pyra_average(counts, DRAWN) > pyra_average(counts, SENSED);
    if (total == 0 && !is_drawing && s->frames > 0) /* a repeated frame is no evidence */
        return;
    const float enough = fminf(most, fmaxf(FEWEST_SAMPLES, total / 100));
    float nearest = 0, mean = 0, common = 0, common_shade = 0;
    PYRA_EACH (shade, SHADES) {
        const float count = pyra_total(counts, shade);
        const float variance = value_of(pyra_quantile(counts, shade, QUANTILE)) / FINE_SHARE;
        curve[shade] = count >= enough && count > 0 ? variance : -1;
        nearest = nearest > 0 ? nearest : fmaxf(curve[shade], 0);
        if (count == most)
            common = fmaxf(curve[shade], 0), common_shade = (float)shade;
    }
    PYRA_EACH (shade, SHADES) {
        nearest = curve[shade] > 0 ? curve[shade] : nearest;
        const float as_shot = common * fmaxf(((float)shade + 0.5f) / (common_shade + 0.5f), 1);
        const float found = is_drawing ? 0 : fminf(nearest, MOST_SHADE * as_shot);
        s->curve[shade] =
            fminf(s->curve[shade] + rate * (found - s->curve[shade]), MOST_EXCESS * found);
        s->curve[shade] =
            fmaxf(k->fixed_variance > 0 ? k->fixed_variance : s->curve[shade], 1e-20f);
        mean += s->curve[shade] * (total > 0 ? pyra_total(counts, shade) / total : 1.0f / SHADES);
    }
    s->sigma = sqrtf(mean / k->white[0]);
}

PYRA_ONCE void summarize(const pyra_constants *k, const pyra_counts *counts, pyra_summary *s)
{
    const float rate = fmaxf(1 / (s->frames + 1), SLOWEST_RATE);
    if (counts->round == BRIGHTNESS) {
        const float wanted = SHADES / value_of(pyra_quantile(counts, 0, 0.995f));
        s->shades_per_unit =
            s->frames > 0 ? s->shades_per_unit * exp2f(rate * log2f(wanted / s->shades_per_unit))
                          : wanted;
    } else if (counts->round == FINEST) {
        summarize_finest(k, counts, s, rate);
    } else {
        float scale = s->scale[0] = 1;
        for (int level = 1; level < k->levels; level++) {
            const int is_measured = level < MEASURED_LEVELS && !(k->fixed_variance > 0);
            if (is_measured && pyra_total(counts, level) == 0 && s->frames > 0) {
                scale = s->scale[level];
                continue;
            }
            scale *= k->white[level] / k->white[level - 1];
            if (is_measured && pyra_total(counts, level) > 0)
                scale = fminf(scale * (s->frames > 0 ? MOST_GROWTH : 1),
                              value_of(pyra_quantile(counts, level, QUANTILE)) / COARSE_SHARE);
            s->scale[level] += rate * (scale - s->scale[level]);
        }
        s->frames = fminf(s->frames + 1, 100);
    }
}

PYRA_PIXEL void band(const pyra_constants *k, const pyra_site *at, pyra_value out[])
{
    const int is_finest = pyra_is_full_size(at);
    const pyra_value d = pyra_laplacian(at, NOW), change = d - pyra_laplacian(at, BEFORE);
    const pyra_value noise =
        finest_noise(k, at) * (k->strength * pyra_summary_of(at)->scale[pyra_level(at)]) + 1e-20f;

    /* The variance of the mean's error, as a share of the noise's, and the change that neither
     * explains. Values are stored as soon as they are known, since a GPU thread has few registers.
     */
    const pyra_value error = 1.0f / pyra_max(pyra_state(at, WORTH), 1e-6f),
                     expected = noise * (1.0f + error);
    const pyra_value small_motion =
        pyra_max(pyra_mean_3x3(at, CHANGE) - SMALL_MOTION_START * expected, 0.0f);
    const pyra_value change_power = pyra_mean_5x5(at, CHANGE);
    const pyra_value moved =
        pyra_min(MOTION_WEIGHT(is_finest) *
                         pyra_max(change_power - MOTION_START(is_finest) * expected, 0.0f) +
                     small_motion,
                 1e6f * noise);
    pyra_hand_down(at, MOVED, moved / noise);
    const pyra_value is_repeat = pyra_is_repeat(at);
    const pyra_value doubt = moved + noise * (MOTION_HINT * pyra_handed(at, MOVED) +
                                              (1.0f - is_repeat) * (error + DRIFT));
    const pyra_value both = doubt + noise, old_share = noise / both;
    const pyra_value worth = pyra_max(both / (doubt + is_repeat * error * both), 1.0f);
    pyra_keep(at, WORTH, worth);

    /* The mean's local power, as if all the window had this pixel's share. */
    const pyra_value crossed = old_share * change_power - 2.0f * pyra_mean_5x5(at, CROSS);
    const pyra_value power = (pyra_mean_5x5(at, POWER) + old_share * crossed) * worth;

    /* The mean is kept unshrunk, so that faint texture can build up in it. */
    const pyra_value mean = d - old_share * change, picture = mean + pyra_handed(at, MEAN_ABOVE);
    pyra_keep(at, MEAN, picture);
    pyra_hand_down(at, MEAN_ABOVE, picture);

    const float softness = SOFTNESS(is_finest);
    const pyra_value start =
        SIGNAL_START(is_finest) - softness - SIGNAL_HINT(is_finest) * pyra_handed(at, DETAIL);
    const pyra_value loss = (pyra_is_coarsest(at) ? 0.0f : softness) * noise /
                            pyra_max(power - start * noise, softness * noise);
    pyra_hand_down(at, DETAIL,
                   (pyra_is_coarsest(at) ? 0.0f : 1.0f) * (1.0f - loss) * (1.0f - loss));
    out[0] = -old_share * change - loss * mean;
}

PYRA_PIXEL void finish(const pyra_constants *k, const pyra_site *at, const pyra_value collapsed[],
                       pyra_value out[])
{
    /* What is drawn stays exactly as it is, so that the next effect can tell too: a pixel with an
     * equal neighbour beside a strong edge, and one with four equal neighbours. Under faint noise
     * those may be a sensor's, and take a change that would show. */
    const pyra_window near = pyra_input_3x3(at, 0, 0);
    /* In reading order, so that two neighbours share the subtraction. */
    const pyra_value own = near.at[1][1], up = pyra_abs(near.at[0][1] - own),
                     left = pyra_abs(near.at[1][0] - own), right = pyra_abs(own - near.at[1][2]),
                     down = pyra_abs(own - near.at[2][1]);
    const pyra_value spread = up + left + right + down,
                     closest = pyra_min(pyra_min(up, left), pyra_min(right, down));
    const float sigma = pyra_summary_of(at)->sigma;
    const float if_flat = sigma > 2 * k->step ? FLT_MAX : 0.5f * k->step;
    const pyra_value if_equal = pyra_if_less(DRAWN_SPREAD * sigma, spread, FLT_MAX, 0.0f);
    const pyra_value least_change =
        pyra_if_less(0.0f, closest, 0.0f, pyra_if_less(0.0f, spread, if_equal, if_flat));
    out[0] = own + pyra_if_less(least_change, pyra_abs(collapsed[0]), collapsed[0], 0.0f);
}

PYRA_EFFECT(.name = "clean", .help = "measures the noise and removes it, following motion",
            .keeps_tone = 1, .history_frames = 256, .default_levels = default_levels,
            .parameters =
                {
                    [STRENGTH] = {"strength",
                                  "factor for the noise that is assumed; 0 changes nothing", 0, 8,
                                  1, 0},
                    [SIGMA] = {"sigma", "standard deviation of white noise; 0 measures it", 0, 1, 0,
                               0},
                },
            .readings = {{"noise", "standard deviation of luma's noise, as if it were white",
                          PYRA_READING_SAMPLE}})
