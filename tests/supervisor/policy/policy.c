/* What the policy does about each kind of trouble, on an injected clock. */
#include "health.h"
#include "solo.h"

static void one_fault_makes_no_frame_late(void **state)
{
    (void)state;
    const fate faults[] = {{DIES, 0}, {FAILS, 340 * MS}, {HANGS, 0}, {CORRUPTS, MS}};
    const char *causes[] = {"killed", "error 719", "hung for 500 ms", "verification failed"};
    for (int variant = 0; variant < 16; variant++) {
        world_init(&scene, true, strikes_frame_10_once);
        planned = faults[variant % 4];
        solo->verifies = true;
        solo->has_state = variant & 4;
        scene.rules.workers = variant & 8 ? 1 : 2;
        assert_int_equal(world_open(&scene), PYRA_OK);
        world_run(&scene, 120);
        world_close(&scene);
        assert_int_equal(solo->late, 0);
        assert_int_equal(solo->on_cover > 0, scene.rules.workers == 1);
        assert_int_equal(solo->state_restarts, solo->has_state ? 3 - scene.rules.workers : 0);
        assert_int_equal(scene.card.active, scene.rules.workers - 1);
        assert_int_equal(solo->stream.health, PYRA_HEALTH_RUNNING);
        assert_int_equal(solo->incidents, 1);
        assert_int_equal(solo->incident.frame_number, 10);
        assert_int_equal(solo->incident.resume_ns, solo->worst_latency_ns);
        assert_mentions(solo->incident_text, causes[variant % 4]);
    }
}

static void a_slow_driver_is_heard_out_while_the_standby_works(void **state)
{
    (void)state;
    for (int variant = 0; variant < 3; variant++) {
        planned = (fate){variant == 1 ? WORKS : FAILS, 900 * MS};
        open_scene(true, strikes_frame_10_once);
        world_run(&scene, 50);
        if (variant == 2)
            world_kill(&scene, 1);
        assert_int_equal(scene.card.workers[0].state, variant == 2 ? LIFE_STOPPING : LIFE_READY);
        world_run(&scene, 60);
        world_close(&scene);
        assert_int_equal(solo->late, 0);
        if (variant < 2)
            assert_mentions(solo->incident_text, variant == 0 ? "error 719" : "hung for 500 ms");
    }
}

static void an_unpaced_run_replays_and_waits_for_a_worker(void **state)
{
    (void)state;
    planned = (fate){HANGS, 0};
    open_scene(false, strikes_frame_10_once);
    world_run(&scene, 20);
    assert_true(solo->stream.has_open_case && solo->worst_latency_ns < 110 * MS);
    world_kill(&scene, 1);
    world_run(&scene, 20);
    assert_int_equal(solo->on_cover, 0);
    world_close(&scene);
    assert_false(solo->stream.has_open_case);
}

static void the_cpu_covers_for_a_stalled_card(void **state)
{
    (void)state;
    open_scene(true, stalls_the_card);
    from_ns = scene.now_ns + 100 * MS;
    until_ns = from_ns + 150 * MS;
    world_run(&scene, 60);
    world_close(&scene);
    assert_int_equal(solo->late + solo->losses, 0);
    assert_in_range(solo->on_cover, 7, 10);
}

static fate jitters(world *self, int index, const runner_request *message)
{
    fate chosen = healthy(self, index, message);
    if (next_random(&self->seed) % 10 == 0)
        chosen.after_ns += 14 * MS;
    return chosen;
}

static void jitter_does_not_restart_effect_state(void **state)
{
    (void)state;
    world_init(&scene, true, jitters);
    solo->has_state = true;
    assert_int_equal(world_open(&scene), PYRA_OK);
    world_run(&scene, 5000);
    assert_int_equal(solo->state_restarts + solo->replayed + solo->late, 0);
}

static fate strikes_every_frame(world *self, int index, const runner_request *message)
{
    fate chosen = healthy(self, index, message);
    if (message->kind == REQUEST_JOB)
        chosen = index == COVER ? (fate){WORKS, 5 * planned.after_ns + MS} : planned;
    return chosen;
}

static fate hangs_among_heavy_frames(world *self, int index, const runner_request *message)
{
    return index == 0 && message->frame_number == 30 ? (fate){HANGS, 0}
                                                     : strikes_every_frame(self, index, message);
}

static void a_heavy_frame_is_replayed_while_it_can_still_be_on_time(void **state)
{
    (void)state;
    planned = (fate){WORKS, 10 * MS};
    open_scene(true, hangs_among_heavy_frames);
    world_run(&scene, 120);
    assert_true(solo->losses == 1 && solo->late == 0);
}

static void slow_frames_start_no_storm(void **state)
{
    (void)state;
    for (int variant = 0; variant < 4; variant++) {
        planned = (fate){WORKS, variant & 1 ? 3000 * MS : 300 * MS};
        open_scene(variant & 2, strikes_every_frame);
        world_run(&scene, 40);
        const int replayed = solo->replayed, losses = solo->losses, on_cover = solo->on_cover;
        assert_in_range(replayed, 0, 12);
        assert_in_range(losses, 0, variant & 1 ? 8 : 0);
        world_run(&scene, 200);
        assert_int_equal(solo->replayed + solo->losses + solo->on_cover,
                         replayed + losses + on_cover);
    }
}

static fate frame_10_is_poison(world *self, int index, const runner_request *message)
{
    return index != COVER && message->frame_number == 10 ? (fate){DIES, 0}
                                                         : healthy(self, index, message);
}

static void a_frame_that_kills_two_workers_goes_to_the_cpu(void **state)
{
    (void)state;
    open_scene(false, frame_10_is_poison);
    world_run(&scene, 10);
    assert_true(solo->losses == 2 && solo->on_cover == 1);
    world_close(&scene);
}

static void a_lost_card_degrades_and_is_tried_slowly_until_it_returns(void **state)
{
    (void)state;
    open_scene(true, has_no_card);
    until_ns = scene.now_ns + 600 * NS_PER_S;
    world_run(&scene, 590 * 60);
    char reason[512];
    health_explain(&solo->stream, reason, sizeof reason);
    assert_int_equal(solo->stream.health, PYRA_HEALTH_DEGRADED);
    assert_mentions(reason, "error 719");
    assert_int_equal(solo->late, 0);
    assert_in_range(scene.worker_starts, 30, 64);

    world_run(&scene, 45 * 60);
    const int on_cover = solo->on_cover;
    world_run(&scene, 60);
    assert_int_equal(solo->on_cover, on_cover);
    assert_int_equal(solo->stream.health, PYRA_HEALTH_RUNNING);
}

static void the_budget_allows_one_restart_a_second(void **state)
{
    (void)state;
    open_scene(true, healthy);
    for (int second = 0; second < 100; second++) {
        world_kill(&scene, scene.card.active);
        world_run(&scene, 61);
    }
    assert_true(solo->losses == 100 && solo->on_cover == 0);
    bool was_degraded = false;
    for (int tenth = 0; tenth < 1000; tenth++) {
        if (scene.card.workers[scene.card.active].state == LIFE_READY)
            world_kill(&scene, scene.card.active);
        world_run(&scene, 7);
        was_degraded |= solo->stream.health == PYRA_HEALTH_DEGRADED;
    }
    assert_true(was_degraded && solo->late == 0);
    assert_in_range(solo->losses, 200, 220);
}

static void a_fault_in_the_host_moves_the_work_to_a_process(void **state)
{
    (void)state;
    world_init(&scene, true, strikes_frame_10_once);
    planned = (fate){FAILS, 340 * MS};
    scene.rules.workers = 1;
    scene.rules.in_process = true;
    assert_int_equal(world_open(&scene), PYRA_OK);
    assert_true(scene.workers[0].is_thread);
    world_run(&scene, 120);
    assert_true(solo->late == 0 && scene.workers[0].is_alive && !scene.workers[0].is_thread);
}

static void frames_on_the_device_are_replayed_by_workers_or_fail(void **state)
{
    (void)state;
    planned = (fate){FAILS, 340 * MS};
    for (int variant = 0; variant < 4; variant++) {
        world_init(&scene, true, variant == 3 ? frame_10_is_poison : strikes_frame_10_once);
        solo->device_percent = 100;
        solo->depth = 1;
        scene.rules.workers = variant == 1 || variant == 2 ? 1 : 2;
        scene.rules.in_process = variant == 2;
        if (variant == 1)
            scene.decide = healthy;
        assert_int_equal(world_open(&scene), PYRA_OK);
        if (variant == 1)
            world_kill(&scene, 0);
        world_run(&scene, 100);
        world_close(&scene);
        assert_int_equal(solo->failed, ((const int[]){0, 0, 91, 1})[variant]);
        assert_int_equal(solo->on_cover, 0);
    }
}

/* Behind the back of the engine, which then collects nothing. */
static void submit(frame_job *job)
{
    stream_add(&solo->stream, job, scene.now_ns);
    policy_dispatch(&scene.card, scene.now_ns);
}

static fate waits_for_the_hosts_kernels(world *self, int index, const runner_request *message)
{
    return message->kind == REQUEST_SETUP ? healthy(self, index, message)
                                          : (fate){WORKS, 9000 * MS};
}

static void the_hosts_own_long_kernels_are_no_hang(void **state)
{
    (void)state;
    world_init(&scene, false, waits_for_the_hosts_kernels);
    scene.rules.workers = 1;
    scene.rules.in_process = true;
    assert_int_equal(world_open(&scene), PYRA_OK);
    world_idle(&scene, 20 * NS_PER_S);
    frame_job job = {.number = 1, .deadline_ns = NEVER_NS, .route.mode = DEVICE_QUEUED};
    submit(&job);
    world_idle(&scene, 20 * NS_PER_S);
    assert_true(stream_collect(&solo->stream) && !job.failure && solo->losses == 0);
    for (int frame = 0; frame < 2; frame++) {
        job = (frame_job){.number = 2, .deadline_ns = NEVER_NS};
        submit(&job);
        world_idle(&scene, 20 * NS_PER_S);
        assert_non_null(stream_collect(&solo->stream));
        assert_int_equal(solo->losses > 0, frame); /* only the first can be behind that stream */
    }
}

static void a_card_that_comes_later_is_found_and_delays_no_frame(void **state)
{
    (void)state;
    for (int variant = 0; variant < 8; variant++) {
        world_init(&scene, true, healthy);
        scene.rules.seeks_cuda = solo->has_state = true;
        scene.rules.has_stand_in = variant & 1;
        scene.rules.workers = variant & 2 ? 1 : 2;
        scene.rules.restarts_per_minute = variant & 4 ? -1 : 60;
        scene.card_ns = 300 * NS_PER_S;
        assert_int_equal(world_open(&scene), PYRA_OK);
        world_run(&scene, 290 * 60);
        char reason[512];
        health_explain(&solo->stream, reason, sizeof reason);
        assert_mentions(reason, "on the CPU (error 719)");
        assert_int_equal(solo->stream.health, PYRA_HEALTH_DEGRADED);
        assert_int_equal(solo->stream.last_winner, variant & 1 ? STAND_IN : COVER);
        assert_in_range(scene.probes, 10, 15);

        world_run(&scene, 41 * 60);
        const int on_cpu = solo->on_cover;
        world_run(&scene, 60);
        world_close(&scene);
        assert_int_equal(solo->on_cover, on_cpu);
        assert_int_equal(solo->stream.health, PYRA_HEALTH_RUNNING);
        assert_int_equal(scene.workers[1].is_alive, variant < 2);
        assert_true(solo->worst_latency_ns <= 5 * MS && solo->state_restarts == 1);
        assert_int_equal(solo->replayed + solo->losses, 0);
    }
}

static void a_suspended_host_blames_no_worker(void **state)
{
    (void)state;
    open_scene(true, healthy);
    frame_job job = {.number = 1, .deadline_ns = scene.now_ns + 33 * MS};
    submit(&job);
    policy_advance(&scene.card, scene.now_ns += 3600 * NS_PER_S);
    assert_int_equal(solo->losses, 0);
    const runner_answer done = {.kind = ANSWER_DONE, .frame_number = 1};
    policy_answered(&solo->stream, 0, &done, scene.now_ns += 3600 * NS_PER_S);
    assert_in_range(solo->stream.work.worker_usual_ns, MS, 3 * MS);
}

static fate stalls_and_then_hangs(world *self, int index, const runner_request *message)
{
    if (message->kind != REQUEST_JOB)
        return healthy(self, index, message);
    if (index == 1 && message->frame_number == 26)
        return (fate){HANGS, 0};
    return (fate){WORKS, index == 0 && message->frame_number == 20 ? 900 * MS : 100 * MS};
}

/* It outlasts the hang timeout, but not ten usual frames, so its worker lives to tell the time. */
static void a_stall_that_the_standby_outran_is_not_taken_for_usual(void **state)
{
    (void)state;
    open_scene(false, stalls_and_then_hangs);
    for (int frame = 0; frame < 30; frame++)
        world_run(&scene, 1);
    assert_in_range(solo->worst_latency_ns, 500 * MS, 1000 * MS);
    world_close(&scene);
}

static fate hangs_in_checks(world *self, int index, const runner_request *message)
{
    return index == 1 && message->kind == REQUEST_CHECK ? (fate){HANGS, 0}
                                                        : healthy(self, index, message);
}

static void a_standby_that_is_stuck_is_found_before_it_is_needed(void **state)
{
    (void)state;
    open_scene(true, hangs_in_checks);
    world_run(&scene, 6 * 60);
    assert_true(solo->losses == 1 && solo->replayed == 0);
    assert_mentions(solo->incident_text, "no frame was held up");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_fault_makes_no_frame_late),
        cmocka_unit_test(a_slow_driver_is_heard_out_while_the_standby_works),
        cmocka_unit_test(an_unpaced_run_replays_and_waits_for_a_worker),
        cmocka_unit_test(the_cpu_covers_for_a_stalled_card),
        cmocka_unit_test(jitter_does_not_restart_effect_state),
        cmocka_unit_test(a_heavy_frame_is_replayed_while_it_can_still_be_on_time),
        cmocka_unit_test(slow_frames_start_no_storm),
        cmocka_unit_test(a_stall_that_the_standby_outran_is_not_taken_for_usual),
        cmocka_unit_test(a_frame_that_kills_two_workers_goes_to_the_cpu),
        cmocka_unit_test(a_lost_card_degrades_and_is_tried_slowly_until_it_returns),
        cmocka_unit_test(the_budget_allows_one_restart_a_second),
        cmocka_unit_test(a_fault_in_the_host_moves_the_work_to_a_process),
        cmocka_unit_test(frames_on_the_device_are_replayed_by_workers_or_fail),
        cmocka_unit_test(the_hosts_own_long_kernels_are_no_hang),
        cmocka_unit_test(a_card_that_comes_later_is_found_and_delays_no_frame),
        cmocka_unit_test(a_suspended_host_blames_no_worker),
        cmocka_unit_test(a_standby_that_is_stuck_is_found_before_it_is_needed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
