/* Cheaper frames instead of late ones, and checkpoints, on a simulated clock. */
#include "solo.h"

static void open_with_state(int workers, int rungs, int64_t cover_ns, int64_t worker_ns)
{
    from_ns = until_ns = 0;
    world_init(&scene, true, stalls_the_card);
    scene.rules.workers = workers;
    solo->has_state = true;
    solo->vault_cells = MAX_CELLS;
    solo->host_cells = workers ? CHECKPOINT_CELLS : 0;
    solo->rungs = rungs;
    solo->cover_ns = cover_ns;
    solo->frame_ns = worker_ns;
    assert_int_equal(world_open(&scene), PYRA_OK);
    world_run(&scene, 30);
}

static void stall_at_each_phase(void)
{
    for (int phase = 0; phase < 17; phase++) {
        from_ns = scene.now_ns + (100 + phase) * MS;
        until_ns = from_ns + 180 * MS;
        world_run(&scene, 60);
    }
}

static void a_stall_makes_frames_late_or_cheap_as_asked(void **state)
{
    (void)state;
    for (int rungs = 1; rungs <= 3; rungs += 2) {
        open_with_state(2, rungs, 24 * MS, MS);
        assert_int_equal(solo->late + solo->reduced, 0);
        stall_at_each_phase();
        assert_int_equal(solo->late > 0, rungs == 1);
        assert_in_range(solo->reduced, rungs == 1 ? 0 : 17 * 9, rungs == 1 ? 0 : 17 * 12);
        assert_int_equal(solo->state_restarts + solo->losses, 0);
        world_close(&scene);
    }
}

static void a_cpu_that_is_in_time_reduces_nothing(void **state)
{
    (void)state;
    open_with_state(2, 3, 4 * MS, MS);
    stall_at_each_phase();
    assert_true(solo->on_cover >= 17 * 9);
    assert_int_equal(solo->late + solo->reduced + solo->state_restarts, 0);
    world_close(&scene);
}

/* Rungs that took turns would flicker. */
static void what_is_always_too_slow_stays_on_the_dearest_rung_that_keeps_up(void **state)
{
    (void)state;
    for (int workers = 0; workers <= 2; workers += 2) {
        open_with_state(workers, MAX_RUNGS, 100 * MS, 25 * MS);
        for (int frame = 0; frame < 600; frame++) {
            world_run(&scene, 1);
            assert_int_equal(solo->last_rung, 2);
        }
        assert_int_equal(solo->late, 0);
        world_close(&scene);
    }
}

static void a_slow_spell_does_not_bar_the_whole_chain_for_ever(void **state)
{
    (void)state;
    open_with_state(0, 2, 8 * MS, 0);
    solo->cover_ns = 30 * MS;
    world_run(&scene, 10);
    assert_int_equal(solo->last_rung, 1);
    solo->cover_ns = 8 * MS;
    world_run(&scene, 300);
    solo->reduced = 0;
    world_run(&scene, 100);
    assert_int_equal(solo->reduced, 0);
    world_close(&scene);
}

static void checkpoints_wait_for_a_stream_that_has_no_job(void **state)
{
    (void)state;
    open_with_state(2, 1, 5 * MS, MS);
    const uint64_t *checkpoints = &solo->stream.heritage.checkpoints;
    assert_true(*checkpoints > 3);
    world_idle(&scene, 2 * NS_PER_S);
    const uint64_t before = *checkpoints;
    solo->period_ns = 0;
    world_run(&scene, 1000);
    assert_int_equal(*checkpoints, before);
    world_close(&scene);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stall_makes_frames_late_or_cheap_as_asked),
        cmocka_unit_test(a_cpu_that_is_in_time_reduces_nothing),
        cmocka_unit_test(what_is_always_too_slow_stays_on_the_dearest_rung_that_keeps_up),
        cmocka_unit_test(a_slow_spell_does_not_bar_the_whole_chain_for_ever),
        cmocka_unit_test(checkpoints_wait_for_a_stream_that_has_no_job),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
