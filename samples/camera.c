/* A camera loop on the streaming API: one thread polls the sensor and the engine, and blocks on
 * neither. A timer and a drawn pattern stand in for the sensor. */
#include <pyrapipe/pyrapipe.h>

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum { WIDTH = 640, HEIGHT = 480, BITS = 12, FPS = 30, FRAMES = 60 };

static int open_sensor(void)
{
    const struct timespec period = {.tv_nsec = 1000000000 / FPS};
    const int sensor = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
    timerfd_settime(sensor, 0, &(struct itimerspec){period, period}, NULL);
    return sensor;
}

/* Writes straight into the engine's memory, so the frame is never copied on the host. */
static void read_sensor(const pyra_image *image, int number)
{
    for (int y = 0; y < image->height; y++) {
        uint16_t *row = (uint16_t *)((char *)image->data[0] + y * image->stride_bytes[0]);
        for (int x = 0; x < image->width; x++)
            row[x] = (uint16_t)(500 + 4 * x + ((x + number) / 8 + y / 8) % 2 * 40);
    }
}

static pyra_status capture(pyra_engine *engine, int number, pyra_error *error)
{
    pyra_frame *frame = NULL;
    const pyra_status status = pyra_acquire(engine, 0, &frame, error);
    if (status == PYRA_AGAIN) /* every frame is in use, and a sensor cannot wait */
        return pyra_skip(engine, error);
    if (status != PYRA_OK)
        return status;
    read_sensor(frame->image, number);
    frame->tag = (uint64_t)number;
    return pyra_submit(engine, frame, error);
}

static pyra_status display(pyra_engine *engine, pyra_error *error)
{
    pyra_frame *frame = NULL;
    const pyra_status status = pyra_receive(engine, 0, &frame, error);
    if (status < 0) { /* this frame alone has failed, and the next will follow */
        (void)fprintf(stderr, "camera: %s\n", error->message);
        return PYRA_OK;
    }
    if (status == PYRA_OK) {
        if (frame->tag % FPS == 0)
            printf("frame %" PRIu64 " took %.2f ms\n", frame->tag, (double)frame->latency_ns / 1e6);
        pyra_release(engine, frame);
    }
    return status;
}

static pyra_status run(pyra_engine *engine, int sensor, pyra_error *error)
{
    struct pollfd ready[] = {{.fd = sensor, .events = POLLIN},
                             {.fd = pyra_receive_descriptor(engine), .events = POLLIN}};
    pyra_status status = PYRA_OK;
    for (int captured = 0; status == PYRA_OK || status == PYRA_AGAIN;) {
        if (poll(ready, 2, -1) <= 0)
            continue;
        uint64_t ticks = 0;
        if (ready[1].revents) {
            status = display(engine, error);
        } else if (read(sensor, &ticks, sizeof ticks) > 0) {
            status = capture(engine, ++captured, error);
            if (captured == FRAMES / 2 && status == PYRA_OK) /* the operator turns a knob */
                status = pyra_set(engine, 1, "gain=3", error);
            if (captured == FRAMES) {
                ready[0].fd = -1;
                pyra_finish(engine, PYRA_FINISH_ON_TIME);
            }
        }
    }
    return status;
}

static void log_event(void *user, const pyra_event *event)
{
    (void)user;
    (void)fprintf(stderr, "camera: %s\n", event->message);
}

int main(void)
{
    const pyra_config config = {.size = sizeof config,
                                .width = WIDTH,
                                .height = HEIGHT,
                                .format = PYRA_FORMAT_GRAY16,
                                .bits = BITS,
                                .output_format = PYRA_FORMAT_GRAY, /* for the display */
                                .effects = "denoise detail",
                                .rate_num = FPS,
                                .overrun = PYRA_OVERRUN_DROP_OLDEST,
                                .on_event = log_event};
    pyra_engine *engine = NULL;
    pyra_error error;
    pyra_stats stats = {.size = sizeof stats};
    pyra_status status = pyra_open(&config, &engine, &error);
    if (status == PYRA_OK) {
        const int sensor = open_sensor();
        status = run(engine, sensor, &error);
        close(sensor);
    }
    if (status == PYRA_END)
        status = pyra_get_stats(engine, &stats, &error);
    pyra_close(engine);
    if (status != PYRA_OK) {
        (void)fprintf(stderr, "camera: %s\n", error.message);
        return 1;
    }
    printf("%" PRIu64 " frames in, %" PRIu64 " out at %.1f fps, %" PRIu64 " late\n",
           stats.frames_in, stats.frames_out, stats.fps, stats.late);
    return 0;
}
