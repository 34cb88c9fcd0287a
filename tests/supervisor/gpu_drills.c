/* Drills in a running stream, whose every frame is compared with a run that had none. */
#include "gpu.h"
#include "sizes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define PICTURES 5
#define MOST_WINDOWS 16

/* The frames from one drill to the next. */
typedef struct window {
    int late, on_cpu, replayed;
    int64_t worst_ns;
} window;

typedef struct trial {
    pyra_engine *engine;
    pyra_image inputs[PICTURES], expected[PICTURES];
    uint64_t window_frames;
    window windows[MOST_WINDOWS];
    double largest_difference;
    int changed; /* frames that differ at all, though from the same back end */
    uint32_t last_flags;
} trial;

static void open_trial(trial *run, const pyra_config *config, uint64_t window_frames)
{
    *run = (trial){.window_frames = window_frames};
    pyra_config calm = *config;
    calm.rate_num = 0;
    calm.no_standby = 1;
    pyra_engine *reference = open_engine(&calm);
    for (int i = 0; i < PICTURES; i++) {
        run->inputs[i] = allocate_image(config->width, config->height, config->format);
        run->expected[i] = allocate_image(config->width, config->height, config->format);
        fill_frame(&run->inputs[i], (uint64_t)i);
        require(pyra_process(reference, &run->inputs[i], &run->expected[i], NULL), NULL);
    }
    pyra_close(reference);
    const int64_t began_ns = monotonic_ns();
    run->engine = open_engine(config);
    printf("open took %.0f ms on %s\n", (double)(monotonic_ns() - began_ns) / 1e6,
           stats_of(run->engine).hardware);
}

static void fill(void *user, const pyra_image *image, uint64_t index)
{
    const trial *run = user;
    pyra_image_copy(image, &run->inputs[index % PICTURES], NULL);
}

static void take(void *user, const pyra_frame *frame)
{
    trial *run = user;
    const double difference =
        largest_difference(frame->image, &run->expected[frame->tag % PICTURES]);
    run->largest_difference = LARGER(run->largest_difference, difference);
    run->changed += difference > 0 && (is_rehearsal || !(frame->flags & PYRA_FRAME_ON_CPU));
    run->last_flags = frame->flags;
    window *stretch = &run->windows[SMALLER(frame->tag / run->window_frames, MOST_WINDOWS - 1)];
    stretch->late += (frame->flags & PYRA_FRAME_LATE) != 0;
    stretch->on_cpu += (frame->flags & PYRA_FRAME_ON_CPU) != 0;
    stretch->replayed += (frame->flags & PYRA_FRAME_REPLAYED) != 0;
    stretch->worst_ns = LARGER(stretch->worst_ns, frame->latency_ns);
}

static pyra_stats run_trial(trial *run, uint64_t frames)
{
    stream_frames(run->engine, frames, &(frame_handlers){fill, take, run});
    const pyra_stats stats = stats_of(run->engine);
    printf("%" PRIu64 " in, %" PRIu64 " out, %" PRIu64 " late, %" PRIu64 " on the CPU, %" PRIu64
           " recoveries, %" PRIu64 " mismatches, largest difference %g LSB, %d changed, %s\n",
           stats.frames_in, stats.frames_out, stats.late, stats.frames_on_cpu, stats.recoveries,
           stats.mismatches, run->largest_difference, run->changed, pyra_health_name(stats.health));
    const int64_t began_ns = monotonic_ns();
    pyra_close(run->engine);
    printf("close took %.0f ms\n", (double)(monotonic_ns() - began_ns) / 1e6);
    for (int i = 0; i < PICTURES; i++) {
        free(run->inputs[i].data[0]);
        free(run->expected[i].data[0]);
    }
    return stats;
}

static void assert_unharmed(const trial *run, const pyra_stats *stats)
{
    assert_int_equal(stats->frames_out, stats->frames_in);
    assert_true(run->largest_difference <= 1 && run->changed == 0);
    assert_true(is_rehearsal || !(run->last_flags & PYRA_FRAME_ON_CPU));
}

static void print_window(const char *name, const window *stretch)
{
    printf("%-16s worst latency %6.2f ms, %d late, %d replayed, %d on the CPU\n", name,
           (double)stretch->worst_ns / 1e6, stretch->late, stretch->replayed, stretch->on_cpu);
}

static pyra_config paced_config(void)
{
    pyra_config config = config_under_test(1920, 1080);
    config.rate_num = 60;
    config.timing = PYRA_TIMING_RECORDED;
    return config;
}

/* Lateness depends on the machine, so it is printed and not asserted. */
void each_kind_of_fault_at_60_fps(void **state)
{
    (void)state;
    const pyra_drill kinds[] = {PYRA_DRILL_KILL, PYRA_DRILL_HANG, PYRA_DRILL_TRAP,
                                PYRA_DRILL_ILLEGAL_ADDRESS};
    const uint64_t drills = is_rehearsal ? 2 : 12, window_frames = is_rehearsal ? 60 : 150;
    const pyra_config config = paced_config();
    trial run;
    open_trial(&run, &config, window_frames);
    for (uint64_t i = 0; i < drills; i++)
        require(pyra_inject(run.engine, kinds[i % 4], (i + 1) * window_frames + 1, 0, NULL), NULL);
    const pyra_stats stats = run_trial(&run, (drills + 1) * window_frames);
    print_window("no fault", &run.windows[0]);
    for (uint64_t i = 0; i < drills; i++)
        print_window(pyra_drill_name(kinds[i % 4]), &run.windows[i + 1]);
    assert_unharmed(&run, &stats);
    assert_true(stats.recoveries >= (is_rehearsal ? 1 : drills));
}

void verification_catches_every_corruption(void **state)
{
    (void)state;
    for (pyra_isolation where = PYRA_ISOLATION_PROCESS; where <= PYRA_ISOLATION_NONE; where++) {
        /* Each one costs a worker its life, and a thread nothing. */
        const uint64_t drills = where == PYRA_ISOLATION_PROCESS ? 3 : 60;
        pyra_config config = config_under_test(1920, 1080);
        config.isolation = where;
        config.verify_every = 1;
        if (where == PYRA_ISOLATION_NONE)
            config.on_event = NULL;
        trial run;
        open_trial(&run, &config, 1000);
        require(pyra_inject(run.engine, PYRA_DRILL_CORRUPT, 7, 7, NULL), NULL);
        const pyra_stats stats = run_trial(&run, drills * 7 + 6);
        assert_true(run.largest_difference <= 1 && run.changed == 0);
        assert_in_range(stats.mismatches, is_rehearsal ? 1 : drills, drills);
    }
}

/* This spoils the process for CUDA, so it comes last. */
void a_fault_without_isolation_moves_the_work(void **state)
{
    (void)state;
    if (is_rehearsal)
        skip();
    pyra_config config = paced_config();
    config.isolation = PYRA_ISOLATION_NONE;
    trial run;
    open_trial(&run, &config, 30);
    require(pyra_inject(run.engine, PYRA_DRILL_TRAP, 31, 0, NULL), NULL);
    const pyra_stats stats = run_trial(&run, 240);
    print_window("trap in the host", &run.windows[1]);
    assert_unharmed(&run, &stats);
    assert_true(stats.recoveries == 1 && stats.isolation == PYRA_ISOLATION_PROCESS);
}
