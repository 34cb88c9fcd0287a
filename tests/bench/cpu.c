/* pyra_process on the CPU: the median time of a call, over 8 rotating frames. A result that differs
 * from the reference is not reported.
 *
 *     bench-cpu [FILTER [THREADS]]     without THREADS: 1, 2, 4 ... up to the cores
 */
#include "jobs.h"

#include "clock.h"
#include "failure.h"
#include "resources.h"
#include "sizes.h"
#include "tier.h"

#define FRAMES 8
#define MAX_RUNS 201

static const bench_job jobs[] = {
    {"detail", 1920, 1080, PYRA_FORMAT_GRAY16, 1},
    {"detail", 3840, 2160, PYRA_FORMAT_GRAY16, 1},
    {"detail", 7680, 4320, PYRA_FORMAT_GRAY16, 1},
    {"denoise detail", 1920, 1080, PYRA_FORMAT_GRAY16, 1},
    {"detail", 1920, 1080, PYRA_FORMAT_RGB24, 1},
    {"tonemap", 1920, 1080, PYRA_FORMAT_RGB48, 1},
    {"fuse", 1920, 1080, PYRA_FORMAT_RGB24, 3},
    {"denoise", 1920, 1080, PYRA_FORMAT_NV12, 1},
    {"clean", 1920, 1080, PYRA_FORMAT_GRAY, 1},
    {"clean", 1920, 1080, PYRA_FORMAT_NV12, 1},
    {"display", 1920, 1080, PYRA_FORMAT_GRAY16, 1},
};

static double time_call_ms(pyra_engine *engine, const rig *self, char *input)
{
    pyra_image images[PYRA_MAX_INPUTS];
    const pyra_image *inputs[PYRA_MAX_INPUTS];
    for (int i = 0; i < self->plan.input_count; i++) {
        images[i] = layout_image(&self->plan.inputs[i], input);
        inputs[i] = &images[i];
    }
    pyra_error error;
    const int64_t began_ns = monotonic_ns();
    rig_require(pyra_process_many(engine, inputs, self->plan.input_count, &self->output, &error),
                &error);
    return (double)(monotonic_ns() - began_ns) / NS_PER_MS;
}

static double median_ms(pyra_engine *engine, const rig *self, char *const inputs[FRAMES])
{
    double times_ms[MAX_RUNS];
    size_t runs = 0;
    const int64_t enough_ns = monotonic_ns() + NS_PER_S / 2;
    for (; runs < MAX_RUNS && (runs <= FRAMES || monotonic_ns() < enough_ns); runs++)
        times_ms[runs] = time_call_ms(engine, self, inputs[runs % FRAMES]);
    return median(times_ms, runs);
}

static void time_job(const bench_job *job, const char *name, int fewest_threads, int most_threads)
{
    rig *self = open_job(job, 0);
    char *inputs[FRAMES];
    for (int i = 0; i < FRAMES; i++) {
        scroll_input(self);
        inputs[i] = memcpy(aligned_alloc(64, self->plan.input_bytes), self->input_buffer,
                           self->plan.input_bytes);
    }
    const picture expected = rig_expect(self);
    for (int threads = fewest_threads; threads <= most_threads; threads *= 2) {
        pyra_config config = self->config;
        config.size = sizeof config;
        config.backend = PYRA_BACKEND_CPU;
        config.threads = threads;
        pyra_engine *engine = NULL;
        pyra_error error;
        rig_require(pyra_open(&config, &engine, &error), &error);
        time_call_ms(engine, self, self->input_buffer);
        if (!is_as_expected(expected, self, 1))
            rig_require(FAIL(&error, PYRA_ERROR_DEVICE, "%s is not the reference's", name), &error);
        pyra_stats stats = {.size = sizeof stats};
        rig_require(pyra_get_stats(engine, &stats, &error), &error);
        printf("%-32s %7.3f ms   %s\n", name, median_ms(engine, self, inputs), stats.hardware);
        pyra_close(engine);
    }
    for (int i = 0; i < FRAMES; i++)
        free(inputs[i]);
    rig_close(self);
}

int main(int argc, char **argv)
{
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    if (!rig_use(cpu_tier_find(NULL)->name, NULL))
        return 77;
    const int threads = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        char name[64];
        if (name_job(&jobs[i], argc > 1 ? argv[1] : "", name))
            time_job(&jobs[i], name, LARGER(threads, 1), threads > 0 ? threads : usable_cores());
    }
    return 0;
}
