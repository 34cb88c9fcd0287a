/* The same kernels behind the public calls, where callers bring their own strides. */
#include "cases.h"

#include "sizes.h"

#include <pyrapipe/levels.h>

#include <stdlib.h>

#define PADDING 0xa5

typedef struct strided_image {
    pyra_image image;
    unsigned char *memory;
    size_t bytes;
} strided_image;

/* Each plane at an odd offset, with its own padding, and half of the time bottom-up. */
static strided_image strided_like(const pyra_image *model)
{
    strided_image made = {.image = *model};
    size_t offsets[PYRA_MAX_PLANES] = {0};
    const int planes = pyra_format_describe(model->format)->plane_count;
    for (int p = 0; p < planes; p++) {
        const size_t stride =
            pyra_plane_row_bytes(model->format, p, model->width) + (size_t)random_below(70);
        const size_t rows = (size_t)pyra_plane_rows(model->format, p, model->height);
        const int is_bottom_up = random_below(2);
        made.bytes += (size_t)random_below(8);
        offsets[p] = made.bytes + (is_bottom_up ? (rows - 1) * stride : 0);
        made.image.stride_bytes[p] = is_bottom_up ? -(ptrdiff_t)stride : (ptrdiff_t)stride;
        made.bytes += rows * stride;
    }
    made.memory = malloc(made.bytes + 1);
    assert_non_null(made.memory);
    memset(made.memory, PADDING, made.bytes + 1);
    for (int p = 0; p < planes; p++)
        made.image.data[p] = made.memory + offsets[p];
    return made;
}

static void assert_padding_untouched(const strided_image *of)
{
    const pyra_image *image = &of->image;
    for (int p = 0; p < PYRA_MAX_PLANES; p++)
        for (int y = 0; y < pyra_plane_rows(image->format, p, image->height); y++)
            memset((char *)image->data[p] + y * image->stride_bytes[p], PADDING,
                   pyra_plane_row_bytes(image->format, p, image->width));
    for (size_t i = 0; i <= of->bytes; i++)
        assert_int_equal(of->memory[i], PADDING);
}

static pyra_config engine_config(void)
{
    return (pyra_config){.size = sizeof(pyra_config),
                         .backend = rig_is_on_gpu() ? PYRA_BACKEND_CUDA : PYRA_BACKEND_CPU,
                         .isolation = PYRA_ISOLATION_NONE};
}

/* One engine is reconfigured for each case, as a stream that changes would have it. */
static void process(pyra_engine **engine, const pyra_config *config, const pyra_image *input,
                    const pyra_image *output)
{
    pyra_error error;
    rig_require(*engine ? pyra_reconfigure(*engine, config, &error)
                        : pyra_open(config, engine, &error),
                &error);
    rig_require(pyra_process(*engine, input, output, &error), &error);
}

static void any_strides_give_the_reference(void **state)
{
    (void)state;
    pyra_engine *engine = NULL;
    random_seed(7);
    for (int format = 1; pyra_format_describe((pyra_format)format); format++) {
        pyra_config config = engine_config();
        config.format = (pyra_format)format;
        config.effects = "detail";
        config.levels = random_below(10);
        random_size(&config);
        rig *self = rig_open(&config);
        rig_fill(self, CONTENT_NOISE, 0);
        const strided_image input = strided_like(self->inputs),
                            output = strided_like(&self->output);
        assert_int_equal(pyra_image_copy(&input.image, self->inputs, NULL), PYRA_OK);
        process(&engine, &config, &input.image, &output.image);
        assert_within(self,
                      picture_distance(rig_expect(self), &output.image, self->plan.output.bits), 1);
        assert_padding_untouched(&output);
        free(input.memory);
        free(output.memory);
        rig_close(self);
    }
    pyra_close(engine);
}

static void levels_make_a_round_trip(void **state)
{
    (void)state;
    enum { WIDTH = 135, HEIGHT = 77 };
    static unsigned char before[WIDTH * HEIGHT * 3], after[sizeof before];
    pyra_image input, output, sheet;
    pyra_image_wrap(&input, sizeof input, WIDTH, HEIGHT, PYRA_FORMAT_RGB24, before);
    pyra_image_wrap(&output, sizeof output, WIDTH, HEIGHT, PYRA_FORMAT_RGB24, after);
    void *levels = malloc(pyra_sheet_wrap(&sheet, sizeof sheet, WIDTH, HEIGHT, input.format, NULL));
    pyra_sheet_wrap(&sheet, sizeof sheet, WIDTH, HEIGHT, input.format, levels);
    fill_image(&input, 8, CONTENT_NOISE, 0);

    pyra_engine *engine = NULL;
    pyra_config config = engine_config();
    config.width = WIDTH, config.height = HEIGHT, config.format = input.format;
    config.isolation = PYRA_ISOLATION_PROCESS;
    config.effects = "laplacian";
    process(&engine, &config, &input, &sheet);
    config.effects = "collapse";
    process(&engine, &config, &sheet, &output);
    assert_memory_equal(before, after, sizeof before);
    pyra_close(engine);
    free(levels);
}

static void impossible_work_is_refused_with_its_cause(void **state)
{
    (void)state;
    static const struct {
        pyra_config work;
        const char *cause;
    } cases[] = {
        {{.effects = "fuse", .input_count = 1}, "takes 2 to 9 inputs"},
        {{.effects = "blend", .input_count = 2}, "takes 3 inputs"},
        {{.effects = "fuse", .input_formats[1] = PYRA_FORMAT_GRAY}, "all RGB"},
        {{.effects = "laplacian detail"}, "must come last"},
        {{.effects = "detail collapse"}, "must come first"},
        {{.effects = "gaussian", .output_format = PYRA_FORMAT_GRAY}, "grayf32"},
        {{.output_format = PYRA_FORMAT_NV12}, "a range (limited or full) and a matrix"},
        {{.output_format = PYRA_FORMAT_NV12, .range = PYRA_RANGE_FULL}, "needs a matrix"},
        {{.bits = 12}, "rgb24 always has 8 bits"},
        {{.output_format = PYRA_FORMAT_GRAY12, .output_bits = 14}, "1 to 12 bits"},
        {{.levels = -1}, "-1 levels"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        pyra_config config = cases[i].work;
        config.size = sizeof config;
        config.width = config.height = 16;
        config.format = PYRA_FORMAT_RGB24;
        pyra_engine *engine;
        pyra_error error;
        assert_int_equal(pyra_open(&config, &engine, &error), PYRA_ERROR_ARGUMENT);
        assert_mentions(error.message, cases[i].cause);
    }
}

int run_api_cases(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_strides_give_the_reference),
        cmocka_unit_test(levels_make_a_round_trip),
        cmocka_unit_test(impossible_work_is_refused_with_its_cause),
    };
    return cmocka_run_group_tests_name("through the API", tests, NULL, NULL);
}
