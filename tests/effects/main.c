/* One runner over every plugin:  test-effects gpu|avx512|avx2|baseline [FILTER [CASES]] */
#include "cases.h"

#include <stdio.h>
#include <stdlib.h>

int random_case_count = CASES_FOR_EACH_EFFECT;

const pyra_format color_formats[] = {
    PYRA_FORMAT_NV12,      PYRA_FORMAT_P010,    PYRA_FORMAT_YUV420P, PYRA_FORMAT_YUV420P10,
    PYRA_FORMAT_YUYV422,   PYRA_FORMAT_UYVY422, PYRA_FORMAT_YUV422P, PYRA_FORMAT_YUV444P,
    PYRA_FORMAT_YUV444P12, PYRA_FORMAT_BGR24,   PYRA_FORMAT_RGB48,   PYRA_FORMAT_BGRA,
    PYRA_FORMAT_RGBA64};

static int random_side(int tile)
{
    switch (random_below(6)) {
    case 0:
        return 1;
    case 1:
    case 2:
        return 1 + random_below(19);
    case 3:
        return tile * (1 + random_below(2)) - 3 + random_below(7);
    default:
        return 1 + random_below(tile + tile / 4);
    }
}

void random_size(pyra_config *config)
{
    config->width = random_side(240);
    config->height = random_side(28);
    if (random_below(8) == 0) {
        const int width = config->width;
        config->width = config->height;
        config->height = width;
    }
}

pyra_format random_format(void)
{
    int count = 0;
    while (pyra_format_describe((pyra_format)(count + 1)))
        count++;
    /* The first few have kernels of their own, so they get half of the cases. */
    return (pyra_format)(1 + random_below(random_below(2) ? count : PYRA_FORMAT_RGBA64));
}

pyra_config random_work(const char *effects)
{
    pyra_config config = {.effects = effects};
    random_size(&config);
    config.format = random_format();
    config.output_format = random_below(3) ? PYRA_FORMAT_NONE : random_format();
    config.bits = config.format == PYRA_FORMAT_GRAY16 && random_below(2) ? 9 + random_below(7) : 0;
    config.range = (pyra_range)(1 + random_below(2));
    config.matrix = (pyra_matrix)(1 + random_below(3));
    config.levels = random_below(12);
    config.filter = (pyra_filter)(random_below(4) == 0);
    config.threads = 1 + random_below(3);
    config.verify_every = random_below(4) == 0;
    return config;
}

const char *describe(const rig *self)
{
    static char text[320];
    const pyra_config *config = &self->config;
    (void)snprintf(text, sizeof text,
                   "%s, %d of %dx%d %s (%d bits) to %s, %d levels, filter %d, range %d",
                   config->effects, self->plan.input_count, config->width, config->height,
                   pyra_format_describe(config->format)->name, self->plan.inputs[0].bits,
                   pyra_format_describe(self->output.format)->name, config->levels, config->filter,
                   config->range);
    return text;
}

void assert_within(const rig *self, double steps, double allowed)
{
    if (!(steps <= allowed))
        fail_msg("%g steps off: %s", steps, describe(self));
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        (void)fputs("usage: test-effects gpu|avx512|avx2|baseline [FILTER [CASES]]\n", stderr);
        return 2;
    }
    if (!rig_use(argv[1], NULL))
        return 77;
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    if (argc > 3)
        random_case_count = (int)strtol(argv[3], NULL, 10);
    return run_reference_cases() + run_measuring_cases() + run_measuring_property_cases() +
               run_property_cases() + run_pixel_cases() + run_level_cases() + run_api_cases() !=
           0;
}
