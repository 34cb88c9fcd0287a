/* Host frames through the worker process: throughput at 4K beside the card's copy rate, the cost of
 * verification, and latency at 60 fps.
 *
 *     bench-host [cpu]
 */
#include "clock.h"
#include "driver.h"
#include "frames.h"
#include "host_floors.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define ROUNDS 5
#define SLOTS 8 /* the default queue, so that every input slot gets a picture */

static pyra_backend backend = PYRA_BACKEND_CUDA;

static pyra_engine *open_checked(pyra_config config)
{
    config.size = sizeof config;
    config.format = PYRA_FORMAT_GRAY16;
    config.backend = backend;
    pyra_config plain = {.size = sizeof plain,
                         .width = config.width,
                         .height = config.height,
                         .format = config.format,
                         .backend = PYRA_BACKEND_CPU};
    pyra_engine *engine = NULL, *reference = NULL;
    pyra_error error;
    require(pyra_open(&config, &engine, &error), &error);
    require(pyra_open(&plain, &reference, &error), &error);
    const pyra_image actual = allocate_image(config.width, config.height, config.format);
    const pyra_image expected = allocate_image(config.width, config.height, config.format);
    fill_frame(&actual, 0);
    require(pyra_process(reference, &actual, &expected, &error), &error);
    require(pyra_process(engine, &actual, &actual, &error), &error);
    require(largest_difference(&actual, &expected) <= 1 ? PYRA_OK : PYRA_ERROR_DEVICE, NULL);
    pyra_close(reference);
    free(actual.data[0]);
    free(expected.data[0]);

    /* A camera writes into the slots by DMA, so filling them is no part of what is timed. */
    pyra_frame *frames[SLOTS];
    for (int i = 0; i < SLOTS; i++) {
        require(pyra_acquire(engine, NS_PER_S, &frames[i], &error), &error);
        fill_frame(frames[i]->image, (uint64_t)i);
    }
    for (int i = 0; i < SLOTS; i++)
        pyra_release(engine, frames[i]);
    return engine;
}

static double frames_a_second(int verify_every)
{
    pyra_engine *engine = open_checked((pyra_config){.width = 3840,
                                                     .height = 2160,
                                                     .isolation = PYRA_ISOLATION_PROCESS,
                                                     .verify_every = verify_every});
    const uint64_t frames = backend == PYRA_BACKEND_CUDA ? 1200 : 40;
    stream_frames(engine, frames / 10, &(frame_handlers){0});
    const int64_t began_ns = monotonic_ns();
    stream_frames(engine, frames, &(frame_handlers){0});
    const double rate = (double)frames * 1e9 / (double)(monotonic_ns() - began_ns);
    const pyra_stats stats = stats_of(engine);
    require(stats.recoveries + stats.mismatches == 0 ? PYRA_OK : PYRA_ERROR_DEVICE, NULL);
    pyra_close(engine);
    return rate;
}

/* Pinned copies of a frame, up and down at once, among as many buffers as the engine uses. */
static double copies_a_second(const host_driver *driver)
{
    const size_t bytes = (size_t)3840 * 2160 * 2, copies = 600;
    void *host = NULL, *up = NULL, *down = NULL;
    uint64_t device = 0;
    int failed = driver->allocate_pinned(&host, bytes * SLOTS * 2) ||
                 driver->allocate(&device, 2 * bytes) || driver->create_stream(&up, 1) ||
                 driver->create_stream(&down, 1);
    const int64_t began_ns = monotonic_ns();
    for (size_t i = 0; i < copies && !failed; i++) {
        char *slot = (char *)host + i % SLOTS * 2 * bytes;
        failed = driver->upload(device, slot, bytes, up) ||
                 driver->download(slot + bytes, device + bytes, bytes, down);
    }
    require(failed || driver->synchronize() ? PYRA_ERROR_DEVICE : PYRA_OK, NULL);
    return (double)copies * 1e9 / (double)(monotonic_ns() - began_ns);
}

static double cpu_seconds(pid_t pid)
{
    char line[1024];
    (void)snprintf(line, sizeof line, "/proc/%d/stat", pid);
    FILE *file = fopen(line, "re");
    char *field = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
    if (file)
        (void)fclose(file);
    for (int skipped = 0; skipped < 12 && field; skipped++)
        field = strchr(field + 1, ' ');
    require(field ? PYRA_OK : PYRA_ERROR_SYSTEM, NULL);
    const double user_ticks = field ? strtod(field, &field) : 0;
    return (user_ticks + (field ? strtod(field, NULL) : 0)) / (double)sysconf(_SC_CLK_TCK);
}

static double engine_cpu_seconds(pyra_engine *engine)
{
    const pyra_stats stats = stats_of(engine);
    double seconds = cpu_seconds(getpid());
    for (int i = 0; i < stats.worker_count; i++)
        seconds += cpu_seconds(stats.worker_pids[i]);
    return seconds;
}

static void measure_latency(const char *name, int height, pyra_isolation isolation, uint64_t frames)
{
    const int width = height * 16 / 9;
    pyra_engine *engine = open_checked(
        (pyra_config){.width = width, .height = height, .rate_num = 60, .isolation = isolation});
    const double cpu_before = engine_cpu_seconds(engine);
    stream_frames(engine, frames, &(frame_handlers){0});
    const double cores = (engine_cpu_seconds(engine) - cpu_before) * 60 / (double)frames;
    const pyra_stats stats = stats_of(engine);
    printf("%dx%d gray16 at 60 fps, %s (%s): tick to delivery p50 %.3f, p99 %.3f, max %.3f ms; "
           "effect %.3f ms; %.1f%% of a core\n",
           width, height, name, stats.hardware, (double)stats.latency_p50_ns / 1e6,
           (double)stats.latency_p99_ns / 1e6, (double)stats.latency_max_ns / 1e6,
           (double)stats.compute_p50_ns / 1e6, 100 * cores);
    pyra_close(engine);
}

/* On a machine with several memory nodes, the copy rate depends on where a buffer happens to land.
 * So each round has fresh buffers, and the best rounds are compared. */
static void measure_throughput(const host_driver *driver)
{
    double best[3] = {0};
    puts("3840x2160 gray16 from host to host, fps: through the worker, verifying, bare copies");
    for (int round = 0; round < ROUNDS; round++) {
        const double rates[] = {frames_a_second(0), frames_a_second(1),
                                driver ? copies_a_second(driver) : 0};
        printf("  %5.0f %5.0f %5.0f\n", rates[0], rates[1], rates[2]);
        for (int i = 0; i < 3; i++)
            best[i] = fmax(best[i], rates[i]);
    }
    printf("  best: %.0f fps; verifying every frame costs %.1f%%\n", best[0],
           100 * (1 - best[1] / best[0]));
    if (driver)
        printf("  that is %.1f%% of pinned copies both ways at once (%.1f GB/s each way)\n",
               100 * best[0] / best[2], best[2] * 3840 * 2160 * 2 / 1e9);
}

int main(int argc, char **argv)
{
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    host_driver driver;
    const bool on_cpu = argc > 1 && strcmp(argv[1], "cpu") == 0;
    if (on_cpu) {
        backend = PYRA_BACKEND_CPU;
    } else if (!host_driver_open(&driver)) {
        puts("skipped: no CUDA device; `bench-host cpu` measures the CPU worker");
        return 77;
    }
    measure_throughput(on_cpu ? NULL : &driver);
    measure_latency("through the worker", 1080, PYRA_ISOLATION_PROCESS, 600);
    measure_latency("which is all overhead", 36, PYRA_ISOLATION_PROCESS, 120);
    print_latency_floors(on_cpu ? NULL : &driver);
    return 0;
}
