#include "shared_rig.h"

#include "child.h"
#include "sizes.h"

#include <stdlib.h>

#define FRAMES_AHEAD 3

pyra_device *open_device(pyra_backend backend)
{
    const pyra_device_config config = {.size = sizeof config,
                                       .backend = backend,
                                       .isolation = PYRA_ISOLATION_PROCESS,
                                       .hang_timeout_ns = IS_SANITIZED ? 3 * NS_PER_S : 0,
                                       .restarts_per_minute = 60000};
    pyra_device *device = NULL;
    pyra_error error;
    require(pyra_device_open(&config, &device, &error), &error);
    return device;
}

void camera_describe(camera *self, pyra_device *device, int kind, int scale)
{
    static const struct {
        int width, height;
        pyra_format format;
        uint32_t rate;
        const char *effects;
    } kinds[] = {{40, 24, PYRA_FORMAT_GRAY, 60, "denoise detail"},
                 {37, 23, PYRA_FORMAT_GRAY16, 0, "detail:gain=2"},
                 {24, 31, PYRA_FORMAT_RGB24, 100, "tonemap"},
                 {64, 16, PYRA_FORMAT_BGRA, 30, "denoise"}};
    kind %= (int)COUNT_OF(kinds);
    *self = (camera){0};
    self->config = small_config(PYRA_ISOLATION_DEFAULT, &self->notes);
    self->config.backend = PYRA_BACKEND_AUTO;
    self->config.shared_device = device;
    self->config.no_checkpoints = 1; /* the twin can follow a restart, but not a checkpoint */
    self->config.width = kinds[kind].width * scale;
    self->config.height = kinds[kind].height * scale;
    self->config.format = kinds[kind].format;
    self->config.effects = kinds[kind].effects;
    self->config.rate_num = kinds[kind].rate;
    if (IS_SANITIZED) { /* which makes each worker's known-answer frame take seconds */
        self->config.effects = kind ? "detail" : "denoise";
        self->config.format = PYRA_FORMAT_GRAY;
        self->config.levels = 2;
    }
}

static pyra_config twin_config(const camera *self)
{
    pyra_config config = self->config;
    config.shared_device = NULL;
    config.backend = PYRA_BACKEND_CPU;
    config.rate_num = 0;
    config.on_event = NULL;
    return config;
}

void camera_open(camera *self)
{
    const pyra_config config = twin_config(self);
    self->twin = open_engine(&config);
    self->engine = open_engine(&self->config);
    self->input = allocate_image(config.width, config.height, config.format);
    self->expected = allocate_image(config.width, config.height, config.format);
}

static void check_frame(camera *self)
{
    pyra_frame *frame = receive_frame(self->engine);
    if (frame->flags & PYRA_FRAME_STATE_RESTARTED) {
        const pyra_config config = twin_config(self);
        require(pyra_reconfigure(self->twin, &config, NULL), NULL);
        self->restarts++;
    }
    fill_frame(&self->input, (uint64_t)self->frames);
    require(pyra_process(self->twin, &self->input, &self->expected, NULL), NULL);
    self->wrong += frame->tag != (uint64_t)self->frames ||
                   largest_difference(frame->image, &self->expected) > 1;
    self->frames++;
    pyra_release(self->engine, frame);
}

void camera_run(camera *self, int frames)
{
    int next = self->frames;
    do {
        for (; next - self->frames < FRAMES_AHEAD && frames > 0; frames--)
            submit_frame(self->engine, (uint64_t)next++);
        check_frame(self);
        frames = self->is_stopping ? 0 : frames;
    } while (frames > 0 || next != self->frames);
}

static void *run_until_stopped(void *self)
{
    camera_run(self, INT32_MAX);
    return NULL;
}

void camera_start(camera *self)
{
    assert_int_equal(pthread_create(&self->thread, NULL, run_until_stopped, self), 0);
}

void camera_stop(camera *self)
{
    self->is_stopping = true;
    pthread_join(self->thread, NULL);
    self->is_stopping = false;
}

void camera_close(camera *self)
{
    pyra_close(self->engine);
    pyra_close(self->twin);
    free(self->input.data[0]);
    free(self->expected.data[0]);
    assert_true(self->frames > 0);
    assert_int_equal(self->wrong, 0);
}

void await_workers(camera *cameras, int count, uint64_t recoveries)
{
    for (const camera *each = cameras; each < cameras + count; each++) {
        assert_eventually(stats_of(each->engine).recoveries >= recoveries);
        assert_eventually(stats_of(each->engine).worker_count == 2);
    }
}

void drill_camera(camera *cameras, int count, int victim, pyra_drill drill)
{
    camera *self = &cameras[victim];
    const uint64_t before = stats_of(self->engine).recoveries;
    /* It does nothing to a frame that the CPU is covering for. */
    for (int waited_ms = 0; stats_of(self->engine).recoveries == before; waited_ms++) {
        assert_true(waited_ms < 60000);
        if (waited_ms % 5000 == 0)
            require(pyra_inject(self->engine, drill, 0, 0, NULL), NULL);
        sleep_ms(1);
    }
    await_workers(cameras, count, 1);
}
