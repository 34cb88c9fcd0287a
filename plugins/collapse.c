/* Sums a sheet of Laplacian levels into a picture: see <pyrapipe/levels.h>. */
#define PYRA_COLOR 1
#define PYRA_LEVELS_IN 1
#include <pyrapipe/effect.h>

struct pyra_constants {
    int unused;
};

PYRA_HOST void prepare(const pyra_setup *setup, pyra_constants *k, pyra_shape *shape)
{
    (void)k;
    shape->planes = 0;
    shape->state_planes = setup->colors;
}

PYRA_PIXEL pyra_value lift(const pyra_constants *k, const pyra_site *at, int plane)
{
    (void)k, (void)at, (void)plane;
    return pyra_splat(0.0f);
}

PYRA_PIXEL void band(const pyra_constants *k, const pyra_site *at, pyra_value out[])
{
    (void)k;
    PYRA_EACH_COLOR (at, color) {
        const pyra_value edited = pyra_state(at, color);
        out[color] = pyra_if_less(pyra_abs(edited), INFINITY, edited, 0.0f);
    }
}

PYRA_PIXEL void finish(const pyra_constants *k, const pyra_site *at, const pyra_value collapsed[],
                       pyra_value out[])
{
    (void)k;
    PYRA_EACH_COLOR (at, color)
        out[color] = collapsed[color];
}

PYRA_EFFECT(.name = "collapse", .help = "turns a sheet of Laplacian levels back into a picture")
