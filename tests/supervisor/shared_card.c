/* Engines that share CUDA workers, on the stand-in driver. */
#include "card_rig.h"
#include "shared_rig.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define ENGINES 3

static pyra_config config;
static pyra_engine *engines[ENGINES];

static void open_engines(pyra_backend backend)
{
    config = identity_config(PYRA_ISOLATION_DEFAULT, NULL);
    config.backend = backend;
    config.shared_device = open_device(backend);
    for (int i = 0; i < ENGINES; i++) {
        config.rate_num = i % 2 ? 1000 : 0;
        config.deadline_ns = NS_PER_S;
        engines[i] = open_engine(&config);
    }
}

static void check_engines(void)
{
    for (int i = 0; i < ENGINES; i++) {
        assert_eventually(stats_of(engines[i]).worker_count == 2);
        const uint64_t on_cuda = stats_of(engines[i]).frames_on_cuda;
        check_host_frames(engines[i], &config);
        assert_true(stats_of(engines[i]).frames_on_cuda > on_cuda);
    }
}

static void close_engines(void)
{
    for (int i = 0; i < ENGINES; i++)
        pyra_close(engines[i]);
    pyra_device_close(config.shared_device);
}

static void a_standby_that_has_shed_its_memory_takes_over_both_kinds_of_frame(void **state)
{
    (void)state;
    play("h100");
    open_engines(PYRA_BACKEND_CUDA);
    const device_pair pair = pair_open(engines[0], true);
    for (pyra_drill drill = PYRA_DRILL_TRAP; drill <= PYRA_DRILL_ILLEGAL_ADDRESS; drill++) {
        check_engines();
        require(pyra_inject(engines[0], drill, 0, 0, NULL), NULL);
        assert_int_equal(check_device_frame(engines[0], &pair), PYRA_FRAME_REPLAYED);
        assert_eventually(stats_of(engines[1]).recoveries == 1U + drill - PYRA_DRILL_TRAP);
    }
    check_engines();
    close_engines();
    pair_close(&pair);
}

static void a_plan_that_does_not_fit_fails_only_its_engine(void **state)
{
    (void)state;
    for (pyra_backend backend = PYRA_BACKEND_AUTO; backend <= PYRA_BACKEND_CUDA; backend++) {
        play("h100");
        set_number("STAND_IN_MEMORY_MIB", 16);
        open_engines(backend);
        pyra_config large = config;
        large.width = large.height = 3000;
        large.rate_num = 0;
        large.queue_frames = 1;
        pyra_engine *engine = NULL;
        assert_int_equal(pyra_open(&large, &engine, NULL),
                         backend == PYRA_BACKEND_AUTO ? PYRA_OK : PYRA_ERROR_MEMORY);
        if (engine)
            assert_true(stats_of(engine).health == PYRA_HEALTH_DEGRADED &&
                        strstr(stats_of(engine).health_reason, "are free"));
        assert_int_equal(pyra_reconfigure(engines[0], &large, NULL), PYRA_ERROR_MEMORY);
        check_engines();
        assert_int_equal(stats_of(engines[1]).recoveries, 0);
        pyra_close(engine);
        close_engines();
    }
}

static void a_card_that_comes_later_is_shared(void **state)
{
    (void)state;
    char path[64];
    (void)snprintf(path, sizeof path, "shared-card-%d", getpid());
    play("h100");
    setenv("STAND_IN_CARD_FILE", path, 1);
    open_engines(PYRA_BACKEND_AUTO);
    for (int i = 0; i < ENGINES; i++) {
        stream_frames(engines[i], 3, &(frame_handlers){0});
        assert_mentions(stats_of(engines[i]).health_reason, "no CUDA-capable device");
    }
    assert_int_equal(fclose(fopen(path, "we")), 0);
    for (int i = 0; i < ENGINES; i++)
        assert_eventually(stats_of(engines[i]).health == PYRA_HEALTH_RUNNING);
    check_engines();
    assert_int_equal(stats_of(engines[0]).worker_pids[0], stats_of(engines[2]).worker_pids[0]);
    close_engines();
    unlink(path);
    unsetenv("STAND_IN_CARD_FILE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_standby_that_has_shed_its_memory_takes_over_both_kinds_of_frame),
        cmocka_unit_test(a_plan_that_does_not_fit_fails_only_its_engine),
        cmocka_unit_test(a_card_that_comes_later_is_shared),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
