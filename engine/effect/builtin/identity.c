/* Changes nothing, so that a step can be its conversion alone. */
#define PYRA_ONE_PLANE 1
/* The luma of guides, and the ways to and from the YUV of channels apart. */
/* clang-format off */
#define PYRA_VARIANTS(X)                                                                           \
    X(GRAY8, 8, PYRA_WRITES(GRAY8))                                                                \
    X(GRAY16, 16, PYRA_WRITES(GRAY16))                                                             \
    X(GRAYF32, 16, PYRA_WRITES(GRAYF32))                                                           \
    X(SPACED8, 8, 0)                                                                               \
    X(SPACED16, 16, 0)                                                                             \
    X(RGB24, 8, PYRA_WRITES_RGB | PYRA_TRANSFORMS)                                                 \
    X(RGB48, 16, PYRA_WRITES_RGB | PYRA_TRANSFORMS)                                                \
    X(RGBA, 16, PYRA_WRITES_FLOATS | PYRA_TRANSFORMS)                                              \
    X(RGBA64, 16, PYRA_WRITES_FLOATS | PYRA_TRANSFORMS)                                            \
    X(RGBF32, 16, PYRA_WRITES_FLOATS | PYRA_TRANSFORMS)                                            \
    X(YUVF32, 16, PYRA_WRITES_ALL_RGB | PYRA_WRITES_YUV | PYRA_TRANSFORMS)                         \
    X(ANY, 4, ~0U)
/* clang-format on */
#include <pyrapipe/effect.h>

struct pyra_constants {
    int unused;
};

PYRA_HOST void prepare(const pyra_setup *setup, pyra_constants *k, pyra_shape *shape)
{
    (void)setup, (void)k, (void)shape;
}

PYRA_PIXEL pyra_value lift(const pyra_constants *k, const pyra_site *at, int plane)
{
    (void)k, (void)plane;
    return pyra_luma(at, 0);
}

PYRA_PIXEL void band(const pyra_constants *k, const pyra_site *at, pyra_value out[])
{
    (void)k, (void)at, (void)out;
}

PYRA_PIXEL void finish(const pyra_constants *k, const pyra_site *at, const pyra_value collapsed[],
                       pyra_value out[])
{
    (void)k, (void)collapsed;
    PYRA_EACH_COLOR (at, color)
        out[color] = pyra_input(at, 0, color);
}

PYRA_EFFECT(.name = "conversion", .min_inputs = 1, .max_inputs = 1)
