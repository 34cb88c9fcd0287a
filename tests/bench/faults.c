/* What a viewer sees of a fault, through the public API alone. It has ten deliberate device faults,
 * and one more for the CSV: frame, dB without faults, with them, and without checkpoints as well.
 *
 *     bench-faults quality [CSV]   720p60: each frame's PSNR, beside a run without faults
 *     bench-faults lateness        4K60, and eight cameras of 1080p60, with PYRA_IF_LATE_REDUCE
 *     bench-faults cost            host-to-host throughput with checkpoints and without
 *
 * A last argument "cpu" rehearses it on CPU workers, with kills for the device faults. */
#include "clock.h"
#include "frames.h"
#include "sizes.h"

#include <pyrapipe/device.h>

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FRAMES 300
#define NOISE_STEPS 10
#define NOISE_SHIFTS 65536
#define CAMERAS 8

static bool on_cpu;

static pyra_config config_for(const char *effects, int height)
{
    height /= on_cpu ? 6 : 1;
    return (pyra_config){.size = sizeof(pyra_config),
                         .width = height * 16 / 9,
                         .height = height,
                         .format = PYRA_FORMAT_NV12,
                         .range = PYRA_RANGE_LIMITED,
                         .effects = effects,
                         .rate_num = 60,
                         .timing = PYRA_TIMING_RECORDED,
                         .backend = on_cpu ? PYRA_BACKEND_CPU : PYRA_BACKEND_CUDA,
                         .isolation = PYRA_ISOLATION_PROCESS};
}

static pyra_engine *open_config(const pyra_config *config)
{
    pyra_engine *engine = NULL;
    pyra_error error;
    require(pyra_open(config, &engine, &error), &error);
    return engine;
}

static void inject(pyra_engine *engine, pyra_drill drill, uint64_t number)
{
    require(pyra_inject(engine, on_cpu ? PYRA_DRILL_KILL : drill, number, 0, NULL), NULL);
}

/* A still texture, crossed by a brighter band, under noise that is new in each frame. */
typedef struct scene {
    pyra_image still;
    int8_t *noise;
    double decibels[FRAMES];
    uint32_t flags[FRAMES];
} scene;

static int truth_at(const scene *self, int x, int y, uint64_t number)
{
    const bool is_in_band = (uint64_t)x - 3 * number % (uint64_t)self->still.width < 60;
    return ((const uint8_t *)self->still.data[0])[y * self->still.width + x] + 40 * is_in_band;
}

static void draw_scene(scene *self, const pyra_config *config)
{
    self->still = allocate_image(config->width, config->height, PYRA_FORMAT_GRAY);
    const size_t pixels = (size_t)config->width * (size_t)config->height;
    for (size_t i = 0; i < pixels; i++) {
        const size_t row = i / (size_t)config->width;
        const double x = (double)(i % (size_t)config->width), y = (double)row;
        ((uint8_t *)self->still.data[0])[i] =
            (uint8_t)(110 + 35 * sin(x / 37) * cos(y / 23) + 14 * sin(x * x / 3000 + y / 3));
    }
    self->noise = malloc(2 * pixels + NOISE_SHIFTS);
    require(self->noise ? PYRA_OK : PYRA_ERROR_MEMORY, NULL);
    uint64_t seed = 1;
    for (size_t i = 0; i < 2 * pixels + NOISE_SHIFTS; i++) {
        double sum = -6;
        for (int draw = 0; draw < 12; draw++)
            sum += (double)(next_random(&seed) >> 11) * 0x1p-53;
        self->noise[i] = (int8_t)lround(NOISE_STEPS * sum);
    }
}

static void fill_noisy(void *user, const pyra_image *image, uint64_t number)
{
    const scene *self = user;
    const int8_t *noise = self->noise + next_random(&(uint64_t){number}) % NOISE_SHIFTS;
    for (int plane = 0; plane < 2; plane++) {
        for (int y = 0; y < image->height >> plane; y++, noise += image->width) {
            uint8_t *row = (uint8_t *)image->data[plane] + y * image->stride_bytes[plane];
            for (int x = 0; x < image->width; x++)
                row[x] = (uint8_t)((plane ? 128 : truth_at(self, x, y, number)) + noise[x]);
        }
    }
}

static void score(void *user, const pyra_frame *frame)
{
    scene *self = user;
    const pyra_image *image = frame->image;
    int64_t squares = 0;
    for (int y = 0; y < image->height; y++) {
        const uint8_t *row = (uint8_t *)image->data[0] + y * image->stride_bytes[0];
        for (int x = 0; x < image->width; x++) {
            const int64_t error = row[x] - truth_at(self, x, y, frame->tag);
            squares += error * error;
        }
    }
    self->decibels[frame->tag] =
        10 * log10(65025.0 * image->width * image->height / (double)squares);
    self->flags[frame->tag] = frame->flags;
}

static void play(scene *self, pyra_engine *engine)
{
    stream_frames(engine, FRAMES, &(frame_handlers){fill_noisy, score, self});
    pyra_close(engine);
}

static void measure_quality(const char *effects, FILE *table)
{
    static const pyra_drill drills[] = {PYRA_DRILL_KILL, PYRA_DRILL_TRAP,
                                        PYRA_DRILL_ILLEGAL_ADDRESS};
    static const int firsts[] = {50, 110, 220, FRAMES};
    pyra_config config = config_for(effects, 720);
    static scene calm, struck, bare;
    draw_scene(&calm, &config);
    bare = struck = calm;
    pyra_engine *engine = open_config(&config);
    for (size_t i = 0; i < COUNT_OF(drills); i++)
        inject(engine, drills[i], (uint64_t)firsts[i] + 1);
    play(&struck, engine);
    if (table) {
        config.no_checkpoints = 1;
        engine = open_config(&config);
        inject(engine, drills[2], (uint64_t)firsts[2] + 1);
        play(&bare, engine);
    }
    config.rate_num = 0;
    play(&calm, open_config(&config));
    for (size_t i = 0; i < COUNT_OF(drills); i++) {
        double worst = 0;
        int on_the_cpu = 0, late = 0, restarted = 0;
        for (int frame = firsts[i]; frame < firsts[i + 1]; frame++) {
            worst = fmax(worst, calm.decibels[frame] - struck.decibels[frame]);
            on_the_cpu += (struck.flags[frame] & PYRA_FRAME_ON_CPU) != 0;
            late += (struck.flags[frame] & PYRA_FRAME_LATE) != 0;
            restarted += (struck.flags[frame] & PYRA_FRAME_STATE_RESTARTED) != 0;
        }
        printf("%-20s %-16s worst frame %.3f dB below %.1f; %d on the CPU, %d late, %d restarted\n",
               effects, pyra_drill_name(drills[i]), worst, calm.decibels[firsts[i]], on_the_cpu,
               late, restarted);
    }
    for (int frame = 0; table && frame < FRAMES; frame++)
        (void)fprintf(table, "%d,%.2f,%.2f,%.2f\n", frame, calm.decibels[frame],
                      struck.decibels[frame], bare.decibels[frame]);
    free(calm.still.data[0]);
    free(calm.noise);
}

enum { CALM, ILLEGAL_ADDRESSES, STOPPED, PARTS };
static const uint64_t part_ends[PARTS] = {60, 300, 360};

typedef struct camera {
    pyra_engine *engine;
    pthread_t thread;
    double last_mean;
    struct part {
        int frames, late, reduced, on_cpu;
        int64_t worst_ns;
        double largest_step; /* of the mean luma, from one frame to the next */
    } parts[PARTS];
} camera;

static void take(void *user, const pyra_frame *frame)
{
    camera *self = user;
    const pyra_image *image = frame->image;
    struct part *part = &self->parts[(frame->tag >= part_ends[0]) + (frame->tag >= part_ends[1])];
    uint64_t sum = 0, count = 0;
    for (int y = 0; y < image->height; y += 31)
        for (int x = 0; x < image->width; x++, count++)
            sum += ((uint8_t *)image->data[0])[y * image->stride_bytes[0] + x];
    const double mean = (double)sum / (double)LARGER(count, 1);
    part->largest_step =
        fmax(part->largest_step, frame->tag > 10 ? fabs(mean - self->last_mean) : 0);
    self->last_mean = mean;
    part->frames++;
    part->late += (frame->flags & PYRA_FRAME_LATE) != 0;
    part->reduced += (frame->flags & PYRA_FRAME_REDUCED) != 0;
    part->on_cpu += (frame->flags & PYRA_FRAME_ON_CPU) != 0;
    part->worst_ns = LARGER(part->worst_ns, frame->latency_ns);
}

static void *run_camera(void *argument)
{
    camera *self = argument;
    stream_frames(self->engine, part_ends[PARTS - 1],
                  &(frame_handlers){.take = take, .user = self});
    return NULL;
}

/* A camera writes into the slots by DMA, so they are filled beforehand. */
static void fill_slots(pyra_engine *engine)
{
    pyra_frame *frames[PYRA_MAX_QUEUE_FRAMES];
    int count = 0;
    for (; pyra_acquire(engine, 0, &frames[count], NULL) == PYRA_OK; count++)
        fill_frame(frames[count]->image, (uint64_t)count);
    while (count > 0)
        pyra_release(engine, frames[--count]);
}

static void stop_both_workers(pyra_engine *engine)
{
    while (stats_of(engine).frames_out < part_ends[1] + 10)
        usleep(1000);
    const pyra_stats stats = stats_of(engine);
    for (int turn = 0; turn < 2; turn++) {
        for (int i = 0; i < stats.worker_count; i++)
            kill(stats.worker_pids[i], turn ? SIGCONT : SIGSTOP);
        usleep(turn ? 0 : 180000);
    }
}

static void measure_lateness(const char *effects, int height, int count)
{
    pyra_config config = config_for(effects, height);
    config.if_late = PYRA_IF_LATE_REDUCE;
    const pyra_device_config shared = {sizeof shared, config.backend,
                                       .isolation = config.isolation};
    if (count > 1)
        require(pyra_device_open(&shared, &config.shared_device, NULL), NULL);
    camera cameras[CAMERAS] = {0};
    for (int i = 0; i < count; i++)
        fill_slots(cameras[i].engine = open_config(&config));
    pyra_device_close(config.shared_device);
    usleep(count > 1 ? 1500000 : 0); /* for the standby and the covers, which follow */
    inject(cameras->engine, PYRA_DRILL_ILLEGAL_ADDRESS, part_ends[0] + 1);
    inject(cameras->engine, PYRA_DRILL_ILLEGAL_ADDRESS, (part_ends[0] + part_ends[1]) / 2);
    for (int i = 0; i < count; i++)
        require(pthread_create(&cameras[i].thread, NULL, run_camera, &cameras[i])
                    ? PYRA_ERROR_SYSTEM
                    : PYRA_OK,
                NULL);
    stop_both_workers(cameras->engine);
    for (int i = 0; i < count; i++)
        pthread_join(cameras[i].thread, NULL);
    static const char *const names[PARTS] = {"no fault", "two illegal addresses",
                                             "both stopped for 180 ms"};
    for (int index = 0; index < PARTS; index++) {
        struct part all = {0};
        for (const camera *each = cameras; each < cameras + count; each++) {
            const struct part *part = &each->parts[index];
            all = (struct part){all.frames + part->frames,
                                all.late + part->late,
                                all.reduced + part->reduced,
                                all.on_cpu + part->on_cpu,
                                LARGER(all.worst_ns, part->worst_ns),
                                fmax(all.largest_step, part->largest_step)};
        }
        const int sent = count * (int)(part_ends[index] - (index ? part_ends[index - 1] : 0));
        printf("%d x %dp %-15s %-24s %d lost, %d late, %d reduced, %d on the CPU of %d; worst %.1f "
               "ms; "
               "luma steps by %.2f\n",
               count, config.height, effects, names[index], sent - all.frames, all.late,
               all.reduced, all.on_cpu, sent, (double)all.worst_ns / 1e6, all.largest_step);
    }
    for (int i = 0; i < count; i++)
        pyra_close(cameras[i].engine);
}

/* With a deadline, or there would be none. Without a rate, the engine is saturated. */
static void measure_cost(int queue_frames, uint32_t rate)
{
    double best[2] = {0};
    int64_t p99_ns[2] = {INT64_MAX, INT64_MAX};
    uint64_t checkpoints = 0;
    for (int round = 0; round < 4; round++) {
        pyra_config config = config_for("denoise detail", 1080);
        config.rate_num = rate;
        config.deadline_ns = NS_PER_S;
        config.queue_frames = queue_frames;
        config.no_checkpoints = round % 2;
        pyra_engine *engine = open_config(&config);
        fill_slots(engine);
        const uint64_t frames = on_cpu ? 50 : rate ? rate / 2 : 1500;
        const int64_t began_ns = monotonic_ns();
        stream_frames(engine, frames, &(frame_handlers){0});
        best[round % 2] =
            fmax(best[round % 2], (double)frames * 1e9 / (double)(monotonic_ns() - began_ns));
        const pyra_stats stats = stats_of(engine);
        checkpoints = LARGER(checkpoints, stats.checkpoints);
        p99_ns[round % 2] = SMALLER(p99_ns[round % 2], stats.latency_p99_ns);
        pyra_close(engine);
    }
    printf("1080p denoise detail, queue %d, rate %4u: %.0f fps and p99 %.2f ms with %" PRIu64
           " checkpoints, %.0f and %.2f without\n",
           queue_frames, rate, best[0], (double)p99_ns[0] / 1e6, checkpoints, best[1],
           (double)p99_ns[1] / 1e6);
}

int main(int argc, char **argv)
{
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    on_cpu = strcmp(argv[argc - 1], "cpu") == 0;
    argc -= on_cpu;
    pyra_device_info card = {.size = sizeof card};
    if (!on_cpu && (pyra_device_query(0, &card, NULL) != PYRA_OK || !card.usable)) {
        puts("skipped: no usable CUDA device");
        return 77;
    }
    if (argc < 2 || strcmp(argv[1], "quality") == 0) {
        FILE *table = argc > 2 ? fopen(argv[2], "we") : NULL;
        require(table || argc < 3 ? PYRA_OK : PYRA_ERROR_SYSTEM, NULL);
        measure_quality("denoise:sigma=0.04", table);
        measure_quality("clean", NULL);
        require(table && fclose(table) ? PYRA_ERROR_SYSTEM : PYRA_OK, NULL);
    }
    if (argc < 2 || strcmp(argv[1], "lateness") == 0) {
        measure_lateness("denoise detail", 2160, 1);
        measure_lateness("clean display", 2160, 1);
        measure_lateness("denoise detail", 1080, CAMERAS);
    }
    if (argc < 2 || strcmp(argv[1], "cost") == 0) {
        measure_cost(8, 0);
        measure_cost(1, 0);
        measure_cost(8, 500);
    }
    return 0;
}
