/* Engines that share real workers on the CPU. */
#include "child.h"
#include "shared_rig.h"
#include "sizes.h"

#include <pyrapipe/buffers.h>

#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>

#define CAMERAS 4

static camera cameras[CAMERAS + 1];
static camera *const guest = &cameras[CAMERAS];
static pyra_device *device;
static census before;

static void *open_camera(void *self)
{
    camera_open(self);
    return NULL;
}

/* They open at the same time, as the elements of a pipeline do. */
static int start_cameras(void **state)
{
    (void)state;
    before = take_census();
    device = open_device(PYRA_BACKEND_CPU);
    for (int i = 0; i < CAMERAS; i++) {
        camera_describe(&cameras[i], device, i, 1);
        assert_int_equal(pthread_create(&cameras[i].thread, NULL, open_camera, &cameras[i]), 0);
    }
    for (int i = 0; i < CAMERAS; i++)
        pthread_join(cameras[i].thread, NULL);
    await_workers(cameras, CAMERAS, 0);
    for (int i = 0; i < CAMERAS; i++)
        camera_start(&cameras[i]);
    return 0;
}

static void *close_camera(void *self)
{
    pyra_close(((camera *)self)->engine);
    return NULL;
}

/* The device goes first, and its engines together. */
static int end_cameras(void **state)
{
    (void)state;
    pyra_device_close(device);
    for (int i = 0; i < CAMERAS; i++)
        camera_stop(&cameras[i]);
    for (int i = 0; i < CAMERAS; i++)
        assert_int_equal(pthread_create(&cameras[i].thread, NULL, close_camera, &cameras[i]), 0);
    for (int i = 0; i < CAMERAS; i++) {
        pthread_join(cameras[i].thread, NULL);
        cameras[i].engine = NULL;
        camera_close(&cameras[i]);
    }
    assert_nothing_leaked(&before);
    return 0;
}

static bool has_worker(pyra_engine *engine, int pid)
{
    const pyra_stats stats = stats_of(engine);
    return stats.worker_pids[0] == pid || stats.worker_pids[1] == pid;
}

static void assert_no_worker_was_lost(void)
{
    for (int i = 0; i < CAMERAS; i++)
        assert_int_equal(stats_of(cameras[i].engine).recoveries, 0);
}

static void engines_come_change_and_go_in_the_same_two_workers(void **state)
{
    (void)state;
    const pyra_stats first = stats_of(cameras[0].engine);
    const int *pids = first.worker_pids;
    const int threads = count_entries(pids[0], "task"), files = count_entries(pids[0], "fd");
    for (int visit = 0; visit < 4; visit++) {
        camera_describe(guest, device, visit, 2);
        camera_open(guest);
        if (visit % 2) {
            await_workers(guest, 1, 0);
            assert_true(has_worker(guest->engine, pids[0]) && has_worker(guest->engine, pids[1]));
        }
        require(pyra_reconfigure(guest->engine, &guest->config, NULL), NULL);
        camera_run(guest, 2);
        submit_frame(guest->engine, 0); /* to be abandoned */
        pyra_close(guest->engine);
        guest->engine = NULL;
        camera_close(guest);
        assert_int_equal(events_seen(&guest->notes, PYRA_EVENT_HEALTH), 0);
    }
    for (int worker = 0; worker < 2; worker++) {
        assert_eventually(count_entries(pids[worker], "task") == threads);
        assert_eventually(count_entries(pids[worker], "fd") == files);
        assert_eventually(count_frame_mappings(pids[worker]) == CAMERAS);
    }
    assert_no_worker_was_lost();
}

static void no_fault_loses_a_frame_or_banishes_an_engine(void **state)
{
    (void)state;
    const int rounds = IS_SANITIZED ? 4 : 12;
    for (int round = 0; round < rounds; round++) {
        const pyra_stats stats = stats_of(cameras[1].engine);
        if (round % 4 == 0) {
            drill_camera(cameras, CAMERAS, 1, PYRA_DRILL_KILL);
            continue;
        }
        kill(stats.worker_pids[0], round % 4 == 1 ? SIGSTOP : SIGKILL);
        if (round % 4 == 3)
            kill(stats.worker_pids[1], SIGKILL);
        await_workers(cameras + 1, 1, stats.recoveries + 1 + (round % 4 == 3));
        await_workers(cameras, CAMERAS, 1);
    }
    for (int i = 0; i < CAMERAS; i++) {
        assert_eventually(stats_of(cameras[i].engine).health == PYRA_HEALTH_RUNNING);
        assert_true(events_seen(&cameras[i].notes, PYRA_EVENT_INCIDENT) >= rounds);
    }
}

static void an_engine_whose_plugin_kills_workers_goes_to_the_cpu_alone(void **state)
{
    (void)state;
    camera_describe(guest, device, 0, 1);
    guest->config.effects = "crash";
    guest->config.plugins = (const char *[]){CRASH_PLUGIN, NULL};
    camera_open(guest);
    camera_start(guest);
    assert_eventually(strstr(stats_of(guest->engine).health_reason, "keep killing workers"));
    await_workers(cameras, CAMERAS, 3);
    const int frames = guest->frames;
    assert_eventually(guest->frames > frames + 10);
    camera_stop(guest);
    const pyra_stats stats = stats_of(guest->engine);
    assert_true(stats.health == PYRA_HEALTH_DEGRADED && stats.worker_count == 0);
    assert_int_equal(stats.isolation, PYRA_ISOLATION_NONE);
    assert_mentions(guest->notes.messages[PYRA_EVENT_HEALTH], "keep killing workers");
    for (int i = 0; i < CAMERAS; i++)
        assert_int_equal(stats_of(cameras[i].engine).health, PYRA_HEALTH_RUNNING);

    guest->config.effects = "detail";
    require(pyra_reconfigure(guest->engine, &guest->config, NULL), NULL);
    await_workers(guest, 1, 0);
    camera_close(guest);
}

/* A worker that is given up may still write them, so the change waits until it has gone. */
static void lent_outputs_are_free_once_they_are_replaced(void **state)
{
    (void)state;
    camera_describe(guest, device, 1, 1);
    camera_open(guest);
    await_workers(guest, 1, 0);
    pyra_image image;
    pyra_buffer lent = {.bytes = pyra_wrap(guest->engine, PYRA_OUTPUT, &image, sizeof image, NULL),
                        .descriptor = memfd_create("screen", MFD_CLOEXEC),
                        .flags = PYRA_BUFFER_OUTPUT};
    assert_int_equal(ftruncate(lent.descriptor, (off_t)lent.bytes), 0);
    lent.data = mmap(NULL, lent.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, lent.descriptor, 0);
    require(pyra_lend(guest->engine, &lent, 1, NULL), NULL);
    camera_run(guest, 2);
    const int pid = stats_of(guest->engine).worker_pids[0];
    signal_worker(pid, SIGSTOP);
    camera_run(guest, 1);
    require(pyra_lend(guest->engine, NULL, 0, NULL), NULL);
    assert_int_equal(count_entries(pid, "fd"), -1);
    camera_close(guest);
    munmap(lent.data, lent.bytes);
    close(lent.descriptor);
}

static void a_child_cannot_use_the_device_or_harm_it(void **state)
{
    (void)state;
    const pid_t child = start_child();
    if (child == 0) {
        pyra_engine *engine = NULL;
        pyra_error error;
        expect(pyra_open(&cameras[0].config, &engine, &error) == PYRA_ERROR_STATE);
        expect(strstr(error.message, "fork"));
        pyra_close(cameras[0].engine);
        pyra_device_close(device);
        _exit(0);
    }
    assert_int_equal(await_child(child), 0);
    assert_no_worker_was_lost();
}

static void settings_are_checked(void **state)
{
    (void)state;
    pyra_error error;
    struct {
        pyra_device_config known;
        int newer[2];
    } given = {{.size = sizeof given}, {0, 1}};
    assert_int_equal(pyra_device_open(&given.known, &device, &error), PYRA_ERROR_ARGUMENT);
    assert_mentions(error.message, "does not have");
    const pyra_device_config wrong[] = {{0},
                                        {sizeof *wrong, .reserved = 1},
                                        {sizeof *wrong, .device = -1},
                                        {sizeof *wrong, .isolation = PYRA_ISOLATION_NONE}};
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_true(pyra_device_open(&wrong[i], &device, NULL) == PYRA_ERROR_ARGUMENT && !device);
    assert_int_equal(pyra_device_open(NULL, &device, NULL), PYRA_ERROR_ARGUMENT);
    assert_int_equal(pyra_device_open(&given.known, NULL, NULL), PYRA_ERROR_ARGUMENT);
    pyra_device_close(NULL);

    device = open_device(PYRA_BACKEND_CPU);
    const char *names[] = {
        "backend", "device", "isolation", "no_standby", "restarts_per_minute", "hang_timeout_ns"};
    for (size_t i = 0; i <= COUNT_OF(names); i++) {
        pyra_config config =
            small_config(i == 2 ? PYRA_ISOLATION_NONE : PYRA_ISOLATION_PROCESS, NULL);
        config.shared_device = device;
        config.backend = i == 0 ? PYRA_BACKEND_CUDA : PYRA_BACKEND_CPU;
        config.device = i == 1;
        config.no_standby = i == 3;
        config.restarts_per_minute = i == 4 ? 1 : 60000;
        config.hang_timeout_ns = i == 5;
        pyra_engine *engine = NULL;
        assert_int_equal(pyra_open(&config, &engine, &error),
                         i < COUNT_OF(names) ? PYRA_ERROR_ARGUMENT : PYRA_OK);
        if (i < COUNT_OF(names))
            assert_mentions(error.message, names[i]);
        pyra_close(engine);
    }
    pyra_device_close(device);
}

static void without_a_card_auto_runs_on_the_cpu(void **state)
{
    (void)state;
    if (pyra_device_query(0, &(pyra_device_info){.size = sizeof(pyra_device_info)}, NULL) ==
        PYRA_OK)
        skip();
    for (pyra_isolation isolation = 0; isolation <= PYRA_ISOLATION_PROCESS; isolation++) {
        const pyra_device_config config = {.size = sizeof config, .isolation = isolation};
        require(pyra_device_open(&config, &device, NULL), NULL);
        for (int i = 0; i < 2; i++) {
            camera_describe(&cameras[i], device, i, 1);
            camera_open(&cameras[i]);
            camera_run(&cameras[i], 2);
            assert_mentions(cameras[i].notes.messages[PYRA_EVENT_BACKEND], "CUDA cannot be used");
        }
        const int pid = stats_of(cameras[1].engine).worker_pids[0];
        assert_int_equal(pid != 0, isolation == PYRA_ISOLATION_PROCESS);
        assert_eventually(has_worker(cameras[0].engine, pid));
        camera_close(&cameras[0]);
        camera_close(&cameras[1]);
        pyra_device_close(device);
    }
}

#define WITH_CAMERAS(test) cmocka_unit_test_setup_teardown(test, start_cameras, end_cameras)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CAMERAS(engines_come_change_and_go_in_the_same_two_workers),
        WITH_CAMERAS(no_fault_loses_a_frame_or_banishes_an_engine),
        WITH_CAMERAS(an_engine_whose_plugin_kills_workers_goes_to_the_cpu_alone),
        WITH_CAMERAS(lent_outputs_are_free_once_they_are_replaced),
        WITH_CAMERAS(a_child_cannot_use_the_device_or_harm_it),
        cmocka_unit_test(settings_are_checked),
        cmocka_unit_test(without_a_card_auto_runs_on_the_cpu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
