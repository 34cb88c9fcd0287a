/* The effects that measure a frame, against the reference. A tie in a histogram or in the search
 * may fall either way, so 99.9% of the samples must be within an 8-bit step, and not all. */
#include "cases.h"
#include "footage.h"

#include "sizes.h"

#include <math.h>

typedef struct effect_case {
    int frames, cases_per_100;
    const char *chains[4];
} effect_case;

static const effect_case effect_cases[] = {
    {5, 20, {"clean", "clean", "clean:strength=1.7", "clean:sigma=0.03:strength=0.8"}},
    {3,
     50,
     {"display", "display:speed=0.6:detail=2.5", "display:invert=1:speed=1:detail=0.3",
      "display:low=0.2:high=0.7"}},
    {3, 10, {"clean display", "clean display:speed=0.5", "detail clean", "clean denoise"}},
};

/* Of the noise from the reference's, or of a window's end as a share of its width. */
static double reading_error(const rig *self, const backend_result *result)
{
    double worst = 0;
    for (int s = 0; s < self->chain.step_count; s++) {
        const pyra_reading *readings = self->chain.steps[s].plugin->effect->readings;
        const double *expected = self->memories[s].readings;
        for (int i = 0; i < PYRA_MAX_READINGS && readings[i].name; i++) {
            const int is_noise = strcmp(readings[i].name, "noise") == 0;
            const double unit = is_noise ? expected[i] : expected[1] - expected[0];
            const double error = fabs(result->readings[s][i] - expected[i]) / (unit + 1e-5);
            worst = isnan(error) || !result->has_readings ? INFINITY : fmax(worst, error);
        }
    }
    return worst;
}

static int agrees(const pyra_config *config, const footage *clip, int frames)
{
    rig *self = rig_open(config);
    long samples = 0, misses = 0;
    double worst_reading = 0;
    for (int frame = 0; frame < frames; frame++) {
        footage_fill(clip, self, frame);
        const backend_result result = rig_run(self, (backend_job){.verify = config->verify_every});
        assert_null(result.mismatch);
        picture_count_misses(rig_expect(self), &self->output, self->plan.output.bits, &samples,
                             &misses);
        worst_reading = fmax(worst_reading, reading_error(self, &result));
    }
    const int is_close = misses <= samples / 1000 && worst_reading < 0.01;
    if (!is_close)
        print_message("%ld of %ld samples are off, and a reading by %.2g: %s\n", misses, samples,
                      worst_reading, describe(self));
    rig_close(self);
    return is_close;
}

/* In a small frame, one tie reaches most pixels. Unlike a fault, it is gone with other noise, so a
 * few cases get a second try. */
static void check_small(const pyra_config *config, footage clip, int frames, int *second_tries)
{
    if (agrees(config, &clip, frames))
        return;
    clip.seed++;
    assert_true(--*second_tries >= 0);
    assert_true(agrees(config, &clip, frames));
}

static void random_cases(void **state)
{
    const effect_case *effect = *state;
    const int count = LARGER(random_case_count * effect->cases_per_100 / 100, 5);
    int second_tries = 1 + count / 20;
    for (int seed = 0; seed < count; seed++) {
        random_seed((uint64_t)(100000 * (1 + effect - effect_cases) + seed));
        pyra_config config = random_work(effect->chains[random_below(4)]);
        config.levels *= random_below(2);
        if (seed % 4 == 0) /* for a search of several levels */
            config.width = 47 + random_below(70), config.height = 47 + random_below(70);
        footage clip = random_footage();
        /* An effect leaves flat parts and thin frames equal but for rounding, and the next one asks
         * which pixels are equal. */
        if (strchr(config.effects, ' ')) {
            config.width = LARGER(config.width, 9), config.height = LARGER(config.height, 9);
            clip.has_drawing = 0;
        }
        check_small(&config, clip, effect->frames, &second_tries);
    }
}

static void measuring_in_every_format(void **state)
{
    (void)state;
    static const int sizes[][2] = {{1, 5}, {3, 2}, {35, 19}};
    int second_tries = 3;
    random_seed(1);
    for (int format = 1; pyra_format_describe((pyra_format)format); format++) {
        for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
            const pyra_config config = {.width = sizes[i / 2][0],
                                        .height = sizes[i / 2][1],
                                        .format = (pyra_format)format,
                                        .effects = i % 2 ? "display" : "clean"};
            check_small(&config, random_footage(), 2, &second_tries);
        }
    }
}

static void color_through_measuring_chains(void **state)
{
    (void)state;
    static const char *const chains[] = {"clean", "clean display", "detail clean"};
    int second_tries = 3;
    random_seed(2);
    for (size_t i = 0; i < COLOR_FORMAT_COUNT * COUNT_OF(chains); i++) {
        footage clip = random_footage();
        clip.has_drawing = 0;
        const pyra_config config = {.width = i % COUNT_OF(chains) ? 43 : 491,
                                    .height = 9,
                                    .format = color_formats[i / COUNT_OF(chains)],
                                    .effects = chains[i % COUNT_OF(chains)]};
        check_small(&config, clip, 2, &second_tries);
    }
}

static const footage busy = {.pan_x = 6.3,
                             .pan_y = -2,
                             .floor = 0.1,
                             .range = 0.8,
                             .drift = 0.02,
                             .noise = 0.03,
                             .has_drawing = 1};

static void measuring_in_many_tiles(void **state)
{
    (void)state;
    pyra_config config = {.width = 523,
                          .height = rig_is_on_gpu() ? 269 : 133,
                          .format = PYRA_FORMAT_NV12,
                          .effects = "clean",
                          .threads = 3};
    assert_true(agrees(&config, &busy, 3));
    config.format = PYRA_FORMAT_GRAY16;
    config.effects = "display";
    assert_true(agrees(&config, &busy, 2));
}

#if CASES_FOR_EACH_EFFECT >= 100 /* too slow under sanitizers and emulation */
/* The smallest frames that are sampled as sparsely as video is. */
static void measuring_every_eighth_column(void **state)
{
    (void)state;
    pyra_config config = {
        .width = 1283, .height = 807, .format = PYRA_FORMAT_GRAY, .effects = "clean"};
    assert_true(agrees(&config, &busy, rig_is_on_gpu() ? 3 : 1));
    config.width = 1920, config.height = 1080;
    config.format = PYRA_FORMAT_GRAY16, config.output_format = PYRA_FORMAT_GRAY;
    config.effects = "display";
    assert_true(agrees(&config, &busy, 1));
}
#endif

int run_measuring_cases(void)
{
    const struct CMUnitTest tests[] = {
        {.name = "clean", .test_func = random_cases, .initial_state = (void *)&effect_cases[0]},
        {.name = "display", .test_func = random_cases, .initial_state = (void *)&effect_cases[1]},
        {.name = "measuring_chains",
         .test_func = random_cases,
         .initial_state = (void *)&effect_cases[2]},
        cmocka_unit_test(measuring_in_every_format),
        cmocka_unit_test(color_through_measuring_chains),
        cmocka_unit_test(measuring_in_many_tiles),
#if CASES_FOR_EACH_EFFECT >= 100
        cmocka_unit_test(measuring_every_eighth_column),
#endif
    };
    return cmocka_run_group_tests_name("measuring against the reference", tests, NULL, NULL);
}
