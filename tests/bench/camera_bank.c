#include "camera_bank.h"

#include "clock.h"
#include "frames.h"
#include "sizes.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#define PICTURES 4     /* which each camera shows in turn, from a start of its own */
#define YOUNG_FRAMES 3 /* after a restart of the effect state, each is checked */
#define SETTLED_AGE 90 /* and from here on, one in so many */
#define CHECK_EVERY 31
#define FRAMES_AHEAD 4

typedef struct camera {
    pyra_engine *engine;
    pthread_t thread;
    uint64_t next_tag, age;
} camera;

static pyra_config settings;
static pyra_image pictures[PICTURES];
static pyra_image expected[YOUNG_FRAMES + 1][PICTURES]; /* by age, and then once settled */
static camera cameras[MAX_CAMERAS];
static int camera_count, running;
static bool has_pixels;
static atomic_bool is_stopping;
static int64_t origin_ns, start_ns;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static camera_tally tally;

void sleep_until(int64_t time_ns)
{
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                    &(struct timespec){time_ns / NS_PER_S, time_ns % NS_PER_S}, NULL);
}

static pyra_image plane_of(const pyra_image *image, int plane)
{
    pyra_image part = *image;
    part.format = PYRA_FORMAT_GRAY;
    part.height = plane ? image->height / 2 : image->height;
    part.data[0] = image->data[plane];
    part.stride_bytes[0] = image->stride_bytes[plane];
    return part;
}

static void compute_expected(int first)
{
    pyra_config config = {.size = sizeof config,
                          .width = settings.width,
                          .height = settings.height,
                          .format = settings.format,
                          .effects = settings.effects,
                          .backend = PYRA_BACKEND_CPU};
    pyra_engine *engine = NULL;
    pyra_error error;
    require(pyra_open(&config, &engine, &error), &error);
    for (int age = 0; age < (first ? YOUNG_FRAMES : SETTLED_AGE); age++) {
        const int picture = (first + age) % PICTURES;
        const pyra_image *result = &expected[SMALLER(age, YOUNG_FRAMES)][picture];
        require(pyra_process(engine, &pictures[picture], result, &error), &error);
    }
    pyra_close(engine);
}

void bank_prepare(const pyra_config *config)
{
    settings = *config;
    origin_ns = monotonic_ns();
    for (int picture = 0; picture < PICTURES; picture++) {
        pictures[picture] = allocate_image(config->width, config->height, config->format);
        for (int plane = 0; plane < 2; plane++) {
            const pyra_image part = plane_of(&pictures[picture], plane);
            fill_frame(&part, (uint64_t)(2 * picture + plane) << 32);
        }
        for (int age = 0; age <= YOUNG_FRAMES; age++)
            expected[age][picture] = allocate_image(config->width, config->height, config->format);
    }
    for (int first = 0; first < PICTURES; first++)
        compute_expected(first);
}

pyra_status bank_add(pyra_engine **engine, pyra_error *error)
{
    const pyra_status status = pyra_open(&settings, engine, error);
    if (status == PYRA_OK)
        cameras[camera_count] = (camera){.engine = *engine, .next_tag = (uint64_t)camera_count};
    camera_count += status == PYRA_OK;
    return status;
}

void bank_close(void)
{
    while (camera_count > 0)
        pyra_close(cameras[--camera_count].engine);
}

static void capture(camera *self, int64_t not_before_ns)
{
    pyra_frame *frame = NULL;
    pyra_error error;
    require(pyra_acquire(self->engine, PYRA_FOREVER, &frame, &error), &error);
    frame->tag = self->next_tag++;
    if (has_pixels)
        pyra_image_copy(frame->image, &pictures[frame->tag % PICTURES], NULL);
    if (not_before_ns)
        sleep_until(not_before_ns);
    require(pyra_submit(self->engine, frame, &error), &error);
}

static bool is_right(const pyra_image *image, const pyra_image *reference)
{
    for (int plane = 0; plane < 2; plane++) {
        const pyra_image one = plane_of(image, plane), other = plane_of(reference, plane);
        if (largest_difference(&one, &other) > 1)
            return false;
    }
    return true;
}

static void display(camera *self, uint64_t tag)
{
    pyra_frame *frame = NULL;
    const bool has_come =
        pyra_receive(self->engine, 60 * NS_PER_S, &frame, NULL) == PYRA_OK && frame->tag == tag;
    const uint32_t flags = has_come ? frame->flags : 0;
    if (flags & PYRA_FRAME_STATE_RESTARTED)
        self->age = 0;
    else if (flags & PYRA_FRAME_ON_CPU &&
             stats_of(self->engine).checkpoints) /* from a checkpoint of any age */
        self->age = YOUNG_FRAMES;
    const uint64_t age = self->age++;
    const bool checks = has_come && has_pixels &&
                        (age < YOUNG_FRAMES || (age >= SETTLED_AGE && tag % CHECK_EVERY == 0));
    const bool is_wrong =
        checks && !is_right(frame->image, &expected[SMALLER(age, YOUNG_FRAMES)][tag % PICTURES]);
    pthread_mutex_lock(&lock);
    tally.frames++;
    tally.lost += !has_come;
    tally.late += (flags & PYRA_FRAME_LATE) != 0;
    tally.on_cpu += (flags & PYRA_FRAME_ON_CPU) != 0;
    tally.replayed += (flags & PYRA_FRAME_REPLAYED) != 0;
    tally.restarts += (flags & PYRA_FRAME_STATE_RESTARTED) != 0;
    tally.checked += checks;
    tally.wrong += is_wrong;
    tally.worst_latency_ns = LARGER(tally.worst_latency_ns, has_come ? frame->latency_ns : 0);
    pthread_mutex_unlock(&lock);
    if (frame)
        pyra_release(self->engine, frame);
}

/* The engine sets the pace. Its ticks count from the first submit. */
static void *run_camera(void *argument)
{
    camera *self = argument;
    uint64_t tag = self->next_tag;
    for (int i = 0; i < FRAMES_AHEAD; i++)
        capture(self, start_ns);
    while (tag != self->next_tag) {
        display(self, tag++);
        if (!is_stopping)
            capture(self, 0);
    }
    return NULL;
}

void bank_start(int count, bool with_pixels)
{
    const int64_t tick = (monotonic_ns() - origin_ns) * CAMERA_FPS / NS_PER_S + 3;
    start_ns = origin_ns + tick * NS_PER_S / CAMERA_FPS;
    has_pixels = with_pixels;
    is_stopping = false;
    for (running = 0; running < count; running++)
        require(pthread_create(&cameras[running].thread, NULL, run_camera, &cameras[running])
                    ? PYRA_ERROR_SYSTEM
                    : PYRA_OK,
                NULL);
}

void bank_stop(void)
{
    is_stopping = true;
    while (running > 0)
        pthread_join(cameras[--running].thread, NULL);
}

camera_tally bank_tally(void)
{
    pthread_mutex_lock(&lock);
    const camera_tally taken = tally;
    tally = (camera_tally){0};
    pthread_mutex_unlock(&lock);
    return taken;
}
