/* Shows the bands of luma. Level 0 fills the frame, level 1 covers its top right quarter, and the
 * others follow in a row below that. Mid-grey is 0; the coarsest level is shown as it is. */
#define PYRA_COLOR 1
#define PYRA_KEEP_BANDS 1
#include <pyrapipe/effect.h>

enum { GAIN };

struct pyra_constants {
    int levels, is_yuv;
    float gain[PYRA_MAX_LEVELS], offset[PYRA_MAX_LEVELS];
    float left[PYRA_MAX_LEVELS], top[PYRA_MAX_LEVELS];
    float width[PYRA_MAX_LEVELS], height[PYRA_MAX_LEVELS];
    float neutral_chroma;
};

PYRA_HOST void prepare(const pyra_setup *setup, pyra_constants *k, pyra_shape *shape)
{
    (void)shape;
    k->levels = setup->levels;
    k->is_yuv = setup->models[0] == PYRA_MODEL_YUV;
    k->neutral_chroma = setup->chroma_zero;
    for (int level = 0; level < setup->levels; level++) {
        const int is_band = level < setup->levels - 1;
        k->gain[level] = is_band ? (float)setup->values[GAIN][level] : 1;
        k->offset[level] = is_band ? 0.5f : 0;
        k->width[level] = (float)(((setup->width - 1) >> level) + 1);
        k->height[level] = (float)(((setup->height - 1) >> level) + 1);
        k->left[level] =
            level > 2 ? k->left[level - 1] + k->width[level - 1] : k->width[0] - k->width[1];
        k->top[level] = level > 1 ? k->height[1] : 0;
    }
}

PYRA_PIXEL pyra_value lift(const pyra_constants *k, const pyra_site *at, int plane)
{
    (void)k, (void)plane;
    return pyra_luma(at, 0);
}

PYRA_PIXEL void band(const pyra_constants *k, const pyra_site *at, pyra_value out[])
{
    const int level = pyra_level(at);
    const pyra_value shown = k->offset[level] + k->gain[level] * pyra_laplacian(at, 0);
    PYRA_EACH_COLOR (at, color)
        out[color] = shown;
}

PYRA_PIXEL void finish(const pyra_constants *k, const pyra_site *at, const pyra_value collapsed[],
                       pyra_value out[])
{
    pyra_value shown = collapsed[0];
    for (int level = 1; level < k->levels; level++) {
        const pyra_value x = pyra_x(at) - k->left[level], y = pyra_y(at) - k->top[level];
        const pyra_value inside = pyra_min(pyra_min(x + 1.0f, k->width[level] - x),
                                           pyra_min(y + 1.0f, k->height[level] - y));
        if (pyra_highest(inside) > 0)
            shown = pyra_if_less(0.0f, inside, pyra_band_at(at, level, 0, x, y), shown);
    }
    PYRA_EACH_COLOR (at, color)
        out[color] = color > 0 && k->is_yuv ? pyra_splat(k->neutral_chroma) : shown;
}

PYRA_EFFECT(.name = "bands", .help = "shows the pyramid's bands side by side, for tuning",
            .parameters = {
                [GAIN] = {"gain", "contrast of the bands; a list runs from the finest level", 0,
                          1000, 4, PYRA_PARAMETER_LIST},
            })
