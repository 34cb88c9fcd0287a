/* The body of the effects that deliver a pyramid. PYRA_LEVEL_OF names the accessor. */
#define PYRA_COLOR 1
#define PYRA_LEVELS_OUT 1
#include <pyrapipe/effect.h>

struct pyra_constants {
    int unused;
};

PYRA_HOST void prepare(const pyra_setup *setup, pyra_constants *k, pyra_shape *shape)
{
    (void)k;
    shape->planes = shape->state_planes = setup->colors;
}

PYRA_PIXEL pyra_value lift(const pyra_constants *k, const pyra_site *at, int plane)
{
    (void)k;
    return pyra_input(at, 0, plane);
}

PYRA_PIXEL void band(const pyra_constants *k, const pyra_site *at, pyra_value out[])
{
    (void)k, (void)out;
    PYRA_EACH_COLOR (at, color)
        pyra_keep(at, color, PYRA_LEVEL_OF(at, color));
}
