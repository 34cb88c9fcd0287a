/* Engines that share a real card, with two deliberate device faults.
 *
 *     test-supervisor-shared-gpu [rehearse]
 *
 * A rehearsal runs the same steps on small frames and CPU workers, with drills that those can have.
 */
#include "shared_rig.h"

#include <inttypes.h>
#include <stdio.h>

#define CAMERAS 4

static bool is_rehearsal;
static camera cameras[CAMERAS + 1];

static void open_camera(int index, pyra_device *device)
{
    camera_describe(&cameras[index], device, index, is_rehearsal ? 1 : 10);
    camera_open(&cameras[index]);
}

static pyra_device *start_cameras(void)
{
    pyra_device *device = open_device(is_rehearsal ? PYRA_BACKEND_CPU : PYRA_BACKEND_CUDA);
    for (int i = 0; i < CAMERAS; i++)
        open_camera(i, device);
    await_workers(cameras, CAMERAS, 0);
    for (int i = 0; i < CAMERAS; i++)
        camera_start(&cameras[i]);
    return device;
}

/* Returns the frames that were replayed or computed by the CPU. */
static uint64_t end_cameras(pyra_device *device)
{
    uint64_t moved = 0;
    for (int i = 0; i < CAMERAS; i++)
        camera_stop(&cameras[i]);
    for (int i = 0; i < CAMERAS; i++) {
        const pyra_stats stats = stats_of(cameras[i].engine);
        printf("  camera %d: %" PRIu64 " frames, %" PRIu64 " late, %" PRIu64 " replayed, %" PRIu64
               " on CUDA, the worst after %.1f ms\n",
               i, stats.frames_out, stats.late, stats.replayed, stats.frames_on_cuda,
               (double)stats.latency_max_ns / 1e6);
        moved += stats.replayed + stats.frames_on_cpu;
        assert_int_equal(stats.health, PYRA_HEALTH_RUNNING);
        camera_close(&cameras[i]);
    }
    pyra_device_close(device);
    return moved;
}

static void an_engine_comes_and_goes_unnoticed(void **state)
{
    (void)state;
    pyra_device *device = start_cameras();
    camera *guest = &cameras[CAMERAS];
    for (int visit = 0; visit < 4; visit++) {
        camera_describe(guest, device, visit, is_rehearsal ? 2 : 48);
        camera_open(guest);
        require(pyra_reconfigure(guest->engine, &guest->config, NULL), NULL);
        camera_run(guest, 3);
        camera_close(guest);
    }
    const uint64_t moved = end_cameras(device);
    assert_true(is_rehearsal || moved == 0);
}

static void no_fault_loses_a_frame_of_any_engine(void **state)
{
    (void)state;
    pyra_device *device = start_cameras();
    drill_camera(cameras, CAMERAS, 0, PYRA_DRILL_KILL);
    drill_camera(cameras, CAMERAS, 1, PYRA_DRILL_HANG);
    if (!is_rehearsal) {
        drill_camera(cameras, CAMERAS, 2, PYRA_DRILL_TRAP);
        drill_camera(cameras, CAMERAS, 3, PYRA_DRILL_ILLEGAL_ADDRESS);
    }
    end_cameras(device);
}

int main(int argc, char **argv)
{
    is_rehearsal = argc > 1 && strcmp(argv[1], "rehearse") == 0;
    pyra_device_info card = {.size = sizeof card};
    if (!is_rehearsal && (pyra_device_query(0, &card, NULL) != PYRA_OK || !card.usable)) {
        puts("skipped: no usable CUDA device");
        return 77;
    }
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_engine_comes_and_goes_unnoticed),
                                       cmocka_unit_test(no_fault_loses_a_frame_of_any_engine)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
