/* Effect state between the card and the CPU. The effect's reading counts the frames in its state.
 */
#include "card_rig.h"

#include <signal.h>
#include <stdlib.h>

static pyra_engine *open_idle(int no_checkpoints)
{
    pyra_config config = idle_config(PYRA_ISOLATION_PROCESS);
    config.no_checkpoints = no_checkpoints;
    config.deadline_ns = 400 * NS_PER_MS;
    config.hang_timeout_ns = 60 * NS_PER_S;
    return open_engine(&config);
}

static uint32_t run_frame(pyra_engine *engine)
{
    submit_frame(engine, 0);
    pyra_frame *frame = receive_frame(engine);
    const uint32_t flags = frame->flags;
    pyra_release(engine, frame);
    return flags & (PYRA_FRAME_ON_CPU | PYRA_FRAME_STATE_RESTARTED);
}

static void signal_both(const pyra_stats *stats, int signal)
{
    assert_int_equal(stats->worker_count, 2);
    for (int i = 0; i < 2; i++)
        signal_worker(stats->worker_pids[i], signal);
}

static void the_cpu_covers_from_a_checkpoint_and_the_card_goes_on_from_the_cpu(void **state)
{
    (void)state;
    for (int no_checkpoints = 0; no_checkpoints < 2; no_checkpoints++) {
        play("h100");
        pyra_engine *engine = open_idle(no_checkpoints);
        assert_int_equal(run_frame(engine), 0);
        assert_eventually(stats_of(engine).checkpoints == !no_checkpoints);
        const pyra_stats stats = stats_of(engine);
        signal_both(&stats, SIGSTOP);
        assert_int_equal(run_frame(engine),
                         PYRA_FRAME_ON_CPU | (no_checkpoints ? PYRA_FRAME_STATE_RESTARTED : 0));
        int frames = 2 - no_checkpoints;
        assert_int_equal(frames_measured(engine), frames);
        signal_both(&stats, SIGCONT);
        for (uint32_t flags = PYRA_FRAME_ON_CPU; flags; sleep_ms(10)) {
            flags = run_frame(engine);
            assert_int_equal(flags & ~(uint32_t)PYRA_FRAME_ON_CPU, 0);
            assert_int_equal(frames_measured(engine), ++frames);
        }
        assert_true(!no_checkpoints || stats_of(engine).checkpoints == 0);
        pyra_close(engine);
    }
}

static void the_standby_inherits_only_what_the_driver_can_share(void **state)
{
    (void)state;
    const char *const denied[] = {"", "cuMemExportToShareableHandle",
                                  "cuMemImportFromShareableHandle"};
    for (int variant = 0; variant < 3; variant++) {
        play("h100");
        setenv("STAND_IN_DENY", denied[variant], 1);
        const pyra_config config = idle_config(PYRA_ISOLATION_PROCESS);
        pyra_engine *engine = open_engine(&config);
        for (int frame = 0; frame < 5; frame++)
            assert_int_equal(run_frame(engine), 0);
        require(pyra_inject(engine, PYRA_DRILL_KILL, 0, 0, NULL), NULL);
        assert_int_equal(run_frame(engine), variant ? PYRA_FRAME_STATE_RESTARTED : 0);
        assert_int_equal(frames_measured(engine), variant ? 1 : 6);
        pyra_close(engine);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cpu_covers_from_a_checkpoint_and_the_card_goes_on_from_the_cpu),
        cmocka_unit_test(the_standby_inherits_only_what_the_driver_can_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
