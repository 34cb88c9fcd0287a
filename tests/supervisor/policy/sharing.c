/* What the policy does for engines that share a card, on an injected clock. */
#include "health.h"
#include "world.h"

static world scene;
static fake_engine *const first = scene.engines;
static fate planned;
static int64_t from_ns, until_ns;

/* Cameras at 60 fps with effect state, on a card that does one job at a time. */
static void add_cameras(int count, fate (*decide)(world *, int, const runner_request *))
{
    world_init(&scene, true, decide);
    scene.is_serial = true;
    from_ns = until_ns = NEVER_NS;
    while (scene.engine_count < count)
        world_add(&scene, true);
    FOR_EACH_ENGINE (engine, &scene)
        engine->has_state = true;
}

static void open_and_settle(void)
{
    assert_int_equal(world_open(&scene), PYRA_OK);
    world_idle(&scene, 4 * NS_PER_S);
}

static void assert_undisturbed(const fake_engine *engine)
{
    assert_int_equal(engine->replayed + engine->state_restarts + engine->on_cover, 0);
    assert_int_equal(engine->losses + engine->failed, 0);
    assert_string_equal(engine->health_text, "");
}

static void assert_one_worker_holds_each(int holder)
{
    FOR_EACH_ENGINE (engine, &scene)
        assert_true(!engine->runners[holder].is_shed && engine->runners[1 - holder].is_shed);
}

static void sixteen_cameras_overlap_and_one_worker_holds_their_memory(void **state)
{
    (void)state;
    add_cameras(16, healthy);
    const int64_t began_ns = scene.now_ns;
    assert_int_equal(world_open(&scene), PYRA_OK);
    assert_int_equal(scene.now_ns - began_ns, 16 * 200 * MS); /* one setup for each */
    world_run(&scene, 600);
    FOR_EACH_ENGINE (engine, &scene) {
        assert_undisturbed(engine);
        assert_true(engine->late == 0 && engine->stream.runners[COVER].state == LIFE_READY);
    }
    assert_int_equal(scene.worker_starts, 2);
    assert_in_range(scene.most_busy[0], 3, 8);
    assert_one_worker_holds_each(0);
}

static void the_earliest_deadline_goes_first(void **state)
{
    (void)state;
    add_cameras(16, healthy);
    FOR_EACH_ENGINE (engine, &scene)
        engine->deadline_ns = (16 - (engine - first)) * MS; /* there is only one way */
    open_and_settle();
    world_run(&scene, 60);
    FOR_EACH_ENGINE (engine, &scene)
        assert_int_equal(engine->worst_latency_ns, engine->deadline_ns);
}

static void unpaced_engines_neither_starve_nor_starve_a_camera(void **state)
{
    (void)state;
    add_cameras(1, healthy);
    while (scene.engine_count < 12)
        world_add(&scene, false)->frame_ns = 2 * MS;
    open_and_settle();
    world_feed(&scene, 10000);
    world_idle(&scene, 2 * NS_PER_S);
    assert_true(first->late == 0 && first->delivered >= 119);
    for (const fake_engine *engine = first + 1; engine < first + 12; engine++)
        assert_in_range(engine->delivered, 75, 95);

    add_cameras(15, healthy);
    FOR_EACH_ENGINE (engine, &scene)
        engine->frame_ns = 3 * MS; /* nearly three times what the card can do */
    const fake_engine *unpaced = world_add(&scene, false);
    open_and_settle();
    world_feed(&scene, 10000);
    world_idle(&scene, 5 * NS_PER_S);
    assert_true(unpaced->delivered > 30);
    FOR_EACH_ENGINE (engine, &scene)
        assert_undisturbed(engine);
}

static void waiting_behind_slow_frames_is_no_fault(void **state)
{
    (void)state;
    for (int64_t frame_ns = 40 * MS; frame_ns < 5 * NS_PER_S; frame_ns *= 7) {
        add_cameras(3, healthy);
        for (int i = 0; i < 2; i++)
            world_add(&scene, false)->frame_ns = frame_ns;
        open_and_settle();
        world_run(&scene, 30);
        assert_true(first->late > 0);
        FOR_EACH_ENGINE (engine, &scene)
            assert_undisturbed(engine);
    }
}

/* As a driver does that holds a lock while it pins memory. */
static fate setups_stall_jobs(world *self, int index, const runner_request *message)
{
    fate chosen = healthy(self, index, message);
    if (message->kind == REQUEST_SETUP && index != COVER && self->now_ns >= from_ns) {
        chosen = (fate){self->asker == first ? planned.outcome : WORKS, 25 * MS};
        self->workers[index].free_ns = self->now_ns + chosen.after_ns;
    }
    return chosen;
}

static void an_engine_comes_changes_and_goes_unnoticed(void **state)
{
    (void)state;
    add_cameras(4, setups_stall_jobs);
    open_and_settle();
    from_ns = 0;
    world_feed(&scene, 6000);
    first->quota = 0;
    for (int visit = 0; visit < 4; visit++) {
        planned.outcome = FAILS;
        assert_int_equal(engine_reconfigure(first), PYRA_ERROR_MEMORY);
        planned.outcome = WORKS;
        world_idle(&scene, NS_PER_S);
        assert_int_equal(engine_reconfigure(first), PYRA_OK);
        first->quota += 10;
        first->tick_ns = scene.now_ns;
        world_idle(&scene, 50 * MS);
        engine_leave(first);
        world_idle(&scene, 200 * MS);
        assert_false(first->is_listed || first->runners[0].is_alive || first->runners[1].is_alive);
        planned.outcome = FAILS;
        assert_int_equal(engine_join(first), PYRA_ERROR_MEMORY);
        world_idle(&scene, 200 * MS);
        planned.outcome = WORKS;
        first->generation = 0;
        assert_int_equal(engine_join(first), PYRA_OK);
        world_idle(&scene, NS_PER_S);
    }
    assert_int_equal(scene.worker_stops, 0);
    for (int i = 1; i < 4; i++)
        assert_undisturbed(first + i);
}

static fate strikes_drills(world *self, int index, const runner_request *message)
{
    return message->drill != PYRA_DRILL_NONE ? planned : healthy(self, index, message);
}

static void a_fault_moves_every_engine_once_and_drills_blame_nobody(void **state)
{
    (void)state;
    const fate faults[] = {{DIES, 0}, {FAILS, 340 * MS}, {HANGS, 0}};
    for (int variant = 0; variant < 3; variant++) {
        planned = faults[variant];
        add_cameras(8, strikes_drills);
        scene.is_serial = false;
        first[7].device_percent = 100;
        open_and_settle();
        for (int round = 1; round <= 5; round++) {
            first->drilled_frame = first->submitted + 10;
            world_run(&scene, 300);
            assert_one_worker_holds_each(round % 2);
        }
        world_close(&scene);
        FOR_EACH_ENGINE (engine, &scene) {
            assert_true(engine->losses == 5 && engine->state_restarts == 5);
            assert_int_equal(engine->late + engine->failed + engine->on_cover, 0);
            assert_int_equal(engine->stream.health, PYRA_HEALTH_RUNNING);
        }
    }
}

/* As the driver does while it deals with a trap. */
static fate trap_stalls_allocation(world *self, int index, const runner_request *message)
{
    const bool allocates = message->kind == REQUEST_JOB && index == 1 && self->now_ns < until_ns;
    return allocates ? (fate){WORKS, until_ns - self->now_ns}
                     : strikes_drills(self, index, message);
}

static void a_standby_that_waits_for_its_memory_has_not_hung(void **state)
{
    (void)state;
    planned = (fate){FAILS, 1200 * MS};
    add_cameras(3, trap_stalls_allocation);
    scene.is_serial = false;
    open_and_settle();
    until_ns = scene.now_ns + planned.after_ns;
    first->drilled_frame = 1;
    world_run(&scene, 180);
    assert_true(scene.worker_stops == 1 && first->on_cover > 60 && first->stream.last_winner == 1);
}

static fate first_is_slow_once(world *self, int index, const runner_request *message)
{
    const bool is_slow = self->asker == first && index == 0 && message->frame_number == 10;
    return is_slow ? (fate){WORKS, 100 * MS} : healthy(self, index, message);
}

static void an_engine_that_moves_takes_no_other_along(void **state)
{
    (void)state;
    add_cameras(4, first_is_slow_once);
    scene.is_serial = false;
    open_and_settle();
    world_run(&scene, 120);
    assert_true(first->state_restarts == 1 && first->runners[0].is_shed && scene.card.active == 0);
    for (int i = 1; i < 4; i++)
        assert_undisturbed(first + i);
}

static fate first_is_poison(world *self, int index, const runner_request *message)
{
    const bool is_poison = self->asker == first && index != COVER && message->kind == REQUEST_JOB &&
                           self->now_ns < until_ns;
    return is_poison ? planned : healthy(self, index, message);
}

static void a_culprit_goes_to_the_cpu_alone_until_it_is_reconfigured(void **state)
{
    (void)state;
    const fate faults[] = {{DIES, MS / 2}, {FAILS, 340 * MS}, {HANGS, 0}};
    for (int variant = 0; variant < 3; variant++) {
        planned = faults[variant];
        add_cameras(4, first_is_poison);
        open_and_settle();
        world_run(&scene, 900);
        assert_in_range(scene.worker_stops, 3, 4);
        assert_mentions(first->health_text, "degraded: its effects keep killing workers");
        assert_false(first->runners[0].is_alive || first->runners[1].is_alive);
        FOR_EACH_ENGINE (engine, &scene)
            engine->on_cover = engine->late = 0;
        world_run(&scene, 60);
        FOR_EACH_ENGINE (engine, &scene) {
            assert_int_equal(engine->on_cover, engine == first ? 60 : 0);
            assert_int_equal(engine->stream.health == PYRA_HEALTH_RUNNING, engine != first);
            assert_int_equal(engine->failed + engine->late, 0);
        }

        until_ns = 0;
        assert_int_equal(engine_reconfigure(first), PYRA_OK);
        world_idle(&scene, NS_PER_S);
        world_run(&scene, 60);
        world_close(&scene);
        assert_true(first->on_cover == 60 && first->stream.health == PYRA_HEALTH_RUNNING);
    }
}

static fate breaks_the_card(world *self, int index, const runner_request *message)
{
    const bool is_broken = index != COVER && message->kind == REQUEST_JOB &&
                           self->now_ns >= from_ns && self->now_ns < until_ns;
    return is_broken ? (fate){FAILS, 340 * MS} : healthy(self, index, message);
}

static void a_broken_card_banishes_nobody_and_covers_take_turns(void **state)
{
    (void)state;
    add_cameras(5, breaks_the_card);
    open_and_settle();
    from_ns = scene.now_ns + NS_PER_S;
    until_ns = from_ns + 100 * NS_PER_S;
    world_run(&scene, 170 * 60);
    world_close(&scene);
    assert_true(scene.worker_stops > 10);
    assert_in_range(scene.most_busy[COVER], 2, 3);
    FOR_EACH_ENGINE (engine, &scene)
        assert_true(engine->failed == 0 && engine->stream.health == PYRA_HEALTH_RUNNING);
}

static void kills_from_outside_banish_nobody(void **state)
{
    (void)state;
    add_cameras(1, healthy);
    const fake_engine *always_busy = world_add(&scene, false);
    open_and_settle();
    world_feed(&scene, 100000);
    for (int kill = 0; kill < 10; kill++) {
        world_idle(&scene, 2 * NS_PER_S + 8 * MS);
        world_kill(&scene, scene.card.active);
    }
    assert_true(always_busy->losses == 10 && !always_busy->stream.record.is_banished);
}

static fate first_is_refused(world *self, int index, const runner_request *message)
{
    const bool is_refused = self->asker == first && index != COVER &&
                            message->kind == REQUEST_SETUP && self->now_ns >= from_ns &&
                            self->now_ns < until_ns;
    return is_refused ? (fate){FAILS, MS} : healthy(self, index, message);
}

static void a_new_worker_that_refuses_one_engine_serves_the_others(void **state)
{
    (void)state;
    add_cameras(3, first_is_refused);
    open_and_settle();
    from_ns = 0;
    world_kill(&scene, 0);
    world_kill(&scene, 1);
    world_run(&scene, 600);
    char reason[600];
    health_explain(&first->stream, reason, sizeof reason);
    assert_mentions(reason, "on the CPU (error 719)");
    assert_true(first[1].stream.health == PYRA_HEALTH_RUNNING && first[2].on_cover < 60);
    assert_in_range(scene.worker_starts, 4, 6);
    until_ns = 0;
    world_run(&scene, 35 * 60);
    assert_int_equal(first->stream.health, PYRA_HEALTH_RUNNING);
}

static void a_hang_that_a_closed_engine_leaves_behind_is_found(void **state)
{
    (void)state;
    planned = (fate){HANGS, 0};
    add_cameras(2, strikes_drills);
    open_and_settle();
    first->drilled_frame = 1;
    world_feed(&scene, 120);
    world_idle(&scene, MS);
    engine_leave(first);
    world_run(&scene, 0);
    assert_true(!first->is_listed && first[1].losses == 1 && first[1].late == 0);
}

static void only_a_worker_that_holds_a_lent_buffer_is_evicted(void **state)
{
    (void)state;
    for (int lends = 0; lends < 2; lends++) {
        planned = (fate){HANGS, 0};
        add_cameras(2, strikes_drills);
        open_and_settle();
        first->stream.work.has_lent_outputs = lends;
        first->drilled_frame = 1;
        world_feed(&scene, 120);
        world_idle(&scene, MS);
        engine_leave(first);
        assert_int_equal(policy_evict(&first->stream, scene.now_ns), lends);
        assert_int_equal(scene.worker_stops, lends);
    }
}

static void cameras_that_tick_together_all_get_checkpoints(void **state)
{
    (void)state;
    add_cameras(8, healthy);
    FOR_EACH_ENGINE (engine, &scene) {
        engine->has_state = true;
        engine->vault_cells = 2;
        engine->host_cells = CHECKPOINT_CELLS;
        engine->rungs = engine == first ? 2 : 1;
    }
    open_and_settle();
    world_run(&scene, 240);
    FOR_EACH_ENGINE (engine, &scene) {
        assert_true(engine->stream.heritage.checkpoints >= 5);
        assert_int_equal(engine->runners[0].is_shed + engine->runners[1].is_shed, engine != first);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sixteen_cameras_overlap_and_one_worker_holds_their_memory),
        cmocka_unit_test(the_earliest_deadline_goes_first),
        cmocka_unit_test(unpaced_engines_neither_starve_nor_starve_a_camera),
        cmocka_unit_test(waiting_behind_slow_frames_is_no_fault),
        cmocka_unit_test(an_engine_comes_changes_and_goes_unnoticed),
        cmocka_unit_test(a_fault_moves_every_engine_once_and_drills_blame_nobody),
        cmocka_unit_test(a_standby_that_waits_for_its_memory_has_not_hung),
        cmocka_unit_test(an_engine_that_moves_takes_no_other_along),
        cmocka_unit_test(a_culprit_goes_to_the_cpu_alone_until_it_is_reconfigured),
        cmocka_unit_test(a_broken_card_banishes_nobody_and_covers_take_turns),
        cmocka_unit_test(kills_from_outside_banish_nobody),
        cmocka_unit_test(a_new_worker_that_refuses_one_engine_serves_the_others),
        cmocka_unit_test(a_hang_that_a_closed_engine_leaves_behind_is_found),
        cmocka_unit_test(only_a_worker_that_holds_a_lent_buffer_is_evicted),
        cmocka_unit_test(cameras_that_tick_together_all_get_checkpoints),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
