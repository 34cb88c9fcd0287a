/* Seeded schedules of faults, which also strike runners that are starting, checking or replaying.
 * The world checks each frame's order, pixels and effect state as it comes out.
 *
 *     test-supervisor-simulation [SCHEDULES]
 */
#include "world.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SCHEDULES 5000
#else
#define SCHEDULES 100000
#endif

static int schedules = SCHEDULES;
static world scene;
static uint64_t schedule;
static int fault_percent;
static bool spares_cover;

static int roll(int sides)
{
    return (int)(next_random(&scene.seed) % (uint64_t)sides);
}

static fate by_chance(world *self, int index, const runner_request *message)
{
    fate chosen = healthy(self, index, message);
    chosen.after_ns += roll(1000) * chosen.after_ns / 1000;
    if (roll(100) >= fault_percent)
        return chosen;
    if (index == COVER)
        return (fate){spares_cover ? WORKS : roll(4) ? CORRUPTS : FAILS, roll(60) * MS};
    static const int64_t delays_ns[] = {0, MS, 20 * MS, 150 * MS, 340 * MS, 1500 * MS};
    const bool may_hang = message->kind != REQUEST_CHECK || !self->workers[index].is_thread;
    return (fate){(outcome)roll(HANGS + may_hang), delays_ns[roll(6)]};
}

static void draw_engine(fake_engine *engine)
{
    const bool has_card = scene.rules.workers > 0 && !scene.rules.seeks_cuda;
    engine->has_state = roll(2);
    engine->verifies = roll(2);
    engine->device_percent = has_card && roll(6) == 0 ? 50 << roll(2) : 0;
    engine->depth = 1 + roll(engine->device_percent ? MAX_DEPTH : 4);
    if (scene.rules.is_shared) {
        engine->period_ns *= 1 + roll(3);
        engine->deadline_ns = 2 * engine->period_ns;
    }
    engine->vault_cells = roll(8) ? 2 + roll(MAX_CELLS - 1) : 0;
    engine->host_cells =
        scene.rules.workers > 0 && !scene.rules.in_process ? (int[]){0, 2, 3, 3}[roll(4)] : 0;
    engine->rungs = engine->deadline_ns && roll(3) == 0 ? 2 + roll(MAX_RUNGS - 1) : 1;
}

static void draw_rules(int engines, fate (*decide)(world *, int, const runner_request *))
{
    world_init(&scene, schedule % 2, decide);
    scene.seed = schedule;
    scene.is_restless = schedule % 16 < 2;
    while (scene.engine_count < engines)
        world_add(&scene, roll(2));
    scene.is_serial = engines > 1 && roll(2);
    scene.rules.workers = roll(8) || engines > 1 ? 1 + (roll(4) > 0) : 0;
    scene.rules.in_process = scene.rules.workers == 1 && engines == 1 && roll(2);
    scene.rules.restarts_per_minute = (const int[]){60, 60, 6, 6000, -1}[roll(5)];
    scene.longest_exit_ns = roll(4) ? 50 * MS : 3000 * MS;
    if (scene.rules.workers > 0 && !scene.rules.in_process && roll(7) == 0) {
        scene.rules.seeks_cuda = true;
        scene.rules.has_stand_in = roll(2);
        scene.card_ns = scene.now_ns + roll(3000) * MS;
    }
    FOR_EACH_ENGINE (engine, &scene)
        draw_engine(engine);
    spares_cover = roll(8);
    fault_percent = roll(8) ? 0 : 30;
}

/* Any but the first, so that the card always has one. */
static void come_or_go(void)
{
    fake_engine *engine = &scene.engines[1 + roll(scene.engine_count - 1)];
    if (engine->is_open)
        engine_leave(engine);
    else if (!engine->is_listed)
        engine_join(engine);
}

static void suffer(void)
{
    fault_percent = (const int[]){3, 10, 30, 70, 100}[roll(5)] / (1 + roll(scene.engine_count));
    scene.spawn_failure_percent = roll(4) ? 0 : 50;
    for (int act = 0; act < 4; act++) {
        world_feed(&scene, 1 + roll(15));
        engine_drain(scene.engines);
        if (roll(4) == 0)
            world_kill(&scene, roll(CARD_WORKERS));
        if (scene.rules.is_shared && roll(2))
            come_or_go();
        if (roll(2))
            world_idle(&scene, roll(roll(8) ? 400 : 6000) * MS);
        fake_engine *engine = &scene.engines[roll(scene.engine_count)];
        engine->inherits = (inheritance)roll(INHERITS_ALL + 1);
        if (roll(8) == 0 && engine->is_open)
            engine_reconfigure(engine);
    }
    world_run(&scene, 0);
    FOR_EACH_ENGINE (engine, &scene)
        assert_true(engine->failed_on_host == 0 || !spares_cover);
    const int per_minute = scene.rules.restarts_per_minute;
    const int64_t budget =
        per_minute < 0 ? 0 : (scene.now_ns / NS_PER_S + 11) * per_minute / 60 + 1;
    assert_true(scene.worker_starts <= scene.rules.workers + budget);
    assert_true(scene.probes <= 10 + scene.now_ns / (30 * NS_PER_S));
}

static struct {
    uint64_t frames;
    int losses, replayed, on_cover, failed, banished, stale, reduced;
} total;

static void take_counts(fake_engine *engine)
{
    total.replayed += engine->replayed;
    total.on_cover += engine->on_cover;
    total.failed += engine->failed;
    total.stale += engine->stale;
    total.reduced += engine->reduced;
    engine->stale = engine->reduced = 0;
    engine->replayed = engine->on_cover = engine->failed = 0;
}

static void heal(void)
{
    const bool comes_back = scene.rules.restarts_per_minute > 0;
    fault_percent = scene.spawn_failure_percent = 0;
    world_idle(&scene, 70 * NS_PER_S);
    FOR_EACH_ENGINE (engine, &scene) {
        assert_int_equal(engine->is_listed, engine->is_open);
        if (engine->is_open && engine->stream.record.is_banished) {
            total.banished++;
            assert_int_equal(engine_reconfigure(engine), PYRA_OK);
        }
        if (!comes_back || scene.rules.in_process)
            engine->device_percent = 0;
        take_counts(engine);
    }
    world_idle(&scene, 60 * NS_PER_S);
    world_run(&scene, 5);
    FOR_EACH_ENGINE (engine, &scene) {
        assert_int_equal(engine->failed + engine->replayed, 0);
        if (engine->is_open && comes_back && scene.rules.workers > 0) {
            assert_int_equal(engine->stream.health, PYRA_HEALTH_RUNNING);
            assert_int_equal(engine->on_cover, 0);
            assert_int_equal(engine->runners[0].is_shed + engine->runners[1].is_shed,
                             scene.rules.is_shared && scene.rules.workers == 2 &&
                                 engine->rungs == 1);
        }
        total.frames += engine->delivered;
        total.losses += engine->losses;
    }
    world_close(&scene);
}

static void run_schedules(int count, bool is_shared)
{
    memset(&total, 0, sizeof total);
    schedule = 0;
    for (int opened = 0; opened < count; schedule++) {
        draw_rules(is_shared ? 2 + (int)(schedule % 7) : 1, by_chance);
        if (world_open(&scene) != PYRA_OK && !scene.engines[0].is_open)
            continue;
        opened++;
        suffer();
        heal();
    }
    printf("%d schedules, %" PRIu64 " frames, %d runners lost, %d replayed, %d on the CPU, "
           "%d failed where the CPU could not help, %d engines banished\n",
           count, total.frames, total.losses, total.replayed, total.on_cover, total.failed,
           total.banished);
    assert_true(total.losses > count && total.replayed > count && total.failed > 0);
    printf("%d frames saw a checkpoint, and %d were reduced\n", total.stale, total.reduced);
    assert_true(total.stale > 0 && total.reduced > 0);
    assert_int_equal(total.banished > 0, is_shared);
}

static void each_frame_comes_once_in_order_and_right(void **state)
{
    (void)state;
    run_schedules(schedules, false);
}

static void and_so_it_does_for_engines_that_share_a_card(void **state)
{
    (void)state;
    run_schedules(schedules / 20, true);
}

/* Every runner can reach the committed state here, so no fault of a worker may cost it. */
static void cpu_workers_never_lose_the_effect_state(void **state)
{
    (void)state;
    int losses = 0;
    for (schedule = 0; schedule < (uint64_t)schedules / 10; schedule++) {
        draw_rules(1 + (int)(schedule % 3), by_chance);
        scene.rules.workers = 1 + roll(2);
        scene.rules.on_cuda = scene.rules.in_process = scene.rules.seeks_cuda = false;
        scene.rules.has_stand_in = false;
        scene.card_ns = fault_percent = 0;
        spares_cover = true;
        FOR_EACH_ENGINE (engine, &scene) {
            engine->has_state = true;
            engine->vault_cells = engine->host_cells = 2;
            engine->device_percent = 0;
        }
        assert_int_equal(world_open(&scene), PYRA_OK);
        world_run(&scene, 1);
        FOR_EACH_ENGINE (engine, &scene)
            engine->state_restarts = -(engine->reduced > 0);
        fault_percent = 3 << roll(5);
        for (int act = 0; act < 4; act++) {
            world_feed(&scene, 1 + roll(15));
            world_idle(&scene, roll(100) * MS);
            for (int index = 0; index < CARD_WORKERS; index++)
                if (roll(3) == 0)
                    world_kill(&scene, index);
            world_run(&scene, 0);
        }
        FOR_EACH_ENGINE (engine, &scene) {
            assert_true(engine->state_restarts <= 0);
            losses += engine->losses;
        }
    }
    assert_true(losses > schedules / 10);
}

static int culprits; /* the first engines */
static fate crime;

static fate by_culprits(world *self, int index, const runner_request *message)
{
    const bool is_job = message->kind == REQUEST_JOB && index != COVER;
    if (is_job && message->drill != PYRA_DRILL_NONE)
        return (fate){FAILS, 340 * MS};
    if (is_job && self->asker < self->engines + culprits && roll(100) < fault_percent)
        return crime;
    fate chosen = healthy(self, index, message);
    chosen.after_ns += roll(1000) * chosen.after_ns / 1000;
    return chosen;
}

static bool are_all_banished(void)
{
    for (int i = 0; i < culprits; i++)
        if (!scene.engines[i].stream.record.is_banished)
            return false;
    return true;
}

static void only_culprits_are_banished_and_all_of_them(void **state)
{
    (void)state;
    static const fate crimes[] = {{DIES, 0}, {DIES, MS}, {FAILS, 340 * MS}, {HANGS, 0}};
    for (schedule = 0; schedule < (uint64_t)schedules / 500; schedule++) {
        draw_rules(3 + (int)(schedule % 7), by_culprits);
        scene.rules.restarts_per_minute = 60;
        scene.rules.seeks_cuda = scene.rules.has_stand_in = false;
        scene.card_ns = 0;
        scene.longest_exit_ns = 50 * MS;
        FOR_EACH_ENGINE (engine, &scene)
            engine->device_percent = 0;
        culprits = 1 + roll(2);
        crime = crimes[roll(COUNT_OF(crimes))];
        fault_percent = roll(2) ? 100 : 5;
        assert_int_equal(world_open(&scene), PYRA_OK);
        for (int act = 0; act < 10 || !are_all_banished(); act++) {
            assert_true(act < 500);
            fake_engine *engine = &scene.engines[roll(scene.engine_count)];
            engine->drilled_frame = roll(8) ? 0 : engine->submitted + 2;
            world_feed(&scene, 20);
            world_idle(&scene, roll(20) * MS);
            if (roll(8) == 0)
                world_kill(&scene, roll(CARD_WORKERS));
            world_run(&scene, 0);
        }
        FOR_EACH_ENGINE (engine, &scene) {
            assert_int_equal(engine->stream.record.is_banished, engine < scene.engines + culprits);
            assert_int_equal(engine->failed, 0);
        }
        world_close(&scene);
    }
}

int main(int argc, char **argv)
{
    if (argc > 1)
        schedules = (int)strtol(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_frame_comes_once_in_order_and_right),
        cmocka_unit_test(and_so_it_does_for_engines_that_share_a_card),
        cmocka_unit_test(cpu_workers_never_lose_the_effect_state),
        cmocka_unit_test(only_culprits_are_banished_and_all_of_them)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (failures)
        printf("in schedule %" PRIu64 "\n", schedule);
    return failures;
}
