/* Channels on streams of their own, and the way of readings from the card to the caller. */
#include "card_rig.h"

/* Chroma comes back only if its streams were drawn into the graph. */
static void host_frames_bring_every_channel_and_their_readings(void **state)
{
    (void)state;
    play("h100");
    for (int has_worker = 0; has_worker < 2; has_worker++) {
        pyra_config config = idle_config(has_worker ? PYRA_ISOLATION_PROCESS : PYRA_ISOLATION_NONE);
        config.verify_every = 2;
        pyra_engine *engine = open_engine(&config);
        check_host_frames(engine, &config);
        const pyra_stats stats = stats_of(engine);
        assert_int_equal(frames_measured(engine), stats.frames_out);
        assert_true(stats.frames_on_cpu == 0 && stats.mismatches == 0);
        pyra_close(engine);
        assert_int_equal(stand_in_counted.held, 0);
    }
}

static void device_frames_do_too(void **state)
{
    (void)state;
    play("h100");
    for (int has_worker = 0; has_worker < 2; has_worker++) {
        const pyra_config config =
            idle_config(has_worker ? PYRA_ISOLATION_PROCESS : PYRA_ISOLATION_NONE);
        pyra_engine *engine = open_engine(&config);
        const device_pair pair = pair_open(engine, true);
        for (int frame = 1; frame <= 5; frame++) {
            check_device_frame(engine, &pair);
            assert_int_equal(frames_measured(engine), frame);
        }
        pyra_close(engine);
        pair_close(&pair);
    }
}

static void readings_go_on_with_the_standby(void **state)
{
    (void)state;
    play("h100");
    const pyra_config config = idle_config(PYRA_ISOLATION_PROCESS);
    pyra_engine *engine = open_engine(&config);
    const device_pair pair = pair_open(engine, true);
    check_device_frame(engine, &pair);
    check_device_frame(engine, &pair);
    assert_eventually(stats_of(engine).worker_count == 2);
    require(pyra_inject(engine, PYRA_DRILL_KILL, 0, 0, NULL), NULL);
    assert_false(check_device_frame(engine, &pair) & PYRA_FRAME_STATE_RESTARTED);
    assert_int_equal(frames_measured(engine), 3);
    pyra_close(engine);
    pair_close(&pair);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(host_frames_bring_every_channel_and_their_readings),
        cmocka_unit_test(device_frames_do_too),
        cmocka_unit_test(readings_go_on_with_the_standby),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
