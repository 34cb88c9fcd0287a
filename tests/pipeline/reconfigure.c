/* Reconfiguration when a worker is stopped or a back end refuses, and what becomes of effect state.
 * A witness is an engine that gets the same frames and is left alone. An argument moves the
 * tests of kept state to a real card. */
#include "rig.h"

#include <signal.h>
#include <sys/resource.h>
#include <unistd.h>

#define PAST_FRAMES 30

static pyra_backend backend_kind = PYRA_BACKEND_CPU;

static pyra_config temporal_config(pyra_isolation isolation)
{
    pyra_config config = small_config(isolation, NULL);
    config.effects = "denoise";
    config.backend = backend_kind;
    config.hang_timeout_ns = 3600 * NS_PER_S;
    return config;
}

typedef struct outcome {
    uint64_t hash;
    bool restarted;
} outcome;

static outcome run_frame(pyra_engine *engine, uint64_t tag)
{
    submit_frame(engine, tag);
    pyra_frame *frame = receive_frame(engine);
    const outcome result = {hash_image(frame->image), frame->flags & PYRA_FRAME_STATE_RESTARTED};
    pyra_release(engine, frame);
    return result;
}

/* On a busy machine a frame may go to the CPU, which can restart the state: then it begins again.
 */
static pyra_engine *open_with_a_past(const pyra_config *config)
{
    for (;;) {
        pyra_engine *engine = open_engine(config);
        for (uint64_t tag = 0; tag < PAST_FRAMES; tag++)
            run_frame(engine, tag);
        if (stats_of(engine).replayed == 0)
            return engine;
        pyra_close(engine);
    }
}

static uint64_t hash_of_a_witness(const char *effects)
{
    pyra_config config = temporal_config(PYRA_ISOLATION_NONE);
    config.effects = effects;
    pyra_engine *witness = open_with_a_past(&config);
    const uint64_t hash = run_frame(witness, PAST_FRAMES).hash;
    pyra_close(witness);
    return hash;
}

/* The limit is half of the minute that a slow start may take. */
static void a_stopped_worker_is_not_waited_for(void **state)
{
    (void)state;
    for (int stops_both = 0; stops_both < 2; stops_both++) {
        const pyra_config config = temporal_config(PYRA_ISOLATION_PROCESS);
        pyra_engine *engine = open_with_a_past(&config);
        const pyra_stats before = stats_of(engine);
        for (int i = 0; i <= stops_both; i++)
            signal_worker(before.worker_pids[i], SIGSTOP);
        alarm(30);
        assert_int_equal(pyra_reconfigure(engine, &config, NULL), PYRA_OK);
        alarm(0);
        stream_frames(engine, 10, &(frame_handlers){0});
        assert_eventually(stats_of(engine).worker_count == 2);
        assert_int_equal(stats_of(engine).recoveries, 1 + stops_both);
        pyra_close(engine);
    }
}

static void limit_growth(pid_t pid, rlim_t bytes)
{
    struct rlimit limit;
    assert_int_equal(prlimit(pid, RLIMIT_AS, NULL, &limit), 0);
    limit.rlim_cur = bytes ? (rlim_t)status_kib(pid, "VmSize:") * 1024 + bytes : limit.rlim_max;
    assert_int_equal(prlimit(pid, RLIMIT_AS, &limit, NULL), 0);
}

static void a_refusal_leaves_the_state_and_the_workers(void **state)
{
    (void)state;
    if (IS_EMULATED)
        skip(); /* qemu ignores a limit on the address space */
    enum { ALONE, HOST, ONLY_WORKER, STANDBY, CASES }; /* who lacks the memory */
    const uint64_t expected = hash_of_a_witness("denoise");
    for (int who = ALONE; who < CASES; who++) {
        pyra_config config = temporal_config(who ? PYRA_ISOLATION_PROCESS : PYRA_ISOLATION_NONE);
        config.no_standby = who == ONLY_WORKER;
        config.restarts_per_minute = -1;
        config.queue_frames = 1;
        pyra_engine *engine = open_with_a_past(&config);
        const pyra_stats before = stats_of(engine);
        const pid_t pid = who <= HOST ? getpid() : before.worker_pids[who == STANDBY];
        config.effects = "tonemap:samples=255";
        config.width = config.height = 600;
        pyra_error error;
        limit_growth(pid, 32 << 20);
        const pyra_status status = pyra_reconfigure(engine, &config, &error);
        limit_growth(pid, 0);
        assert_int_equal(status, PYRA_ERROR_MEMORY);
        assert_mentions(error.message, "pyramids");

        const outcome next = run_frame(engine, PAST_FRAMES);
        const pyra_stats after = stats_of(engine);
        assert_int_equal(after.worker_pids[0] + after.worker_pids[1],
                         before.worker_pids[0] + before.worker_pids[1]);
        if (after.replayed > 0) /* by a busy machine */
            who--;
        else
            assert_true(!next.restarted && next.hash == expected);
        pyra_close(engine);
    }
}

/* The next frame after `denoise` has become `effects`. */
static outcome change_chain(pyra_isolation isolation, const char *effects, int keep_state)
{
    for (;;) {
        pyra_config config = temporal_config(isolation);
        config.rate_num = 100000; /* so that every back end warms up */
        config.deadline_ns = 3600 * NS_PER_S;
        pyra_engine *engine = open_with_a_past(&config);
        config.effects = effects;
        config.keep_state = keep_state;
        assert_int_equal(pyra_reconfigure(engine, &config, NULL), PYRA_OK);
        const outcome next = run_frame(engine, PAST_FRAMES);
        const bool was_disturbed = stats_of(engine).replayed > 0;
        pyra_close(engine);
        if (!was_disturbed)
            return next;
    }
}

static void state_is_kept_for_the_steps_that_stay_if_asked(void **state)
{
    (void)state;
    for (pyra_isolation isolation = PYRA_ISOLATION_PROCESS; isolation <= PYRA_ISOLATION_NONE;
         isolation++) {
        const char *const whole[] = {"denoise", "denoise detail"};
        for (int i = 0; i < 2; i++) {
            const outcome kept = change_chain(isolation, whole[i], 1);
            const outcome fresh = change_chain(isolation, whole[i], 0);
            assert_true(!kept.restarted && kept.hash == hash_of_a_witness(whole[i]));
            assert_true(fresh.restarted && fresh.hash != kept.hash);
        }
        const char *const partly[] = {"denoise denoise", "detail denoise"};
        for (int i = 0; i < 2; i++) {
            const outcome kept = change_chain(isolation, partly[i], 1);
            assert_true(kept.restarted);
            assert_int_equal(kept.hash == change_chain(isolation, partly[i], 0).hash, i == 1);
        }
    }
}

static void state_is_not_kept_for_other_frames(void **state)
{
    (void)state;
    pyra_config config = temporal_config(PYRA_ISOLATION_NONE);
    pyra_engine *engine = open_with_a_past(&config);
    config.keep_state = 1;
    config.width++;
    assert_int_equal(pyra_reconfigure(engine, &config, NULL), PYRA_OK);
    pyra_engine *fresh = open_engine(&config);
    const outcome next = run_frame(engine, 0);
    assert_true(next.restarted && next.hash == run_frame(fresh, 0).hash);
    pyra_close(fresh);
    pyra_close(engine);
}

int main(int argc, char **argv)
{
    pyra_config hardware;
    if (!choose_hardware(argc, argv, &hardware))
        return 77;
    backend_kind = hardware.backend;
    if (argc > 1)
        cmocka_set_test_filter("*kept*");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refusal_leaves_the_state_and_the_workers),
        cmocka_unit_test(state_is_kept_for_the_steps_that_stay_if_asked),
        cmocka_unit_test(state_is_not_kept_for_other_frames),
        cmocka_unit_test(a_stopped_worker_is_not_waited_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
