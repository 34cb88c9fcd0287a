/* Sixteen cameras of 1080p60 on one shared device, through three faults, and then as many as fit.
 *
 *     bench-cameras [calm | rehearse]
 *
 * `calm` leaves out the faults. A rehearsal is short, on small frames and CPU workers. The status
 * is 1 where a frame was lost or wrong. */
#include "camera_bank.h"
#include "clock.h"
#include "frames.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define CAMERAS (is_rehearsal ? 4 : 16)
#define READING_AGE_MS 5200 /* of the card's used memory, at most */

static bool is_rehearsal, has_failed;
static pyra_engine *engines[MAX_CAMERAS];
static int engine_count;

static double ms_since(int64_t time_ns)
{
    return (double)(monotonic_ns() - time_ns) / 1e6;
}

static void pause_ms(int64_t milliseconds)
{
    sleep_until(monotonic_ns() + milliseconds * NS_PER_MS / (is_rehearsal ? 20 : 1));
}

/* Until every engine has both workers, and has counted so many lost ones. */
static void await_workers(uint64_t recoveries)
{
    const int64_t began_ns = monotonic_ns();
    for (int i = 0; i < engine_count; i++) {
        for (pyra_stats stats = stats_of(engines[i]);
             stats.worker_count < 2 || stats.recoveries < recoveries;
             stats = stats_of(engines[i])) {
            if (ms_since(began_ns) > 60000) {
                printf("camera %d has no standby: %s\n", i, stats.health_reason);
                has_failed = true;
                return;
            }
            pause_ms(20);
        }
    }
}

static void print_tally(const char *name)
{
    const camera_tally tally = bank_tally();
    printf("%-16s %7" PRIu64 " %5" PRIu64 " %5" PRIu64 " %9.1f %7" PRIu64 " %9" PRIu64 " %9" PRIu64
           " %8" PRIu64 " %6" PRIu64 "\n",
           name, tally.frames, tally.lost, tally.late, (double)tally.worst_latency_ns / 1e6,
           tally.on_cpu, tally.replayed, tally.restarts, tally.checked, tally.wrong);
    has_failed |= tally.lost + tally.wrong > 0;
}

static uint64_t used_mib(void)
{
    pause_ms(READING_AGE_MS);
    return stats_of(engines[0]).device_used_bytes >> 20;
}

static void open_cameras(void)
{
    const int64_t began_ns = monotonic_ns();
    printf("each open, ms:");
    for (; engine_count < CAMERAS; engine_count++) {
        const int64_t asked_ns = monotonic_ns();
        pyra_error error;
        require(bank_add(&engines[engine_count], &error), &error);
        printf(" %.0f", ms_since(asked_ns));
    }
    printf("\n%d cameras on %s, all open in %.0f ms\n\n", CAMERAS, stats_of(engines[0]).hardware,
           ms_since(began_ns));
}

static void run_cameras(bool has_faults)
{
    puts("                  frames  lost  late  worst ms  on CPU  replayed  restarts  checked  "
         "wrong");
    bank_start(CAMERAS, true);
    await_workers(0);
    const uint64_t at_rest_mib = used_mib();
    print_tally("without faults");
    const pyra_drill drills[] = {PYRA_DRILL_KILL, is_rehearsal ? PYRA_DRILL_HANG : PYRA_DRILL_TRAP,
                                 is_rehearsal ? PYRA_DRILL_KILL : PYRA_DRILL_ILLEGAL_ADDRESS};
    for (int i = 0; i < 3 && has_faults; i++) {
        /* A drill does nothing to a frame that the CPU is covering for. */
        const uint64_t recoveries = stats_of(engines[i]).recoveries;
        for (int tries = 0; tries < 20 && stats_of(engines[i]).recoveries == recoveries; tries++) {
            require(pyra_inject(engines[i], drills[i], 0, 0, NULL), NULL);
            for (int waits = 0; waits < 300 && stats_of(engines[i]).recoveries == recoveries;
                 waits++)
                sleep_until(monotonic_ns() + 10 * NS_PER_MS);
        }
        await_workers(recoveries + 1);
        pause_ms(200);
        print_tally(pyra_drill_name(drills[i]));
    }
    const uint64_t after_mib = has_faults ? used_mib() : at_rest_mib;
    bank_stop();
    print_tally("afterwards");
    printf("\n%" PRIu64 " workers lost; the card has %" PRIu64 " MiB in use at rest, and %" PRIu64
           " afterwards\n\n",
           stats_of(engines[0]).recoveries, at_rest_mib, after_mib);
}

static bool holds(int count)
{
    pyra_error error;
    const bool opens_more = engine_count < count;
    for (; engine_count < count; engine_count++) {
        if (bank_add(&engines[engine_count], &error) != PYRA_OK) {
            printf("%3d cameras: %s\n", engine_count + 1, error.message);
            return false;
        }
    }
    await_workers(0);
    pause_ms(opens_more ? 500 : 0); /* for the covers */
    bank_start(count, false);
    pause_ms(1000);
    bank_stop();
    const camera_tally tally = bank_tally();
    printf("%3d cameras: %" PRIu64 " of %" PRIu64 " frames late, %" PRIu64
           " on the CPU, the worst after %.1f ms\n",
           count, tally.late, tally.frames, tally.on_cpu, (double)tally.worst_latency_ns / 1e6);
    has_failed |= tally.lost > 0;
    return tally.late == 0 && (is_rehearsal || tally.on_cpu == 0);
}

static void find_capacity(void)
{
    const int most = is_rehearsal ? 2 * CAMERAS : MAX_CAMERAS;
    int held = 0, count = 2 * CAMERAS;
    for (; count <= most && holds(count); count += CAMERAS)
        held = count;
    while (held < most && count - held > 2) {
        const int middle = (held + count) / 2;
        *(holds(middle) ? &held : &count) = middle;
    }
    printf("the card and its link hold %s%d cameras with none late\n",
           held == most ? "at least " : "", held);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "";
    is_rehearsal = strcmp(mode, "rehearse") == 0;
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    pyra_config config = {.size = sizeof config,
                          .width = is_rehearsal ? 48 : 1920,
                          .height = is_rehearsal ? 28 : 1080,
                          .format = PYRA_FORMAT_NV12,
                          .effects = "denoise detail",
                          .rate_num = CAMERA_FPS};
    const pyra_device_config device = {.size = sizeof device,
                                       .backend =
                                           is_rehearsal ? PYRA_BACKEND_CPU : PYRA_BACKEND_CUDA,
                                       .isolation = PYRA_ISOLATION_PROCESS};
    pyra_error error;
    require(pyra_device_open(&device, &config.shared_device, &error), &error);
    bank_prepare(&config);
    open_cameras();
    run_cameras(strcmp(mode, "calm") != 0);
    find_capacity();
    bank_close();
    pyra_device_close(config.shared_device);
    return has_failed;
}
