/* The fast local Laplacian filter (Aubry, Paris, Hasinoff, Kautz and Durand, 2014). */
#define PYRA_SURVEY 1
#define PYRA_GPU_REGISTERS 96
#include <pyrapipe/effect.h>

enum { DETAIL, RANGE, SIGMA, SAMPLES, LOG, STOPS, GAIN };

/* Added to both lumas of the ratio that scales RGB, which would else magnify noise near black. */
#define BLACK_GUARD (1.0f / 256)

struct pyra_constants {
    int samples, is_log;
    float last_sample, sample_step;
    float range_change, detail_change, falloff;
    float log_floor, log_gain, log_span, inverse_log_span;
    float gain, gain_offset;
};

PYRA_HOST void prepare(const pyra_setup *setup, pyra_constants *k, pyra_shape *shape)
{
    const double sigma = setup->values[SIGMA][0], log_gain = exp2(setup->values[STOPS][0]);
    k->samples = (int)setup->values[SAMPLES][0];
    k->last_sample = (float)(k->samples - 1);
    k->sample_step = 1 / k->last_sample;
    k->range_change = (float)(setup->values[RANGE][0] - 1);
    k->detail_change = (float)(setup->values[DETAIL][0] - setup->values[RANGE][0]);
    k->falloff = (float)(-1 / (2 * sigma * sigma * log(2.0)));
    k->is_log = setup->values[LOG][0] != 0;
    k->log_gain = (float)log_gain;
    k->log_floor = (float)(1 / log_gain);
    k->log_span = (float)log2(1 + log_gain);
    k->inverse_log_span = 1 / k->log_span;
    k->gain = (float)setup->values[GAIN][0];
    k->gain_offset = setup->luma_black[0] * (1 - k->gain); /* black stays black at limited range */
    shape->planes = k->samples + 1;                        /* the last is the intensity itself */
}

PYRA_PIXEL pyra_value survey(const pyra_constants *k, const pyra_site *at)
{
    const pyra_value luma = pyra_luma(at, 0);
    if (!k->is_log)
        return luma;
    return pyra_log2(1.0f + k->log_gain * pyra_max(luma, 0.0f)) * k->inverse_log_span;
}

/* What the curve around one sample adds to the intensity. Only this change is collapsed. */
PYRA_PIXEL pyra_value lift(const pyra_constants *k, const pyra_site *at, int plane)
{
    if (plane == k->samples)
        return pyra_surveyed(at);
    const pyra_value x = pyra_surveyed(at) - (float)plane * k->sample_step;
    return x * (k->range_change + k->detail_change * pyra_exp2(k->falloff * x * x));
}

PYRA_PIXEL void band(const pyra_constants *k, const pyra_site *at, pyra_value out[])
{
    out[0] = pyra_splat(0.0f);
    if (pyra_is_coarsest(at))
        return;
    /* Each pixel wants two planes. Neighbours mostly want the same ones, so weighing the few that
     * any of them wants costs less than a gather. */
    const pyra_value position =
        pyra_clamp(pyra_gaussian(at, k->samples) * k->last_sample, 0.0f, k->last_sample);
    const int last = (int)ceilf(pyra_highest(position));
    for (int plane = (int)pyra_lowest(position); plane <= last; plane++) {
        const pyra_value weight = pyra_max(1.0f - pyra_abs(position - (float)plane), 0.0f);
        out[0] += weight * pyra_laplacian(at, plane);
    }
}

PYRA_PIXEL void finish(const pyra_constants *k, const pyra_site *at, const pyra_value collapsed[],
                       pyra_value out[])
{
    const pyra_value luma = pyra_max(pyra_luma(at, 0), 0.0f);
    pyra_value change = collapsed[0];
    if (k->is_log)
        change = (luma + k->log_floor) * (pyra_exp2(change * k->log_span) - 1.0f);
    if (pyra_colors(at) == 1) {
        out[0] = (pyra_input(at, 0, 0) + change) * k->gain + k->gain_offset;
        return;
    }
    const pyra_value growth = change / (luma + BLACK_GUARD);
    PYRA_EACH_COLOR (at, color) {
        const pyra_value input = pyra_input(at, 0, color);
        out[color] = (input + (input + BLACK_GUARD) * growth) * k->gain;
    }
}

PYRA_EFFECT(.name = "tonemap", .help = "local contrast and tone compression, without halos",
            .parameters = {
                [DETAIL] = {"detail", "gain for small differences", 0, 20, 2, 0},
                [RANGE] = {"range", "gain for large differences; below 1 compresses", 0, 4, 1, 0},
                [SIGMA] = {"sigma", "the difference that divides small from large", 0.001, 4, 0.14,
                           0},
                [SAMPLES] = {"samples", "intensities at which the curve is sampled", 2, 255, 8,
                             PYRA_PARAMETER_INTEGER | PYRA_PARAMETER_FIXED},
                [LOG] = {"log", "1 works on the logarithm, for linear-light input", 0, 1, 0,
                         PYRA_PARAMETER_INTEGER},
                [STOPS] = {"stops", "with log, how far below white the logarithm reaches", 1, 24,
                           10, 0},
                [GAIN] = {"gain", "factor for the result, to fill what compression has freed", 0,
                          1000, 1, 0},
            })
