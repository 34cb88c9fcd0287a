/* Lifts faint detail, and leaves strong edges nearly alone so that they grow no halo. */
#define PYRA_ONE_PLANE 1
#include <pyrapipe/effect.h>

enum { GAIN, LIMIT, NOISE };

struct pyra_constants {
    float boost[PYRA_MAX_LEVELS]; /* gain - 1 */
    float inverse_limit, noise_squared;
    int has_noise; /* testing a float would take a turn of the vector units */
};

PYRA_HOST void prepare(const pyra_setup *setup, pyra_constants *k, pyra_shape *shape)
{
    (void)shape;
    for (int level = 0; level < setup->levels - 1; level++)
        k->boost[level] = (float)(setup->values[GAIN][level] - 1);
    k->inverse_limit = (float)(1 / setup->values[LIMIT][0]);
    k->noise_squared = (float)(setup->values[NOISE][0] * setup->values[NOISE][0]);
    k->has_noise = k->noise_squared >= FLT_MIN;
}

PYRA_PIXEL pyra_value lift(const pyra_constants *k, const pyra_site *at, int plane)
{
    (void)k, (void)plane;
    return pyra_luma(at, 0);
}

/* Only the change is collapsed, so a gain of 1 adds exactly nothing. */
PYRA_PIXEL void band(const pyra_constants *k, const pyra_site *at, pyra_value out[])
{
    const pyra_value d = pyra_laplacian(at, 0);
    out[0] = k->boost[pyra_level(at)] * d / (1.0f + pyra_abs(d) * k->inverse_limit);
    if (k->has_noise)
        out[0] *= 1.0f - k->noise_squared / (d * d + k->noise_squared);
}

PYRA_PIXEL void finish(const pyra_constants *k, const pyra_site *at, const pyra_value collapsed[],
                       pyra_value out[])
{
    (void)k;
    PYRA_EACH_COLOR (at, color)
        out[color] = pyra_input(at, 0, color) + collapsed[0];
}

PYRA_EFFECT(.name = "detail", .help = "strengthens faint detail without halos at edges",
            .keeps_tone = 1,
            .parameters = {
                [GAIN] = {"gain", "factor for faint detail; a list runs from the finest level", 0,
                          100, 2, PYRA_PARAMETER_LIST},
                [LIMIT] = {"limit", "contrast at which the boost has halved; inf is linear", 1e-6,
                           INFINITY, 0.02, 0},
                [NOISE] = {"noise", "contrast below which detail is taken for noise", 0, 1, 0, 0},
            })
