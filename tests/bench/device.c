/* Frames that are already on the card: the median time between events around one graph replay, over
 * 16 rotating frames. A result that differs from the CPU's is not reported.
 *
 *     bench-device [FILTER [PLUGIN-FOLDER]]
 */
#include "jobs.h"

#include "program.h"
#include "sizes.h"

#define FRAMES 16
#define REPLAYS 400

static const bench_job jobs[] = {
    {"detail", 1920, 1080, PYRA_FORMAT_GRAY16, 1},
    {"detail", 3840, 2160, PYRA_FORMAT_GRAY16, 1},
    {"detail", 7680, 4320, PYRA_FORMAT_GRAY16, 1},
    {"detail", 3840, 2160, PYRA_FORMAT_NV12, 1},
    {"detail", 3840, 2160, PYRA_FORMAT_RGB24, 1},
    {"detail", 3840, 2160, PYRA_FORMAT_MONO12P, 1},
    {"detail", 3840, 2160, PYRA_FORMAT_Y12P, 1},
    {"detail", 3840, 2160, PYRA_FORMAT_BAYER_RGGB8, 1},
    {"detail", 3840, 2160, PYRA_FORMAT_BAYER_RGGB16, 1},
    {"detail", 3840, 2160, PYRA_FORMAT_BAYER_RGGB12P, 1},
    {"detail", 3840, 2160, PYRA_FORMAT_YUYV422, 1},
    {"detail", 3840, 2160, PYRA_FORMAT_RGBA64, 1},
    {"tonemap", 3840, 2160, PYRA_FORMAT_RGB48, 1},
    {"fuse", 1920, 1080, PYRA_FORMAT_RGB24, 3},
    {"denoise", 3840, 2160, PYRA_FORMAT_GRAY16, 1},
    {"denoise", 1920, 1080, PYRA_FORMAT_NV12, 1},
    {"denoise", 3840, 2160, PYRA_FORMAT_NV12, 1},
    {"denoise detail", 3840, 2160, PYRA_FORMAT_BGRA, 1},
    {"denoise detail", 3840, 2160, PYRA_FORMAT_RGBA64, 1},
    {"clean", 3840, 2160, PYRA_FORMAT_GRAY, 1},
    {"clean", 3840, 2160, PYRA_FORMAT_NV12, 1},
    {"display", 3840, 2160, PYRA_FORMAT_GRAY16, 1},
    {"clean display", 3840, 2160, PYRA_FORMAT_GRAY16, 1},
};

static cuda_device card;
static pyra_error error;
static CUstream stream;
static CUevent marks[REPLAYS + 1];

#define MUST(status) rig_require(status, &error)
#define DRIVER(name, ...) MUST(CUDA_CALL(&card, &error, name, __VA_ARGS__))

typedef struct loaded_job {
    cuda_program program;
    cuda_buffer inputs[FRAMES], outputs[FRAMES], places[BUFFER_COUNT];
    CUgraphExec graphs[FRAMES];
} loaded_job;

static void replay(const loaded_job *job, int frame)
{
    DRIVER(cuGraphLaunch, job->graphs[frame], stream);
}

static void copy(const loaded_job *job, int frame)
{
    DRIVER(cuMemcpyDtoDAsync, job->outputs[frame].address, job->inputs[frame].address,
           SMALLER(job->inputs[frame].bytes, job->outputs[frame].bytes), stream);
}

static double median_us(const loaded_job *job, void (*enqueue)(const loaded_job *, int))
{
    for (int i = -REPLAYS / 2; i < REPLAYS; i++) { /* warmed up first */
        if (i >= 0)
            DRIVER(cuEventRecord, marks[i], stream);
        enqueue(job, (i + REPLAYS) % FRAMES);
    }
    DRIVER(cuEventRecord, marks[REPLAYS], stream);
    DRIVER(cuStreamSynchronize, stream);
    double times_us[REPLAYS];
    for (int i = 0; i < REPLAYS; i++) {
        float elapsed_ms;
        DRIVER(cuEventElapsedTime, &elapsed_ms, marks[i], marks[i + 1]);
        times_us[i] = 1000.0 * elapsed_ms;
    }
    return median(times_us, REPLAYS);
}

static void load(loaded_job *job, const rig *self)
{
    MUST(program_open(&job->program, &card, &self->plan, stream, &error));
    MUST(program_set_constants(&job->program, self->constants, stream, &error));
    cuda_binding binding;
    for (int place = 0; place < BUFFER_COUNT; place++) {
        binding.buffers[place] = &job->places[place];
        MUST(buffer_allocate(&card, &job->places[place],
                             plan_place_bytes(&self->plan, place, false), stream, &error));
    }
    if (self->calibration.table)
        DRIVER(cuMemcpyHtoDAsync, job->places[BUFFER_CALIBRATION].address, self->calibration.table,
               job->places[BUFFER_CALIBRATION].bytes, stream);
    for (int i = 0; i < FRAMES; i++) {
        scroll_input(self);
        MUST(buffer_allocate(&card, &job->inputs[i], self->plan.input_bytes, stream, &error));
        MUST(buffer_allocate(&card, &job->outputs[i], self->plan.output_bytes, stream, &error));
        DRIVER(cuMemcpyHtoDAsync, job->inputs[i].address, self->input_buffer,
               self->plan.input_bytes, stream);
        DRIVER(cuStreamSynchronize, stream);
        for (plan_buffer state = BUFFER_STATE; state <= BUFFER_NEXT_STATE; state++)
            binding.buffers[state] = &job->places[buffer_place(state, false, i % 2)];
        binding.buffers[BUFFER_INPUT] = &job->inputs[i];
        binding.buffers[BUFFER_OUTPUT] = &job->outputs[i];
        MUST(program_capture(&job->program, &binding, stream, &job->graphs[i], &error));
    }
}

static void unload(loaded_job *job)
{
    for (int i = 0; i < FRAMES; i++) {
        DRIVER(cuGraphExecDestroy, job->graphs[i]);
        buffer_free(&card, &job->inputs[i]);
        buffer_free(&card, &job->outputs[i]);
    }
    for (int place = 0; place < BUFFER_COUNT; place++)
        buffer_free(&card, &job->places[place]);
    program_close(&job->program);
}

/* The last frame of a rotation, which would show anything left over from the one before. */
static void check(const loaded_job *job, rig *self)
{
    rig_run(self, (backend_job){0});
    const picture expected = picture_read(&self->output, self->plan.output.bits);
    for (int frame = 0; frame < FRAMES; frame++) {
        const cuda_buffer *state = &job->places[buffer_place(BUFFER_STATE, false, frame % 2)];
        DRIVER(cuMemsetD8Async, state->address, 0, state->bytes, stream); /* as the CPU's is */
        replay(job, frame);
    }
    DRIVER(cuMemcpyDtoHAsync, self->output_buffer, job->outputs[FRAMES - 1].address,
           self->plan.output_bytes, stream);
    DRIVER(cuStreamSynchronize, stream);
    if (!is_as_expected(expected, self, 1.001))
        MUST(FAIL(&error, PYRA_ERROR_DEVICE, "%s is not the CPU's result", self->config.effects));
}

int main(int argc, char **argv)
{
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    rig_use("baseline", argc > 2 ? argv[2] : NULL);
    if (cuda_device_open(&card, 0, &error) != PYRA_OK) {
        printf("no card: %s\n", error.message);
        return 77;
    }
    MUST(cuda_device_enter(&card, &error));
    DRIVER(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        DRIVER(cuEventCreate, &marks[i], 0);
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        char name[64];
        if (!name_job(&jobs[i], argc > 1 ? argv[1] : "", name))
            continue;
        rig *self = open_job(&jobs[i], 0);
        loaded_job job = {0};
        load(&job, self);
        check(&job, self);
        const double kernels_us = median_us(&job, replay);
        printf("%-32s %7.1f us   a copy of the frame %5.1f us   %s\n", name, kernels_us,
               median_us(&job, copy), card.name);
        unload(&job);
        rig_close(self);
    }
    return 0;
}
