/* Several cameras on one shared device, so that one worker and one standby serve them all. Each has
 * a thread, a size and a rate of its own, and the last comes late and leaves early. A drawn pattern
 * stands in for the sensors. */
#include <pyrapipe/device.h>

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct camera {
    const char *name, *effects;
    int width, height;
    pyra_format format;
    uint32_t fps;
    unsigned first_second, seconds;
    pyra_device *device;
    pthread_t thread;
    pyra_status status;
} camera;

static void read_sensor(const pyra_image *image, uint32_t number)
{
    const size_t row_bytes = pyra_plane_row_bytes(image->format, 0, image->width);
    for (int y = 0; y < image->height; y++)
        memset((char *)image->data[0] + y * image->stride_bytes[0],
               100 + (y + (int)number) / 8 % 2 * 20, row_bytes);
}

/* The engine sets the pace, since each frame waits for its tick. */
static pyra_status run_frame(pyra_engine *engine, uint32_t number, pyra_error *error)
{
    pyra_frame *frame = NULL;
    pyra_status status = pyra_acquire(engine, PYRA_FOREVER, &frame, error);
    if (status != PYRA_OK)
        return status;
    read_sensor(frame->image, number);
    status = pyra_submit(engine, frame, error);
    if (status == PYRA_OK)
        status = pyra_receive(engine, PYRA_FOREVER, &frame, error);
    if (status == PYRA_OK) /* here a real program would show frame->image */
        pyra_release(engine, frame);
    return status;
}

static void log_event(void *user, const pyra_event *event)
{
    const camera *self = user;
    (void)fprintf(stderr, "%s: %s\n", self->name, event->message);
}

static void *run_camera(void *argument)
{
    camera *self = argument;
    const pyra_config config = {.size = sizeof config,
                                .width = self->width,
                                .height = self->height,
                                .format = self->format,
                                .effects = self->effects,
                                .rate_num = self->fps,
                                .on_event = log_event,
                                .user = self,
                                .shared_device = self->device};
    sleep(self->first_second);
    pyra_engine *engine = NULL;
    pyra_error error;
    pyra_stats stats = {.size = sizeof stats};
    self->status = pyra_open(&config, &engine, &error);
    for (uint32_t number = 0; number < self->seconds * self->fps && self->status == PYRA_OK;
         number++)
        self->status = run_frame(engine, number, &error);
    if (self->status == PYRA_OK)
        self->status = pyra_get_stats(engine, &stats, &error);
    pyra_close(engine);
    if (self->status == PYRA_OK)
        printf("%s: %" PRIu64 " frames out, %" PRIu64 " late, in worker %d\n", self->name,
               stats.frames_out, stats.late, stats.worker_pids[0]);
    else
        (void)fprintf(stderr, "%s: %s\n", self->name, error.message);
    return NULL;
}

int main(void)
{
    camera cameras[] = {{"door", "denoise detail", 640, 480, PYRA_FORMAT_GRAY, 30, .seconds = 3},
                        {"yard", "tonemap", 320, 240, PYRA_FORMAT_RGB24, 25, .seconds = 3},
                        {"gate", "detail:gain=2.5", 640, 360, PYRA_FORMAT_GRAY16, 60,
                         .first_second = 1, .seconds = 1}};
    /* With PROCESS there are workers even where there is no card. */
    const pyra_device_config config = {.size = sizeof config, .isolation = PYRA_ISOLATION_PROCESS};
    pyra_device *device = NULL;
    pyra_error error;
    if (pyra_device_open(&config, &device, &error) != PYRA_OK) {
        (void)fprintf(stderr, "cameras: %s\n", error.message);
        return 1;
    }
    const size_t count = sizeof cameras / sizeof *cameras;
    size_t started = 0;
    for (; started < count; started++) {
        cameras[started].device = device;
        if (pthread_create(&cameras[started].thread, NULL, run_camera, &cameras[started]) != 0)
            break;
    }
    int has_failed = started < count;
    for (size_t i = 0; i < started; i++) {
        pthread_join(cameras[i].thread, NULL);
        has_failed |= cameras[i].status != PYRA_OK;
    }
    pyra_device_close(device);
    return has_failed;
}
