/* Seeded schedules of faults, which also strike runners that are starting, checking or replaying.
 * The world checks each frame's order, pixels and effect state as it comes out. */
#include "world.h"

#include <inttypes.h>
#include <stdio.h>

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
#define SCHEDULES 5000
#else
#define SCHEDULES 100000
#endif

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
    const bool may_hang = message->kind != REQUEST_CHECK || !self->runners[index].is_thread;
    return (fate){(outcome)roll(HANGS + may_hang), delays_ns[roll(6)]};
}

static void draw_rules(void)
{
    world_init(&scene, schedule % 2, by_chance);
    scene.seed = schedule;
    scene.is_restless = schedule % 16 < 2;
    scene.rules.workers = roll(8) ? 1 + (roll(4) > 0) : 0;
    scene.rules.in_process = scene.rules.workers == 1 && roll(2);
    scene.rules.restarts_per_minute = (const int[]){60, 60, 6, 6000, -1}[roll(5)];
    scene.has_state = roll(2);
    scene.verifies = roll(2);
    scene.on_device = scene.rules.workers > 0 && roll(8) == 0;
    scene.depth = scene.on_device ? 1 : 1 + roll(4);
    scene.longest_exit_ns = roll(4) ? 50 * MS : 3000 * MS;
    if (scene.rules.workers > 0 && !scene.rules.in_process && !scene.on_device && roll(6) == 0) {
        scene.rules.seeks_cuda = true;
        scene.rules.has_stand_in = roll(2);
        scene.card_ns = scene.now_ns + roll(3000) * MS;
    }
    spares_cover = roll(8);
    fault_percent = roll(8) ? 0 : 30;
}

static void suffer(void)
{
    fault_percent = (const int[]){3, 10, 30, 70, 100}[roll(5)];
    scene.spawn_failure_percent = roll(4) ? 0 : 50;
    for (int act = 0; act < 4; act++) {
        world_run(&scene, 1 + roll(15));
        if (roll(4) == 0)
            world_kill(&scene, roll(CARD_WORKERS));
        if (roll(2))
            world_idle(&scene, roll(roll(8) ? 400 : 6000) * MS);
        scene.inherits = (inheritance)roll(INHERITS_ALL + 1);
        if (roll(8) == 0)
            world_reconfigure(&scene);
    }
    assert_true(scene.failed == 0 || !spares_cover || scene.on_device);
    const int per_minute = scene.rules.restarts_per_minute;
    const int64_t budget =
        per_minute < 0 ? 0 : (scene.now_ns / NS_PER_S + 11) * per_minute / 60 + 1;
    assert_true(scene.worker_starts <= scene.rules.workers + budget);
    assert_true(scene.probes <= 10 + scene.now_ns / (30 * NS_PER_S));
}

static void heal(void)
{
    fault_percent = scene.spawn_failure_percent = 0;
    world_idle(&scene, 130 * NS_PER_S);
    scene.on_device &= scene.rules.restarts_per_minute > 0 && !scene.rules.in_process;
    const int on_cover = scene.on_cover, failed = scene.failed, replayed = scene.replayed;
    world_run(&scene, 5);
    assert_int_equal(scene.failed, failed);
    assert_int_equal(scene.replayed, replayed);
    if (scene.rules.restarts_per_minute > 0 && scene.rules.workers > 0) {
        assert_int_equal(scene.policy.card.health, PYRA_HEALTH_RUNNING);
        assert_int_equal(scene.on_cover, on_cover);
    }
    world_close(&scene);
}

static void each_frame_comes_once_in_order_and_right(void **state)
{
    (void)state;
    uint64_t frames = 0;
    int opened = 0, losses = 0, replayed = 0, on_cover = 0, failed = 0;
    for (schedule = 0; opened < SCHEDULES; schedule++) {
        draw_rules();
        if (world_open(&scene) != PYRA_OK)
            continue;
        opened++;
        suffer();
        heal();
        frames += scene.delivered;
        losses += scene.losses;
        replayed += scene.replayed;
        on_cover += scene.on_cover;
        failed += scene.failed;
    }
    printf("%d schedules, %" PRIu64 " frames, %d runners lost, %d replayed, %d on the CPU, "
           "%d failed where the CPU could not help\n",
           opened, frames, losses, replayed, on_cover, failed);
    assert_true(losses > opened && replayed > opened && failed > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_frame_comes_once_in_order_and_right)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (failures)
        printf("in schedule %" PRIu64 "\n", schedule);
    return failures;
}
