/* What the policy does when an engine is given a new plan, on an injected clock. */
#include "solo.h"

static void a_refused_plan_leaves_the_engine_as_it_was(void **state)
{
    (void)state;
    open_scene(false, has_no_card);
    until_ns = scene.now_ns + 5 * MS;
    assert_int_equal(engine_reconfigure(solo), PYRA_ERROR_MEMORY);
    world_run(&scene, 1000);
    assert_true(solo->on_cover == 0 && solo->losses == 0);
    assert_int_equal(solo->stream.health, PYRA_HEALTH_RUNNING);
    world_close(&scene);
}

static int troubled;

static fate strikes_one_setup(world *self, int index, const runner_request *message)
{
    const bool strikes = message->kind == REQUEST_SETUP && (troubled & 1 << index);
    if (strikes)
        troubled &= ~(1 << index);
    return strikes ? planned : healthy(self, index, message);
}

static void run_with_state(int workers, inheritance inherits)
{
    world_init(&scene, true, strikes_one_setup);
    solo->has_state = true;
    scene.rules.workers = workers;
    solo->inherits = inherits;
    troubled = 0;
    assert_int_equal(world_open(&scene), PYRA_OK);
    world_run(&scene, 30);
}

static void whoever_refuses_a_plan_the_state_and_the_workers_stay(void **state)
{
    (void)state;
    planned = (fate){FAILS, 10 * MS};
    const int cases[][2] = {{0, COVER}, {1, 0}, {1, COVER}, {2, 1}, {2, COVER}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        run_with_state(cases[i][0], INHERITS_NONE);
        troubled = 1 << cases[i][1];
        assert_int_equal(engine_reconfigure(solo), PYRA_ERROR_MEMORY);
        world_run(&scene, 30);
        world_close(&scene);
        assert_int_equal(solo->state_restarts, 0);
        assert_int_equal(scene.worker_starts, cases[i][0]);
    }
}

static void old_state_gives_way_to_a_plan_that_the_others_have_accepted(void **state)
{
    (void)state;
    planned = (fate){FAILS, 10 * MS};
    run_with_state(2, INHERITS_ALL);
    troubled = 1 << 0;
    assert_int_equal(engine_reconfigure(solo), PYRA_OK);
    world_run(&scene, 30);
    assert_true(solo->state_restarts == 1 && scene.worker_starts == 2);
}

static void state_is_inherited_as_asked(void **state)
{
    (void)state;
    for (int variant = 0; variant < 9; variant++) {
        run_with_state(variant / 3, (inheritance)(variant % 3));
        assert_int_equal(engine_reconfigure(solo), PYRA_OK);
        world_run(&scene, 30);
        assert_int_equal(solo->state_restarts, solo->inherits != INHERITS_ALL);
    }
}

static void a_reconfiguration_waits_for_a_slow_worker_and_not_for_a_silent_one(void **state)
{
    (void)state;
    for (int variant = 0; variant < 6; variant++) {
        const bool is_silent = variant < 3;
        const int workers = 1 + variant % 3, count = workers == 3 ? 2 : 1;
        planned = (fate){is_silent ? HANGS : WORKS, 20 * NS_PER_S};
        run_with_state(2, INHERITS_NONE);
        troubled = workers;
        const int64_t began_ns = scene.now_ns;
        assert_int_equal(engine_reconfigure(solo), PYRA_OK);
        assert_int_equal((scene.now_ns - began_ns) / NS_PER_S, count * (is_silent ? 2 : 20));
        world_run(&scene, 60);
        world_close(&scene);
        assert_int_equal(solo->losses, is_silent ? count : 0);
        assert_true(solo->late == 0 && solo->stream.health == PYRA_HEALTH_RUNNING);
    }
}

static void a_reconfiguration_does_not_sit_out_a_long_hang_timeout(void **state)
{
    (void)state;
    planned = (fate){HANGS, 0};
    world_init(&scene, true, strikes_frame_10_once);
    scene.rules.hang_timeout_ns = 3600 * NS_PER_S;
    assert_int_equal(world_open(&scene), PYRA_OK);
    world_run(&scene, 11);
    const int64_t began_ns = scene.now_ns;
    assert_int_equal(engine_reconfigure(solo), PYRA_OK);
    assert_true(scene.now_ns - began_ns < 3 * NS_PER_S && solo->losses == 1);
}

static void a_reconfiguration_waits_for_a_worker_that_may_write_lent_memory(void **state)
{
    (void)state;
    planned = (fate){HANGS, 0};
    for (int lends = 0; lends < 2; lends++) {
        open_scene(true, strikes_frame_10_once);
        solo->stream.work.has_lent_outputs = lends;
        scene.longest_exit_ns = 1000 * NS_PER_S;
        world_run(&scene, 11);
        assert_int_equal(engine_reconfigure(solo), PYRA_OK);
        assert_int_equal(solo->runners[0].is_stopped, !lends);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refused_plan_leaves_the_engine_as_it_was),
        cmocka_unit_test(whoever_refuses_a_plan_the_state_and_the_workers_stay),
        cmocka_unit_test(old_state_gives_way_to_a_plan_that_the_others_have_accepted),
        cmocka_unit_test(state_is_inherited_as_asked),
        cmocka_unit_test(a_reconfiguration_waits_for_a_slow_worker_and_not_for_a_silent_one),
        cmocka_unit_test(a_reconfiguration_does_not_sit_out_a_long_hang_timeout),
        cmocka_unit_test(a_reconfiguration_waits_for_a_worker_that_may_write_lent_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
