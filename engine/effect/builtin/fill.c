/* Gives transparent pixels the colours of the visible ones around them, so that an effect finds
 * neither what they hid nor an edge. This is the pull-push of Gortler and others (1996). */
#define PYRA_OPACITY 1
#define PYRA_HAND_DOWN 1
/* Only frames with alpha come here. */
#define PYRA_VARIANTS(X)                                                                           \
    X(RGBA, 16, PYRA_WRITES(RGBA)) X(RGBA64, 16, PYRA_WRITES(RGBA64)) X(ANY, 4, ~0U)
#include <pyrapipe/effect.h>

/* A level is trusted alone where this share of it is visible. */
#define ENOUGH 0.25f

/* Planes: alpha, then each colour times alpha. */
struct pyra_constants {
    int unused;
};

PYRA_HOST void prepare(const pyra_setup *setup, pyra_constants *k, pyra_shape *shape)
{
    (void)k;
    shape->planes = 1 + setup->colors;
    shape->handed_planes = setup->colors;
}

PYRA_PIXEL pyra_value opacity(const pyra_constants *k, const pyra_site *at)
{
    (void)k;
    return pyra_alpha(at, 0);
}

PYRA_PIXEL pyra_value lift(const pyra_constants *k, const pyra_site *at, int plane)
{
    return plane ? opacity(k, at) * pyra_input(at, 0, plane - 1) : opacity(k, at);
}

PYRA_PIXEL void band(const pyra_constants *k, const pyra_site *at, pyra_value out[])
{
    (void)k, (void)out;
    if (pyra_is_full_size(at))
        return;
    const pyra_value visible = pyra_gaussian(at, 0);
    const pyra_value scale = 1.0f / pyra_max(visible, pyra_is_coarsest(at) ? 1e-30f : ENOUGH);
    PYRA_EACH_COLOR (at, color)
        pyra_hand_down(at, color,
                       scale * pyra_gaussian(at, 1 + color) +
                           (1.0f - scale * visible) * pyra_handed(at, color));
}

PYRA_PIXEL void finish(const pyra_constants *k, const pyra_site *at, const pyra_value collapsed[],
                       pyra_value out[])
{
    (void)collapsed;
    PYRA_EACH_COLOR (at, color)
        out[color] =
            pyra_if_less(0.0f, opacity(k, at), pyra_input(at, 0, color), pyra_handed(at, color));
}

PYRA_EFFECT(.name = "the filling of transparent pixels")
