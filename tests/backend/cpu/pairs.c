/* A plugin's functions on pairs run where they should, and give what its other functions do. */
#include "check.h"
#include "rig.h"

#include "sizes.h"
#include "tier.h"

#include <math.h>
#include <string.h>

#define MAX_WIDTH 67 /* every tail, after two turns of the widest tier */

typedef struct pairs_case {
    const char *effect;
    pyra_format format, output_format;
    bool lifts, finishes;
} pairs_case;

static const pairs_case cases[] = {
    {"probe", PYRA_FORMAT_GRAY, PYRA_FORMAT_GRAY, true, true},
    {"probe", PYRA_FORMAT_GRAY16, PYRA_FORMAT_GRAY16, true, true},
    {"probe", PYRA_FORMAT_GRAYF32, PYRA_FORMAT_GRAYF32, true, true},
    {"probe", PYRA_FORMAT_GRAY16, PYRA_FORMAT_GRAY, true, true},
    {"probe", PYRA_FORMAT_GRAY, PYRA_FORMAT_GRAYF32, true, true},
    {"probe", PYRA_FORMAT_NV12, PYRA_FORMAT_NV12, true, true},
    {"probe", PYRA_FORMAT_P010, PYRA_FORMAT_P010, true, true},
    {"probe", PYRA_FORMAT_GRAY, PYRA_FORMAT_RGB24, true, false},
    {"probe", PYRA_FORMAT_YUYV422, PYRA_FORMAT_YUYV422, false, false},
    {"probe:state_planes=1", PYRA_FORMAT_GRAY16, PYRA_FORMAT_GRAY16, true, false},
    {"detail", PYRA_FORMAT_GRAY16, PYRA_FORMAT_GRAY16, true, true},
    {"denoise", PYRA_FORMAT_GRAY, PYRA_FORMAT_GRAY, true, false},
};

static const cpu_tier *tier;
static const pyra_cpu_code *real_code;
static bool has_lifted, has_finished;

static void noted_lift(const pyra_cpu_row *row)
{
    has_lifted = true;
    real_code->lift_pairs(row);
}

static void noted_finish(const pyra_cpu_row *row)
{
    has_finished = true;
    real_code->finish_pairs(row);
}

/* A rig with its own copy of the plugin, which at first lacks those functions, as older ones do. */
typedef struct subject {
    rig *rig;
    pyra_plugin plugin;
    pyra_cpu_code code;
} subject;

static void open_subject(subject *self, const pyra_config *config)
{
    self->rig = rig_open(config);
    assert_int_equal(self->rig->plan.step_count, 1);
    plan_step *step = self->rig->plan.steps;
    real_code = cpu_tier_code(tier, step->plugin);
    self->code = *real_code;
    self->code.lift_pairs = self->code.finish_pairs = NULL;
    self->plugin = *step->plugin;
    self->plugin.cpu[tier->index] = &self->code;
    step->plugin = &self->plugin;
}

static void compare(const pairs_case *which, int width)
{
    const pyra_config config = {.width = width,
                                .height = 1 + random_below(12),
                                .format = which->format,
                                .output_format = which->output_format,
                                .effects = which->effect,
                                .threads = 1};
    subject older, paired;
    open_subject(&older, &config);
    open_subject(&paired, &config);
    paired.code.lift_pairs = real_code->lift_pairs ? noted_lift : NULL;
    paired.code.finish_pairs = real_code->finish_pairs ? noted_finish : NULL;
    has_lifted = has_finished = false;
    for (int frame = 0; frame < 2; frame++) {
        rig_fill(older.rig, CONTENT_NOISE, frame);
        if (which->format == PYRA_FORMAT_GRAYF32)
            sample_set(older.rig->inputs, 0, random_below(width), 0, frame ? NAN : INFINITY);
        memcpy(paired.rig->input_buffer, older.rig->input_buffer, older.rig->plan.input_bytes);
        rig_run(older.rig, (backend_job){0});
        rig_run(paired.rig, (backend_job){0});
        const int bits = older.rig->plan.output.bits;
        const double steps =
            picture_distance(picture_read(&older.rig->output, bits), &paired.rig->output, bits);
        if (!(steps <= 1.001))
            fail_msg("case %td at %dx%d is %g steps off", which - cases, width, config.height,
                     steps);
    }
    assert_int_equal(has_lifted, which->lifts && paired.rig->plan.steps->setup.levels > 1);
    assert_int_equal(has_finished, which->finishes);
    rig_close(older.rig);
    rig_close(paired.rig);
}

static void pairs_give_what_neighbours_do(void **state)
{
    (void)state;
    random_seed(1);
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (int width = 1; width <= MAX_WIDTH; width++)
            compare(&cases[i], width);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    if (!rig_use(argv[1], PROBE_FOLDER))
        return 77;
    tier = cpu_tier_find(argv[1]);
    const struct CMUnitTest tests[] = {cmocka_unit_test(pairs_give_what_neighbours_do)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
