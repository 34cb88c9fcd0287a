/* Evens out uneven lighting, as on a photographed page or a microscope slide. The coarsest level of
 * the pyramid, brought back to full size, is taken for the light that falls on each pixel. */
#define PYRA_ONE_PLANE 1
#include <pyrapipe/effect.h>

enum { AMOUNT, TARGET };

/* Added to the light and its target, so that a black area is not multiplied without bound. */
#define DARKEST 0.05f

struct pyra_constants {
    float amount, target, black;
};

PYRA_HOST void prepare(const pyra_setup *setup, pyra_constants *k, pyra_shape *shape)
{
    if (setup->levels < 2)
        shape->refusal = "it needs at least 2 levels to tell the light from the picture";
    k->black = setup->luma_black[0];
    k->amount = (float)setup->values[AMOUNT][0];
    k->target = (float)setup->values[TARGET][0] * (setup->luma_white[0] - k->black) + DARKEST;
}

PYRA_PIXEL pyra_value lift(const pyra_constants *k, const pyra_site *at, int plane)
{
    (void)plane;
    return pyra_max(pyra_luma(at, 0) - k->black, 0.0f) + DARKEST;
}

PYRA_PIXEL void band(const pyra_constants *k, const pyra_site *at, pyra_value out[])
{
    (void)k;
    out[0] = pyra_is_coarsest(at) ? pyra_gaussian(at, 0) : pyra_splat(0.0f);
}

PYRA_PIXEL void finish(const pyra_constants *k, const pyra_site *at, const pyra_value collapsed[],
                       pyra_value out[])
{
    const pyra_value gain = pyra_pow(k->target / collapsed[0], k->amount);
    PYRA_EACH_COLOR (at, color)
        out[color] = k->black + gain * (pyra_input(at, 0, color) - k->black);
}

PYRA_EFFECT(.name = "flatten", .help = "evens out uneven lighting",
            .parameters = {
                [AMOUNT] = {"amount", "share of the unevenness to remove", 0, 1, 0.7, 0},
                [TARGET] = {"target", "brightness that each area moves toward", 0.01, 1, 0.5, 0},
            })
