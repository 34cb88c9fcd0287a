/* Mixes into its output what a site reads otherwise when its columns are paired. */
#define PYRA_SURVEY 1
#define PYRA_HAND_DOWN 1
#include <pyrapipe/effect.h>

struct pyra_constants {
    int has_state;
};

PYRA_HOST void prepare(const pyra_setup *setup, pyra_constants *k, pyra_shape *shape)
{
    k->has_state = shape->state_planes = (int)setup->values[0][0];
    shape->planes = 2;
    shape->handed_planes = 1;
}

PYRA_PIXEL pyra_value survey(const pyra_constants *k, const pyra_site *at)
{
    (void)k;
    return 0.01f * (pyra_x(at) - pyra_y(at)) + pyra_luma(at, 0);
}

PYRA_PIXEL pyra_value lift(const pyra_constants *k, const pyra_site *at, int plane)
{
    if (plane == 0)
        return pyra_input(at, 0, 0);
    return k->has_state ? pyra_state(at, 0) : pyra_surveyed(at);
}

PYRA_PIXEL void band(const pyra_constants *k, const pyra_site *at, pyra_value out[])
{
    const float weight = 0.3f / (float)(1 + pyra_level(at)); /* or the levels would cancel */
    out[0] = weight * pyra_laplacian(at, 1) + 0.1f * pyra_handed(at, 0);
    pyra_hand_down(at, 0, pyra_laplacian(at, 0));
    if (k->has_state)
        pyra_keep(at, 0, pyra_gaussian(at, 0));
}

PYRA_PIXEL void finish(const pyra_constants *k, const pyra_site *at, const pyra_value collapsed[],
                       pyra_value out[])
{
    (void)k;
    out[0] = 0.3f + 0.2f * (pyra_input(at, 0, 0) + pyra_surveyed(at)) + collapsed[0];
}

PYRA_EFFECT(.name = "probe", .help = "reads all that a paired site can",
            .parameters = {{"state_planes", "of the shape", 0, 1, 0, PYRA_PARAMETER_FIXED}})
