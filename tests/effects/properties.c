/* What holds for the effects whatever the reference says. */
#include "cases.h"

#include "sizes.h"
#include "tier.h"

#include <math.h>
#include <stdlib.h>

static const char *const picture_effects[] = {"bands",  "blend", "denoise",
                                              "detail", "fuse",  "tonemap"};

static double distance_from_input(const rig *self)
{
    return picture_distance(picture_read(&self->inputs[0], self->plan.inputs[0].bits),
                            &self->output, self->plan.output.bits);
}

static void repeat_first_input(const rig *self, int count)
{
    for (int i = 1; i < count; i++)
        assert_int_equal(pyra_image_copy(&self->inputs[i], &self->inputs[0], NULL), PYRA_OK);
}

static void neutral_settings_return_the_input(void **state)
{
    (void)state;
    static const char *const neutral[] = {"detail:gain=1",
                                          "denoise:sigma=0",
                                          "tonemap:detail=1",
                                          "tonemap:detail=1:log=1",
                                          "blend",
                                          "fuse",
                                          "denoise:sigma=0 detail:gain=1 tonemap:detail=1"};
    random_seed(2);
    for (int format = 1; pyra_format_describe((pyra_format)format); format++) {
        for (size_t i = 0; i < COUNT_OF(neutral); i++) {
            pyra_config config = {.format = (pyra_format)format, .effects = neutral[i]};
            random_size(&config);
            rig *self = rig_open(&config);
            for (int frame = 0; frame < 2; frame++) {
                rig_fill(self, CONTENT_NOISE, frame);
                repeat_first_input(self, SMALLER(self->plan.input_count, 2));
                rig_run(self, (backend_job){0});
                const int is_exact = format != PYRA_FORMAT_GRAYF32 || i == 0;
                assert_within(self, distance_from_input(self), is_exact ? 1e-9 : 1);
            }
            rig_close(self);
        }
    }
}

static void black_white_and_flat_stay_as_they_are(void **state)
{
    (void)state;
    static const pyra_format formats[] = {PYRA_FORMAT_GRAYF32, PYRA_FORMAT_RGB24, PYRA_FORMAT_P010};
    for (size_t e = 1; e < COUNT_OF(picture_effects); e++) { /* all but bands */
        for (size_t f = 0; f < COUNT_OF(formats); f++) {
            const pyra_config config = {
                .width = 67, .height = 35, .format = formats[f], .effects = picture_effects[e]};
            rig *self = rig_open(&config);
            for (content kind = CONTENT_BLACK; kind <= CONTENT_FLAT; kind++) {
                rig_fill(self, kind, 0);
                rig_run(self, (backend_job){.restart_state = 1});
                assert_within(self, distance_from_input(self), 0.5);
            }
            rig_close(self);
        }
    }
}

static void output_keeps_within_its_bits(void **state)
{
    (void)state;
    random_seed(3);
    for (size_t e = 0; e < COUNT_OF(picture_effects); e++) {
        const pyra_config config = {.width = 45,
                                    .height = 31,
                                    .format = PYRA_FORMAT_GRAY16,
                                    .bits = 12,
                                    .effects = picture_effects[e]};
        rig *self = rig_open(&config);
        for (int i = 0; i < self->plan.input_count; i++) /* even from input that does not */
            fill_image(&self->inputs[i], 13, CONTENT_NOISE, 0);
        rig_run(self, (backend_job){0});
        double highest = 0;
        EACH_PIXEL (self->output, x, y)
            highest = fmax(highest, sample_get(&self->output, 0, x, y));
        assert_int_equal((int)highest, 4095);
        rig_close(self);
    }
}

static void luma_effects_leave_chroma_alone(void **state)
{
    (void)state;
    random_seed(4);
    for (int format = PYRA_FORMAT_NV12; format <= PYRA_FORMAT_YUV444P16; format++) {
        const pyra_config config = {
            .width = 51, .height = 23, .format = (pyra_format)format, .effects = "detail tonemap"};
        rig *self = rig_open(&config);
        rig_fill(self, CONTENT_NOISE, 0);
        rig_run(self, (backend_job){0});
        EACH_PIXEL (self->output, x, y)
            for (int c = 1; c < 3; c++)
                assert_int_equal((int)sample_get(&self->output, c, x, y),
                                 (int)sample_get(self->inputs, c, x, y));
        assert_true(distance_from_input(self) > 1);
        rig_close(self);
    }
}

static void a_bad_float_counts_as_black(void **state)
{
    (void)state;
    random_seed(5);
    for (size_t e = 0; e < COUNT_OF(picture_effects); e++) {
        const pyra_config config = {.width = 90,
                                    .height = 70,
                                    .format = PYRA_FORMAT_GRAYF32,
                                    .effects = picture_effects[e]};
        rig *self = rig_open(&config);
        rig_fill(self, CONTENT_TEXTURE, 0);
        sample_set(self->inputs, 0, 40, 30, NAN);
        sample_set(self->inputs, 0, 0, 69, -INFINITY);
        rig_run(self, (backend_job){0});
        assert_within(self, picture_distance(rig_expect(self), &self->output, 32), 1);
        rig_close(self);
    }
}

static void a_blinking_pixel_leaves_distant_ones_steady(void **state)
{
    (void)state;
    for (size_t e = 1; e < COUNT_OF(picture_effects); e++) {
        const pyra_config config = {.width = 200,
                                    .height = 40,
                                    .format = PYRA_FORMAT_GRAYF32,
                                    .levels = 4,
                                    .effects = picture_effects[e]};
        rig *self = rig_open(&config);
        picture outputs[2];
        for (int blink = 0; blink < 2; blink++) {
            random_seed(6);
            rig_fill(self, CONTENT_SCENE, 0);
            sample_set(self->inputs, 0, 3, 3, blink);
            rig_run(self, (backend_job){.restart_state = 1});
            outputs[blink] = picture_read(&self->output, 32);
        }
        EACH_PIXEL (self->output, x, y)
            assert_true(x < 64 ||
                        AT(outputs[0].channels[0], x, y) == AT(outputs[1].channels[0], x, y));
        assert_true(AT(outputs[0].channels[0], 3, 3) != AT(outputs[1].channels[0], 3, 3));
        rig_close(self);
    }
}

static void results_repeat_bit_for_bit(void **state)
{
    (void)state;
    enum { WIDTH = 400, HEIGHT = 210 };
    static float first[HEIGHT][WIDTH];
    for (int run = 0; run < 3; run++) {
        const pyra_config config = {.width = WIDTH,
                                    .height = HEIGHT,
                                    .format = PYRA_FORMAT_GRAYF32,
                                    .effects = "denoise tonemap",
                                    .threads = 1 + 2 * run};
        rig *self = rig_open(&config);
        for (int frame = -run; frame < 2; frame++) { /* what came before a restart must not show */
            random_seed((uint64_t)frame);
            rig_fill(self, CONTENT_SCENE, frame + 2);
            rig_run(self, (backend_job){.restart_state = frame == 0});
        }
        for (int y = 0; y < HEIGHT; y++) {
            const char *row = self->output_buffer + y * self->output.stride_bytes[0];
            if (run == 0)
                memcpy(first[y], row, sizeof first[y]);
            assert_memory_equal(first[y], row, sizeof first[y]);
        }
        rig_close(self);
    }
}

static void verification_finds_each_corruption(void **state)
{
    (void)state;
    const pyra_config config = {.width = 301,
                                .height = 203,
                                .format = PYRA_FORMAT_NV12,
                                .effects = "denoise detail",
                                .verify_every = 1};
    rig *self = rig_open(&config);
    for (int frame = 0; frame < 30; frame++) {
        rig_fill(self, CONTENT_SCENE, frame);
        const backend_job job = {.verify = frame % 5 != 4,
                                 .drill = frame % 2 ? PYRA_DRILL_CORRUPT : PYRA_DRILL_NONE,
                                 .frame_number = (uint64_t)frame};
        assert_int_equal(rig_run(self, job).mismatch != NULL, job.verify && job.drill);
    }
    rig_close(self);
}

static void leading_steps_that_stay_keep_their_state(void **state)
{
    (void)state;
    static const struct {
        const char *effects;
        int levels, keeps;
    } changes[] = {
        {"denoise detail:gain=1", 0, 1}, {"detail:gain=1 denoise", 0, 0}, {"denoise", 3, 0}};
    for (size_t i = 0; i < COUNT_OF(changes); i++) {
        pyra_config config = {
            .width = 70, .height = 50, .format = PYRA_FORMAT_GRAY16, .effects = "denoise"};
        rig *previous = rig_open(&config);
        config.effects = changes[i].effects;
        config.levels = changes[i].levels;
        rig *next = rig_open(&config);
        for (int frame = 0; frame < 3; frame++) {
            rig_fill(previous, CONTENT_SCENE, 0);
            rig_run(previous, (backend_job){0});
            rig_expect(previous);
        }
        rig_fill(next, CONTENT_SCENE, 0);
        rig_run(next, (backend_job){0}); /* as a warm-up does */
        assert_int_equal(next->backend->inherit(next->backend, previous->backend, NULL), PYRA_OK);
        assert_int_equal(plan_kept_state_bytes(&next->plan, &previous->plan) > 0, changes[i].keeps);
        if (changes[i].keeps)
            next->memories[0] = previous->memories[0];
        rig_run(next, (backend_job){0});
        assert_within(next, picture_distance(rig_expect(next), &next->output, 16), 1);
        rig_close(next);
        rig_close(previous);
    }
}

static void each_tier_is_built_for_its_instructions(void **state)
{
    (void)state;
    static const char *const names[] = {"baseline", "avx2", "avx512"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const cpu_tier *tier = cpu_tier_find(names[i]);
        assert_true(tier ? tier->filters->lanes == 4 << i : i > 0);
    }
}

int run_property_cases(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neutral_settings_return_the_input),
        cmocka_unit_test(black_white_and_flat_stay_as_they_are),
        cmocka_unit_test(output_keeps_within_its_bits),
        cmocka_unit_test(luma_effects_leave_chroma_alone),
        cmocka_unit_test(a_bad_float_counts_as_black),
        cmocka_unit_test(a_blinking_pixel_leaves_distant_ones_steady),
        cmocka_unit_test(results_repeat_bit_for_bit),
        cmocka_unit_test(verification_finds_each_corruption),
        cmocka_unit_test(leading_steps_that_stay_keep_their_state),
        cmocka_unit_test(each_tier_is_built_for_its_instructions),
    };
    return cmocka_run_group_tests_name("properties", tests, NULL, NULL);
}
