/* Cheaper frames instead of late ones, and checkpoints, on a simulated clock. */
#include "world.h"

static world scene;
static fake_engine *const engine = scene.engines;
static int64_t stall_begin_ns, stall_end_ns;

static fate stalls_the_card(world *self, int index, const runner_request *message)
{
    fate chosen = healthy(self, index, message);
    if (index != COVER && self->now_ns >= stall_begin_ns && self->now_ns < stall_end_ns)
        chosen.after_ns += stall_end_ns - self->now_ns;
    return chosen;
}

static void open_scene(int workers, int rungs, int64_t cover_ns, int64_t worker_ns)
{
    stall_begin_ns = stall_end_ns = 0;
    world_init(&scene, true, stalls_the_card);
    scene.rules.workers = workers;
    engine->has_state = true;
    engine->vault_cells = MAX_CELLS;
    engine->host_cells = workers ? CHECKPOINT_CELLS : 0;
    engine->rungs = rungs;
    engine->cover_ns = cover_ns;
    engine->frame_ns = worker_ns;
    assert_int_equal(world_open(&scene), PYRA_OK);
    world_run(&scene, 30);
}

static void stall_at_each_phase(void)
{
    for (int phase = 0; phase < 17; phase++) {
        stall_begin_ns = scene.now_ns + (100 + phase) * MS;
        stall_end_ns = stall_begin_ns + 180 * MS;
        world_run(&scene, 60);
    }
}

static void a_stall_makes_frames_late_or_cheap_as_asked(void **state)
{
    (void)state;
    for (int rungs = 1; rungs <= 3; rungs += 2) {
        open_scene(2, rungs, 24 * MS, MS);
        assert_int_equal(engine->late + engine->reduced, 0);
        stall_at_each_phase();
        assert_int_equal(engine->late > 0, rungs == 1);
        assert_in_range(engine->reduced, rungs == 1 ? 0 : 17 * 9, rungs == 1 ? 0 : 17 * 12);
        assert_int_equal(engine->state_restarts + engine->losses, 0);
        world_close(&scene);
    }
}

static void a_cpu_that_is_in_time_reduces_nothing(void **state)
{
    (void)state;
    open_scene(2, 3, 4 * MS, MS);
    stall_at_each_phase();
    assert_true(engine->on_cover >= 17 * 9);
    assert_int_equal(engine->late + engine->reduced + engine->state_restarts, 0);
    world_close(&scene);
}

/* Rungs that took turns would flicker. */
static void what_is_always_too_slow_stays_on_the_dearest_rung_that_keeps_up(void **state)
{
    (void)state;
    for (int workers = 0; workers <= 2; workers += 2) {
        open_scene(workers, MAX_RUNGS, 100 * MS, 25 * MS);
        for (int frame = 0; frame < 600; frame++) {
            world_run(&scene, 1);
            assert_int_equal(engine->last_rung, 2);
        }
        assert_int_equal(engine->late, 0);
        world_close(&scene);
    }
}

static void a_slow_spell_does_not_bar_the_whole_chain_for_ever(void **state)
{
    (void)state;
    open_scene(0, 2, 8 * MS, 0);
    engine->cover_ns = 30 * MS;
    world_run(&scene, 10);
    assert_int_equal(engine->last_rung, 1);
    engine->cover_ns = 8 * MS;
    world_run(&scene, 300);
    engine->reduced = 0;
    world_run(&scene, 100);
    assert_int_equal(engine->reduced, 0);
    world_close(&scene);
}

static void checkpoints_wait_for_a_stream_that_has_no_job(void **state)
{
    (void)state;
    open_scene(2, 1, 5 * MS, MS);
    const uint64_t *checkpoints = &engine->stream.heritage.checkpoints;
    assert_true(*checkpoints > 3);
    world_idle(&scene, 2 * NS_PER_S);
    const uint64_t before = *checkpoints;
    engine->period_ns = 0;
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
