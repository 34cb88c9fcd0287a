/* Seeded random cases of each effect, within one step of the reference. */
#include "cases.h"

#include "sizes.h"

typedef struct effect_case {
    const char *name;
    content kind;
    int frames;
    const char *chains[3];
} effect_case;

static const effect_case effect_cases[] = {
    {"bands", CONTENT_SCENE, 1, {"bands", "bands:gain=1,2,8", "bands:gain=0"}},
    {"blend", CONTENT_NOISE, 1, {"blend", "blend", "blend detail"}},
    {"denoise",
     CONTENT_SCENE,
     3,
     {"denoise", "denoise:sigma=0.05:temporal=0", "denoise:temporal=0.05"}},
    {"detail",
     CONTENT_NOISE,
     1,
     {"detail", "detail:gain=3,0.5,1.5:limit=inf", "detail:gain=5:limit=0.1:noise=0.01"}},
    {"fuse",
     CONTENT_TEXTURE,
     1,
     {"fuse", "fuse:contrast=0.5:saturation=2", "fuse:contrast=0:exposure=0.3"}},
    {"tonemap",
     CONTENT_SCENE,
     1,
     {"tonemap", "tonemap:detail=0.5:range=0.4:sigma=0.3:samples=3",
      "tonemap:log=1:range=0.6:samples=12:gain=1.2"}},
    {"chains",
     CONTENT_SCENE,
     2,
     {"denoise detail", "detail:gain=1.5 detail:limit=0.1", "denoise:temporal=0 tonemap detail"}},
};

static void check_config(const pyra_config *config, content kind, int frames)
{
    rig *self = rig_open(config);
    for (int frame = 0; frame < frames; frame++) {
        rig_fill(self, kind, frame);
        assert_null(rig_run(self, (backend_job){.verify = config->verify_every}).mismatch);
        assert_within(self,
                      picture_distance(rig_expect(self), &self->output, self->plan.output.bits), 1);
    }
    rig_close(self);
}

static pyra_config config_for(const effect_case *effect)
{
    pyra_config config = random_work(effect->chains[random_below(3)]);
    if (strcmp(effect->name, "fuse") == 0)
        config.input_count = random_below(4) ? 2 + random_below(2) : 2 + random_below(8);
    if (strcmp(effect->name, "blend") == 0 && random_below(2))
        config.input_formats[2] = random_format();
    return config;
}

static void random_cases(void **state)
{
    const effect_case *effect = *state;
    for (int seed = 0; seed < random_case_count; seed++) {
        random_seed((uint64_t)(1000 * (effect - effect_cases) + seed));
        const pyra_config config = config_for(effect);
        check_config(&config, effect->kind, effect->frames);
    }
}

/* Large enough for several strips and tiles each way, and in the cascades of small levels too. */
static void large_frames(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(effect_cases); i++) {
        random_seed(i);
        const pyra_config config = {.width = 523,
                                    .height = rig_is_on_gpu() ? 397 : 133,
                                    .format = i % 2 ? PYRA_FORMAT_GRAY16 : PYRA_FORMAT_RGB48,
                                    .effects = effect_cases[i].chains[0],
                                    .threads = 3};
        check_config(&config, effect_cases[i].kind, effect_cases[i].frames);
    }
}

static void every_format_at_edge_sizes(void **state)
{
    (void)state;
    static const int sizes[][2] = {{1, 1}, {2, 3}, {33, 17}, {257, 29}};
    random_seed(1);
    for (int format = 1; pyra_format_describe((pyra_format)format); format++) {
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            const pyra_config config = {.width = sizes[i][0],
                                        .height = sizes[i][1],
                                        .format = (pyra_format)format,
                                        .effects = i % 2 ? "detail" : "denoise"};
            check_config(&config, CONTENT_SCENE, 1);
        }
    }
}

/* Two tiles across, of which the second ends within a pair of pixels. */
static void check_color(const char *effects, pyra_format from, pyra_format to, content kind)
{
    check_config(&(pyra_config){.width = 251,
                                .height = 5 + random_below(6),
                                .format = from,
                                .output_format = to,
                                .range = PYRA_RANGE_LIMITED,
                                .matrix = PYRA_MATRIX_BT709,
                                .levels = 3,
                                .effects = effects},
                 kind, 2);
}

static void color_in_every_effect(void **state)
{
    (void)state;
    random_seed(2);
    for (const pyra_format *format = color_formats; format < color_formats + COLOR_FORMAT_COUNT;
         format++)
        for (size_t i = 0; i < COUNT_OF(effect_cases); i++)
            check_color(effect_cases[i].chains[0], *format, *format, effect_cases[i].kind);
}

/* Chroma is changed never, last, and on both sides of a link that leaves it. */
static void color_through_chains(void **state)
{
    (void)state;
    static const char *const chains[] = {"tonemap detail", "detail denoise",
                                         "denoise detail denoise", "blend tonemap"};
    random_seed(3);
    for (int f = 0; f < COLOR_FORMAT_COUNT; f++) {
        for (size_t i = 0; i < COUNT_OF(chains); i++)
            check_color(chains[i], color_formats[f], color_formats[f], CONTENT_SCENE);
        for (int step = 1; step <= 4; step += 3)
            check_color("denoise detail", color_formats[f],
                        color_formats[(f + step) % COLOR_FORMAT_COUNT], CONTENT_SCENE);
    }
}

static void every_plugin_has_cases(void **state)
{
    (void)state;
    const char *in_other_files = "clean collapse display gaussian laplacian";
    int index = 0;
    for (const pyra_effect_info *effect; (effect = pyra_catalog_effect(rig_catalog(), index));
         index++) {
        int found = strstr(in_other_files, effect->name) != NULL;
        for (size_t i = 0; i < COUNT_OF(effect_cases); i++)
            found |= strcmp(effect_cases[i].name, effect->name) == 0;
        if (!found)
            fail_msg("%s has no cases", effect->name);
    }
    assert_int_equal(index, 11);
}

static void reference_gives_known_values(void **state)
{
    (void)state;
    const plane reduced =
        reference_reduce((plane){5, 1, (double[]){16, 32, 64, 128, 240}}, PYRA_FILTER_BINOMIAL5);
    assert_memory_equal(reduced.values, ((double[]){30, 80, 162}), 3 * sizeof(double));
    const plane expanded =
        reference_expand((plane){3, 1, (double[]){16, 32, 64}}, 6, 1, PYRA_FILTER_BINOMIAL5);
    assert_memory_equal(expanded.values, ((double[]){20, 24, 34, 48, 60, 64}), 6 * sizeof(double));
    planes_free_all();
}

int run_reference_cases(void)
{
    enum { FIXED_TESTS = 6 };
    struct CMUnitTest tests[FIXED_TESTS + COUNT_OF(effect_cases)] = {
        cmocka_unit_test(reference_gives_known_values), cmocka_unit_test(every_plugin_has_cases),
        cmocka_unit_test(every_format_at_edge_sizes),   cmocka_unit_test(large_frames),
        cmocka_unit_test(color_in_every_effect),        cmocka_unit_test(color_through_chains)};
    for (size_t i = 0; i < COUNT_OF(effect_cases); i++)
        tests[FIXED_TESTS + i] = (struct CMUnitTest){.name = effect_cases[i].name,
                                                     .test_func = random_cases,
                                                     .initial_state = (void *)&effect_cases[i]};
    return cmocka_run_group_tests_name("against the reference", tests, NULL, NULL);
}
