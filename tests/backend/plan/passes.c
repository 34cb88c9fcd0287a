/* Back ends run the passes as they come, so the list itself must be in a workable order. */
#include "check.h"
#include "rig.h"

#include "sizes.h"

static const char *const chains[] = {"detail",
                                     "denoise detail",
                                     "fuse tonemap",
                                     "collapse detail",
                                     "detail laplacian",
                                     "detail denoise detail tonemap detail denoise detail detail",
                                     "display",
                                     "clean",
                                     "denoise clean clean display"};

/* What a step's passes so far have written, with a bit for each level. */
typedef struct step_progress {
    uint32_t gaussians, sums, searched, moved, measured;
    int rounds;
} step_progress;

typedef struct progress {
    plan_buffer latest, earlier; /* the last two that have been given a frame */
    int step;
    step_progress steps[PLAN_MAX_STEPS];
} progress;

static uint32_t levels_between(int first, int last)
{
    return first <= last ? (2U << last) - (1U << first) : 0;
}

static uint32_t all_levels(const plan_step *step)
{
    return levels_between(0, step->setup.levels - 1);
}

/* Level 0 is lifted whenever it is needed. */
static void assert_has_pyramid(const step_progress *done, const plan_step *step)
{
    assert_int_equal(done->gaussians | 1, step->planes ? all_levels(step) : 1);
}

/* Luma's step follows the guide, and each chroma's follows that. */
static void follow_motion(step_progress *done, const plan_step *step, const plan_pass *pass)
{
    const int channel = step->setup.channel;
    const plan_step *guide = step - channel - 1;
    assert_true(guide->is_guide);
    assert_has_pyramid(done - channel - 1, guide);
    if (pass->kind == PASS_SEARCH) {
        assert_int_equal(pass->branch, 0); /* every branch needs it */
        assert_int_equal(done->searched, levels_between(pass->level + 1, guide->setup.levels - 1));
        done->searched |= 1U << pass->level;
    } else {
        assert_int_equal(done[-channel].searched, all_levels(guide));
        done->moved |= 1U << pass->level;
    }
}

static void follow_round(step_progress *done, const plan_step *step, const plan_pass *pass)
{
    const pyra_shape *shape = &step->shape;
    uint32_t wanted = 1;
    if (pass->round >= shape->early_rounds) {
        assert_has_pyramid(done, step);
        wanted = levels_between(shape->first_level[pass->round],
                                SMALLER(shape->last_level[pass->round], step->setup.levels - 1));
    }
    if (pass->kind == PASS_MEASURE) {
        assert_false(done->measured >> pass->level & 1);
        done->measured |= 1U << pass->level;
    } else {
        assert_int_equal(done->measured, wanted);
        done->measured = 0;
        done->rounds++;
    }
}

static void follow_pyramid(step_progress *done, const plan_step *step, const plan_pass *pass)
{
    if (pass->kind == PASS_LIFT || pass->kind == PASS_REDUCE) {
        assert_int_equal(done->rounds, step->shape.early_rounds);
        assert_int_equal(done->gaussians, levels_between(1, pass->level - 1));
        done->gaussians |= 1U << pass->level;
    } else {
        assert_int_equal(done->rounds, step->shape.early_rounds + step->shape.late_rounds);
        assert_has_pyramid(done, step);
        assert_int_equal(done->sums, levels_between(pass->level + 1, step->setup.levels - 1));
        done->sums |= 1U << pass->level;
    }
}

static void follow(progress *all, const frame_plan *plan, const plan_pass *pass)
{
    const plan_step *step = &plan->steps[pass->step];
    step_progress *done = &all->steps[pass->step];
    assert_true(pass->input != pass->output || step->is_guide);
    assert_true(plan->buffer_bytes[pass->input] > 0 && plan->buffer_bytes[pass->output] > 0);
    assert_true(step->work_bytes <= plan->buffer_bytes[BUFFER_WORK]);
    assert_in_range(pass->step - all->step, 0, 2); /* a guide of one level has no pass */
    all->step = pass->step;
    if (pass->kind == PASS_CLEAR || pass->kind == PASS_COPY)
        return;
    const bool joins_a_channel = pass->output == all->latest && !step->is_guide;
    assert_int_equal(pass->input, joins_a_channel ? all->earlier : all->latest);
    assert_int_equal(pass->round, done->rounds);
    if (pass->kind == PASS_SEARCH || pass->kind == PASS_MOVE) {
        follow_motion(done, step, pass);
        return;
    }
    assert_int_equal(done->moved, pass->state == BUFFER_MOVED ? all_levels(step) : 0);
    if (pass->round >= step->shape.early_rounds) /* those read only the input */
        assert_int_equal(pass->state == BUFFER_MOVED, step_has(step, PYRA_TRAIT_MOTION));
    if (pass->kind == PASS_MEASURE || pass->kind == PASS_SUMMARIZE)
        follow_round(done, step, pass);
    else
        follow_pyramid(done, step, pass);
    if (pass->kind == PASS_FINISH && !joins_a_channel) {
        all->earlier = all->latest;
        all->latest = pass->output;
    }
}

static void check_passes(pyra_config config)
{
    for (config.levels = 1; config.levels <= PYRA_MAX_LEVELS; config.levels++) {
        rig *self = rig_open(&config);
        const frame_plan *plan = &self->plan;
        progress all = {.latest = BUFFER_INPUT};
        for (int pass = 0; pass < plan->pass_count; pass++)
            follow(&all, plan, &plan->passes[pass]);
        assert_int_equal(all.latest, BUFFER_OUTPUT);
        for (int s = 0; s < plan->step_count; s++)
            assert_int_equal(all.steps[s].sums & 1, !plan->steps[s].is_guide);
        rig_close(self);
    }
}

static void every_pass_finds_what_it_reads(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(chains); i++) {
        const int is_sheet = strstr(chains[i], "collapse") || strstr(chains[i], "laplacian");
        pyra_config config = {.width = is_sheet ? 333 : PYRA_MAX_SIDE,
                              .height = 2,
                              .format = PYRA_FORMAT_NV12,
                              .effects = chains[i]};
        check_passes(config);
        config.width = config.height = 333; /* motion is sought in several levels */
        check_passes(config);
        config.format = PYRA_FORMAT_RGBA;
        check_passes(config);
    }
}

/* Branches may run at once, so each needs levels and counters of its own. */
static void channels_apart_share_no_memory(void **state)
{
    (void)state;
    rig *self = rig_open(&(pyra_config){
        .width = 333, .height = 201, .format = PYRA_FORMAT_NV12, .effects = "clean"});
    const frame_plan *plan = &self->plan;
    for (const plan_pass *pass = plan->passes; pass < plan->passes + plan->pass_count; pass++)
        assert_int_equal(pass->branch, pass->kind == PASS_SEARCH ? 0 : pass->step);
    assert_int_equal(plan->step_count, 4);
    assert_true(plan->buffer_bytes[BUFFER_COUNTERS] >= 3 * sizeof(pyra_counters));
    for (const plan_step *step = plan->steps + 1; step < plan->steps + 4; step++) {
        assert_true(step->levels[1].gaussian.offset * sizeof(float) >= step[-1].work_bytes);
        assert_in_range(step->summary_offset_bytes, step[-1].state_end_bytes,
                        step->state_end_bytes - step->plugin->summary_bytes);
    }
    rig_close(self);
}

static void two_computations_write_to_different_places(void **state)
{
    (void)state;
    for (int is_odd = 0; is_odd < 2; is_odd++) {
        int uses[BUFFER_PLACES] = {0};
        for (plan_buffer buffer = 0; buffer < BUFFER_COUNT; buffer++) {
            const int first = buffer_place(buffer, false, is_odd);
            const int second = buffer_place(buffer, true, is_odd);
            assert_int_equal(first == second, buffer < BUFFER_NEXT_STATE);
            assert_int_equal(uses[first]++, 0);
            assert_int_equal(uses[second]++, first == second);
        }
        assert_int_equal(buffer_place(BUFFER_STATE, false, is_odd),
                         buffer_place(BUFFER_NEXT_STATE, false, !is_odd));
    }
}

static void a_thin_frame_takes_memory_in_proportion(void **state)
{
    (void)state;
    rig *self = rig_open(&(pyra_config){
        .width = 1, .height = PYRA_MAX_SIDE, .format = PYRA_FORMAT_RGB24, .effects = "denoise"});
    size_t bytes = 0;
    for (int place = 0; place < BUFFER_PLACES; place++)
        bytes += plan_place_bytes(&self->plan, place, false);
    assert_in_range(bytes / 3, 1, 50000000);
    rig_close(self);
}

/* In halves of a full-size plane. */
static void chroma_between_effects_is_full_size_only_where_that_shows(void **state)
{
    (void)state;
    static const struct {
        const char *effects;
        pyra_format from, to;
        size_t halves;
    } cases[] = {{"tonemap detail", PYRA_FORMAT_NV12, PYRA_FORMAT_NV12, 2},
                 {"denoise detail", PYRA_FORMAT_NV12, PYRA_FORMAT_NV12, 3},
                 {"denoise detail", PYRA_FORMAT_NV12, PYRA_FORMAT_P010, 3},
                 {"detail denoise", PYRA_FORMAT_NV12, PYRA_FORMAT_YUV444P, 3},
                 {"clean display", PYRA_FORMAT_NV12, PYRA_FORMAT_NV12, 3},
                 {"denoise detail", PYRA_FORMAT_YUYV422, PYRA_FORMAT_YUYV422, 4},
                 {"denoise detail", PYRA_FORMAT_NV12, PYRA_FORMAT_YUV444P, 6},
                 {"denoise display", PYRA_FORMAT_NV12, PYRA_FORMAT_NV12, 6}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        rig *self = rig_open(&(pyra_config){.width = 64,
                                            .height = 48,
                                            .format = cases[i].from,
                                            .output_format = cases[i].to,
                                            .range = PYRA_RANGE_LIMITED,
                                            .effects = cases[i].effects});
        assert_int_equal(self->plan.buffer_bytes[BUFFER_EVEN],
                         cases[i].halves * 64 * 24 * sizeof(float));
        rig_close(self);
    }
}

int main(void)
{
    rig_use("baseline", NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pass_finds_what_it_reads),
        cmocka_unit_test(channels_apart_share_no_memory),
        cmocka_unit_test(a_thin_frame_takes_memory_in_proportion),
        cmocka_unit_test(chroma_between_effects_is_full_size_only_where_that_shows),
        cmocka_unit_test(two_computations_write_to_different_places),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
