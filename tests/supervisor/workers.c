/* Real worker processes, really killed, stopped and corrupted. */
#include "rig.h"

#include <signal.h>
#include <stdlib.h>

#define FAULTS 200
#define FRAMES_PER_FAULT 5
#define FRAMES (FAULTS * FRAMES_PER_FAULT)

static bool has_both_workers(pyra_engine *engine)
{
    return stats_of(engine).worker_count == 2;
}

static void two_hundred_faults_change_nothing(void **state)
{
    (void)state;
    static uint64_t expected[FRAMES];
    const census before = take_census();
    event_notes notes;
    pyra_config config = small_config(PYRA_ISOLATION_NONE, &notes);
    pyra_engine *engine = open_engine(&config);
    hash_stream(engine, FRAMES, expected);
    pyra_close(engine);

    config.isolation = PYRA_ISOLATION_PROCESS;
    config.verify_every = 1;
    config.restarts_per_minute = 1000000;
    config.hang_timeout_ns = 60 * NS_PER_MS; /* shorter than the wait before a replay */
    engine = open_engine(&config);
    for (uint64_t fault = 0; fault < FAULTS; fault++) {
        const pyra_stats earlier = stats_of(engine);
        const uint64_t first = fault * FRAMES_PER_FAULT, kind = fault % 5;
        const pyra_drill drills[] = {PYRA_DRILL_KILL, PYRA_DRILL_CORRUPT, PYRA_DRILL_HANG};
        if (kind < 3)
            assert_int_equal(pyra_inject(engine, drills[kind], first + 2, 0, NULL), PYRA_OK);
        if (kind == 3 && earlier.worker_count > 0)
            kill(earlier.worker_pids[0], SIGSTOP);
        for (uint64_t i = 0; i < FRAMES_PER_FAULT; i++)
            submit_frame(engine, first + i);
        if (kind == 4 && earlier.worker_count > 0)
            kill(earlier.worker_pids[0], SIGKILL);
        for (uint64_t i = 0; i < FRAMES_PER_FAULT; i++) {
            pyra_frame *frame = receive_frame(engine);
            assert_int_equal(frame->tag, first + i);
            assert_int_equal(hash_image(frame->image), expected[first + i]);
            pyra_release(engine, frame);
        }
        assert_eventually(stats_of(engine).recoveries > earlier.recoveries);
        assert_eventually(has_both_workers(engine));
    }
    const pyra_stats stats = stats_of(engine);
    print_message("%lu recoveries, %lu mismatches, %lu replayed\n", stats.recoveries,
                  stats.mismatches, stats.replayed);
    assert_true(stats.recoveries >= FAULTS && stats.mismatches > FAULTS / 10);
    assert_int_equal(stats.frames_out, FRAMES);
    pyra_close(engine);
    assert_in_range(events_seen(&notes, PYRA_EVENT_INCIDENT), stats.recoveries, 2 * FAULTS);
    assert_nothing_leaked(&before);
}

static void corruption_shows_unless_it_is_verified(void **state)
{
    (void)state;
    uint64_t expected[60], actual[60];
    pyra_config config = small_config(PYRA_ISOLATION_NONE, NULL);
    pyra_engine *engine = open_engine(&config);
    hash_stream(engine, 60, expected);
    pyra_close(engine);
    for (config.verify_every = 0; config.verify_every <= 2; config.verify_every += 2) {
        engine = open_engine(&config);
        assert_int_equal(pyra_inject(engine, PYRA_DRILL_CORRUPT, 4, 4, NULL), PYRA_OK);
        hash_stream(engine, 60, actual);
        const pyra_stats stats = stats_of(engine);
        assert_int_equal(memcmp(actual, expected, sizeof actual) == 0, config.verify_every > 0);
        assert_int_equal(stats.mismatches, config.verify_every ? 15 : 0);
        assert_int_equal(stats.verified, config.verify_every ? 30 : 0);
        assert_int_equal(stats.recoveries, 0);
        pyra_close(engine);
    }
}

static void a_move_keeps_effect_state(void **state)
{
    (void)state;
    pyra_config config = small_config(PYRA_ISOLATION_PROCESS, NULL);
    config.effects = "denoise";
    pyra_engine *engine = open_engine(&config);
    config.isolation = PYRA_ISOLATION_NONE;
    pyra_engine *witness = open_engine(&config);
    assert_int_equal(pyra_inject(engine, PYRA_DRILL_KILL, 6, 0, NULL), PYRA_OK);
    for (uint64_t tag = 0; tag < 8; tag++)
        submit_frame(engine, tag);
    for (uint64_t tag = 0; tag < 8; tag++) {
        pyra_frame *frame = receive_frame(engine);
        assert_false(frame->flags & PYRA_FRAME_STATE_RESTARTED);
        assert_true(tag != 5 || frame->flags & PYRA_FRAME_REPLAYED);
        submit_frame(witness, tag);
        pyra_frame *expected = receive_frame(witness);
        assert_int_equal(hash_image(frame->image), hash_image(expected->image));
        pyra_release(witness, expected);
        pyra_release(engine, frame);
    }
    pyra_close(engine);
    pyra_close(witness);
}

static void without_restarts_the_engine_degrades_and_goes_on(void **state)
{
    (void)state;
    event_notes notes;
    pyra_config config = small_config(PYRA_ISOLATION_PROCESS, &notes);
    config.restarts_per_minute = -1;
    config.no_standby = 1;
    pyra_engine *engine = open_engine(&config);
    assert_int_equal(stats_of(engine).worker_count, 1);
    assert_int_equal(pyra_inject(engine, PYRA_DRILL_KILL, 3, 3, NULL), PYRA_OK);
    stream_frames(engine, 50, &(frame_handlers){0});
    assert_int_equal(pyra_reconfigure(engine, &config, NULL), PYRA_OK);
    stream_frames(engine, 50, &(frame_handlers){0});
    const pyra_stats stats = stats_of(engine);
    assert_true(stats.health == PYRA_HEALTH_DEGRADED && stats.worker_count == 0);
    assert_mentions(stats.health_reason, "the worker ");
    pyra_close(engine);
    assert_int_equal(notes.counts[PYRA_EVENT_HEALTH], 1);
    assert_int_equal(notes.last[PYRA_EVENT_HEALTH].health, PYRA_HEALTH_DEGRADED);
}

static void a_hang_in_the_last_frame_is_told_before_the_end(void **state)
{
    (void)state;
    event_notes notes;
    pyra_config config = small_config(PYRA_ISOLATION_PROCESS, &notes);
    config.hang_timeout_ns = 250 * NS_PER_MS;
    pyra_engine *engine = open_engine(&config);
    assert_int_equal(pyra_inject(engine, PYRA_DRILL_HANG, 0, 0, NULL), PYRA_OK);
    submit_frame(engine, 77);
    pyra_finish(engine, PYRA_FINISH_ON_TIME);
    pyra_frame *frame = receive_frame(engine);
    pyra_release(engine, frame);
    assert_int_equal(pyra_receive(engine, PYRA_FOREVER, &frame, NULL), PYRA_END);
    assert_true(events_seen(&notes, PYRA_EVENT_INCIDENT) >= 1);
    pyra_close(engine);
    assert_mentions(notes.messages[PYRA_EVENT_INCIDENT], "frame 1: the worker hung");
    assert_int_equal(notes.last[PYRA_EVENT_INCIDENT].tag, 77);
}

static void drills_that_cannot_happen_are_refused(void **state)
{
    (void)state;
    const pyra_config config = small_config(PYRA_ISOLATION_NONE, NULL);
    pyra_engine *engine = open_engine(&config);
    pyra_error error;
    assert_int_equal(pyra_inject(engine, PYRA_DRILL_KILL, 0, 0, &error), PYRA_ERROR_ARGUMENT);
    assert_mentions(error.message, "process isolation");
    assert_int_equal(pyra_inject(engine, PYRA_DRILL_TRAP, 0, 0, &error), PYRA_ERROR_ARGUMENT);
    assert_mentions(error.message, "CPU");
    assert_int_equal(pyra_inject(engine, PYRA_DRILL_NONE, 0, 0, NULL), PYRA_ERROR_ARGUMENT);
    for (int i = 0; i <= PYRA_MAX_DRILLS; i++)
        assert_int_equal(pyra_inject(engine, PYRA_DRILL_CORRUPT, 1, 0, NULL),
                         i < PYRA_MAX_DRILLS ? PYRA_OK : PYRA_ERROR_LIMIT);
    submit_frame(engine, 0);
    assert_int_equal(pyra_inject(engine, PYRA_DRILL_CORRUPT, 1, 0, NULL), PYRA_ERROR_STATE);
    assert_int_equal(pyra_inject(engine, PYRA_DRILL_CORRUPT, 2, 0, NULL), PYRA_OK);
    pyra_close(engine);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_hundred_faults_change_nothing),
        cmocka_unit_test(corruption_shows_unless_it_is_verified),
        cmocka_unit_test(without_restarts_the_engine_degrades_and_goes_on),
        cmocka_unit_test(a_hang_in_the_last_frame_is_told_before_the_end),
        cmocka_unit_test(drills_that_cannot_happen_are_refused),
        cmocka_unit_test(a_move_keeps_effect_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
