/* Which launches serve a plan's passes. No card is needed. */
#include "launch_list.h"
#include "check.h"
#include "rig.h"

#include "sizes.h"

#include <stdio.h>

#define H100_MULTIPROCESSORS 132

static const char *engine_work(const plan_pass *pass)
{
    return pass->kind == PASS_SEARCH ? "search" : pass->kind == PASS_MOVE ? "move" : "driver";
}

/* The role and level of each launch, or the error. The plugin has the roles
 * whose bits are in `roles`. */
static const char *launches_of(const char *effect, pyra_format format, uint32_t roles)
{
    rig *self = rig_open(
        &(pyra_config){.width = 1920, .height = 1080, .format = format, .effects = effect});
    cuda_module modules[PLAN_MAX_STEPS] = {0};
    for (int s = 0; s < self->plan.step_count; s++) {
        const pyra_gpu_code *code = self->plan.steps[s].plugin->gpu;
        for (const pyra_gpu_kernel *shape = code->kernels;
             shape < code->kernels + code->kernel_count; shape++)
            if (roles >> shape->role & 1)
                modules[s].kernels[shape->role] = (cuda_kernel){*shape, (CUfunction)modules};
    }

    static const char *const names[] = {[PYRA_GPU_LIFT] = "lift",
                                        [PYRA_GPU_REDUCE] = "reduce",
                                        [PYRA_GPU_REDUCE_CASCADE] = "reduces",
                                        [PYRA_GPU_COLLAPSE] = "collapse",
                                        [PYRA_GPU_SUM_CASCADE] = "sums",
                                        [PYRA_GPU_FINISH] = "finish",
                                        [PYRA_GPU_COPY] = "copy",
                                        [PYRA_GPU_MEASURE_INPUT] = "measure",
                                        [PYRA_GPU_MEASURE] = "measures",
                                        [PYRA_GPU_SUMMARIZE] = "summarize"};
    static pyra_error text;
    launch_list launches = {0};
    text.message[0] = '\0';
    if (launch_list_make(&launches, &self->plan, modules, H100_MULTIPROCESSORS, &text) == PYRA_OK)
        for (const cuda_launch *launch = launches.at; launch < launches.at + launches.count;
             launch++)
            describe_failure(&text, "%s%s%d ", text.message,
                             launch->kernel ? names[launch->kernel->shape.role]
                                            : engine_work(launch->pass),
                             launch->kernel ? launch->arguments.level : launch->pass->level);
    rig_close(self);
    return text.message;
}

static void small_levels_share_launches(void **state)
{
    (void)state;
    assert_string_equal(
        launches_of("detail", PYRA_FORMAT_NV12, ~0U),
        "lift0 reduce1 reduce2 reduces3 collapse3 sums3 collapse2 collapse1 finish0 copy0 ");
}

static void a_plugin_needs_only_the_roles_that_nothing_can_replace(void **state)
{
    (void)state;
    const uint32_t needed =
        1 << PYRA_GPU_LIFT | 1 << PYRA_GPU_REDUCE | 1 << PYRA_GPU_COLLAPSE | 1 << PYRA_GPU_FINISH;
    assert_string_equal(launches_of("detail", PYRA_FORMAT_NV12, needed),
                        "lift0 reduce1 reduce2 reduce3 reduce4 reduce5 reduce6 collapse7 collapse6 "
                        "collapse5 collapse4 collapse3 collapse2 collapse1 finish0 driver0 ");
    assert_string_equal(launches_of("detail", PYRA_FORMAT_GRAY, needed & ~(1U << PYRA_GPU_FINISH)),
                        "the effect detail has no kernel for these frames");
}

static void levels_share_a_move_and_a_measure_but_not_a_search(void **state)
{
    (void)state;
    const char *launches = launches_of("idle", PYRA_FORMAT_GRAY, ~0U);
    assert_mentions(launches, "search2 search1 search0 measure0 summarize0 move1 lift0 ");
    assert_mentions(launches_of("idle", PYRA_FORMAT_NV12, ~0U), "finish0 move0 measure0 ");
    assert_mentions(launches, " measure0 measures1 summarize0 collapse");
    assert_string_equal(launches_of("idle", PYRA_FORMAT_GRAY, ~(1U << PYRA_GPU_SUMMARIZE)),
                        "the effect idle has no kernel for these frames");
}

static void levels_that_hand_down_never_share_a_launch(void **state)
{
    (void)state;
    assert_mentions(launches_of("clean", PYRA_FORMAT_GRAY, ~0U),
                    "collapse4 collapse3 collapse2 collapse1 finish0 ");
}

/* The name of the kernel that would serve. */
static const char *kernel_for(const plan_step *step, pyra_gpu_role role)
{
    const pyra_gpu_kernel *shape = step->plugin->gpu->kernels;
    while (shape->role != role || !module_kernel_fits(shape, step))
        shape++;
    return shape->name;
}

static void camera_formats_never_take_the_general_kernels(void **state)
{
    (void)state;
    static const pyra_format formats[] = {
        PYRA_FORMAT_NV12,    PYRA_FORMAT_P010,  PYRA_FORMAT_YUV420P, PYRA_FORMAT_YUYV422,
        PYRA_FORMAT_UYVY422, PYRA_FORMAT_RGB24, PYRA_FORMAT_BGRA,    PYRA_FORMAT_RGBA64};
    static const char *const chains[] = {"bands",          "blend",
                                         "clean",          "denoise",
                                         "detail",         "display",
                                         "fuse",           "laplacian",
                                         "tonemap",        "clean display",
                                         "denoise clean",  "denoise detail",
                                         "detail denoise", "fuse tonemap detail",
                                         "tonemap detail"};
    for (size_t i = 0; i < COUNT_OF(formats) * COUNT_OF(chains); i++) {
        const pyra_config config = {.width = 64,
                                    .height = 48,
                                    .format = formats[i / COUNT_OF(chains)],
                                    .effects = chains[i % COUNT_OF(chains)]};
        rig *self = rig_open(&config);
        for (int s = 0; s < self->plan.step_count; s++) {
            const plan_step *step = &self->plan.steps[s];
            if (strstr(kernel_for(step, step->is_guide ? PYRA_GPU_LIFT : PYRA_GPU_FINISH), "ANY"))
                fail_msg("step %d of %s on %s", s, config.effects,
                         pyra_format_describe(config.format)->name);
        }
        rig_close(self);
    }
}

int main(void)
{
    rig_use("baseline", IDLE_PLUGIN);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_levels_share_launches),
        cmocka_unit_test(a_plugin_needs_only_the_roles_that_nothing_can_replace),
        cmocka_unit_test(levels_share_a_move_and_a_measure_but_not_a_search),
        cmocka_unit_test(levels_that_hand_down_never_share_a_launch),
        cmocka_unit_test(camera_formats_never_take_the_general_kernels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
