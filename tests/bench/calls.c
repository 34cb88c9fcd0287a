/* What a caller waits, through the public API alone: the wall time of each call in a loop over
 * rotating frames, with a kernel of its own between calls on the GPU.
 *
 *     bench-calls [FILTER]     rows whose name holds it, each checked against the CPU's result
 *     bench-calls formats      every effect against every common format
 */
#include "clock.h"
#include "driver.h"
#include "frames.h"
#include "sizes.h"

#include <pyrapipe/cuda.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define FRAMES 16
#define HOST_FRAMES 8
#define ROUNDS 5
#define MOST_IMAGE_BYTES ((size_t)3840 * 2160 * 8)
#define MOST_INPUTS 3

typedef enum way { ONE_ON_GPU, STREAMED_ON_GPU, ONE_ON_HOST, ONE_LENT } way;

typedef struct job {
    way how;
    bool in_worker;
    const char *effects;
    int height;
    pyra_format format;
} job;

static const job jobs[] = {
    {ONE_ON_GPU, false, "detail", 1080, PYRA_FORMAT_GRAY16},
    {ONE_ON_GPU, false, "detail", 2160, PYRA_FORMAT_GRAY16},
    {STREAMED_ON_GPU, false, "detail", 1080, PYRA_FORMAT_GRAY16},
    {STREAMED_ON_GPU, false, "detail", 2160, PYRA_FORMAT_GRAY16},
    {ONE_ON_GPU, true, "detail", 1080, PYRA_FORMAT_GRAY16},
    {STREAMED_ON_GPU, true, "detail", 1080, PYRA_FORMAT_GRAY16},
    {ONE_ON_HOST, true, "detail", 1080, PYRA_FORMAT_GRAY16},
    {ONE_ON_HOST, true, "detail", 2160, PYRA_FORMAT_GRAY16},
    {ONE_LENT, true, "detail", 2160, PYRA_FORMAT_GRAY16},
    {ONE_ON_GPU, false, "detail", 2160, PYRA_FORMAT_YUYV422},
    {ONE_ON_GPU, false, "detail", 2160, PYRA_FORMAT_RGBA64},
    {ONE_ON_GPU, false, "denoise", 2160, PYRA_FORMAT_NV12},
    {STREAMED_ON_GPU, true, "denoise", 2160, PYRA_FORMAT_NV12},
    {ONE_ON_GPU, false, "denoise detail", 2160, PYRA_FORMAT_BGRA},
    {ONE_ON_GPU, false, "denoise detail", 2160, PYRA_FORMAT_RGBA64},
};

typedef struct trial {
    job what;
    pyra_config config;
    pyra_engine *engine;
    size_t input_bytes, output_bytes;
    int file;
    uint8_t *host; /* HOST_FRAMES inputs and as many outputs, or one of each for the GPU */
    size_t host_frames;
} trial;

static host_driver driver;
static void *stream;
static uint64_t inputs_on_gpu[FRAMES], outputs_on_gpu[FRAMES], open_gate;

static void must(int failed)
{
    require(failed ? PYRA_ERROR_DEVICE : PYRA_OK, NULL);
}

static void *pointer_to(uint64_t address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static bool is_on_gpu(const trial *self)
{
    return self->what.how == ONE_ON_GPU || self->what.how == STREAMED_ON_GPU;
}

typedef struct frame_images {
    pyra_image images[MOST_INPUTS], output;
    const pyra_image *inputs[MOST_INPUTS];
} frame_images;

static void wrap_frame(const trial *self, size_t frame, bool on_gpu, frame_images *wrapped)
{
    const size_t place = frame % self->host_frames;
    void *input =
        on_gpu ? pointer_to(inputs_on_gpu[frame % FRAMES]) : self->host + place * self->input_bytes;
    void *output =
        on_gpu ? pointer_to(outputs_on_gpu[frame % FRAMES])
               : self->host + self->host_frames * self->input_bytes + place * self->output_bytes;
    for (int i = 0; i < self->config.input_count; i++) {
        pyra_wrap(self->engine, i, &wrapped->images[i], sizeof(pyra_image), input);
        wrapped->inputs[i] = &wrapped->images[i];
    }
    pyra_wrap(self->engine, PYRA_OUTPUT, &wrapped->output, sizeof(pyra_image), output);
}

static void share_buffers(const trial *self)
{
    pyra_cuda_buffer buffers[2 * FRAMES];
    for (int i = 0; i < FRAMES; i++) {
        buffers[i] = (pyra_cuda_buffer){pointer_to(inputs_on_gpu[i]), self->input_bytes};
        buffers[FRAMES + i] = (pyra_cuda_buffer){pointer_to(outputs_on_gpu[i]), self->output_bytes};
    }
    const pyra_buffer ring = {self->host, self->host_frames * self->input_bytes, self->file, 0, 0};
    pyra_error error;
    if (self->what.how == ONE_ON_GPU)
        require(pyra_cuda_register(self->engine, buffers, 2 * FRAMES, &error), &error);
    if (self->what.how == STREAMED_ON_GPU)
        require(pyra_cuda_register_queue(self->engine, buffers, 2 * FRAMES, &error), &error);
    if (self->what.how == ONE_LENT)
        require(pyra_lend(self->engine, &ring, 1, &error), &error);
}

static void *open_trial(void *argument)
{
    trial *self = argument;
    const job *what = &self->what;
    const bool has_three =
        strcmp(what->effects, "fuse") == 0 || strcmp(what->effects, "blend") == 0;
    self->config =
        (pyra_config){.size = sizeof self->config,
                      .width = what->height * 16 / 9,
                      .height = what->height,
                      .format = what->format,
                      .range = PYRA_RANGE_LIMITED,
                      .matrix = PYRA_MATRIX_BT709,
                      .input_count = has_three ? 3 : 1,
                      .effects = what->effects,
                      .queue_frames = what->how != STREAMED_ON_GPU ? 1
                                      : what->in_worker            ? FRAMES
                                                                   : 0,
                      .backend = PYRA_BACKEND_CUDA,
                      .isolation = what->in_worker ? PYRA_ISOLATION_PROCESS : PYRA_ISOLATION_NONE};
    pyra_error error;
    require(pyra_open(&self->config, &self->engine, &error), &error);
    frame_images frame;
    self->input_bytes = pyra_wrap(self->engine, 0, frame.images, sizeof(pyra_image), NULL);
    self->output_bytes =
        pyra_wrap(self->engine, PYRA_OUTPUT, frame.images, sizeof(pyra_image), NULL);
    self->host_frames = is_on_gpu(self) ? 1 : HOST_FRAMES;
    const size_t bytes = self->host_frames * (self->input_bytes + self->output_bytes);
    self->file = memfd_create("frames", MFD_CLOEXEC);
    must(ftruncate(self->file, (off_t)bytes));
    self->host = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, self->file, 0);
    must(self->host == MAP_FAILED);
    for (size_t place = 0; place < self->host_frames; place++) {
        wrap_frame(self, place, false, &frame);
        for (int i = 0; i < self->config.input_count; i++)
            fill_frame(&frame.images[i], place * MOST_INPUTS + (size_t)i);
    }
    share_buffers(self);
    return NULL;
}

static void *close_trial(void *argument)
{
    trial *self = argument;
    pyra_close(self->engine);
    munmap(self->host, self->host_frames * (self->input_bytes + self->output_bytes));
    close(self->file);
    return NULL;
}

/* Each frame on the GPU is the one before, scrolled by six rows. */
static void load_gpu(const trial *self)
{
    frame_images frame;
    wrap_frame(self, 0, false, &frame);
    const size_t moved = 6 * (size_t)frame.images[0].stride_bytes[0], bytes = self->input_bytes;
    must(driver.upload(inputs_on_gpu[0], self->host, bytes, stream));
    for (int i = 1; i < FRAMES; i++)
        must(driver.copy(inputs_on_gpu[i], inputs_on_gpu[i - 1] + moved, bytes - moved, stream) ||
             driver.copy(inputs_on_gpu[i] + bytes - moved, inputs_on_gpu[i - 1], moved, stream));
}

static void receive(const trial *self)
{
    pyra_frame *frame = NULL;
    pyra_error error;
    require(pyra_receive(self->engine, PYRA_FOREVER, &frame, &error), &error);
    pyra_release(self->engine, frame);
}

/* Returns the microseconds for each, with the card's time to drain. */
static double run_frames(const trial *self, size_t count)
{
    static frame_images frames[FRAMES];
    for (size_t i = 0; i < FRAMES; i++)
        wrap_frame(self, i, is_on_gpu(self), &frames[i]);
    pyra_engine *engine = self->engine;
    const int inputs = self->config.input_count;
    pyra_error error;
    size_t under_way = 0;
    must(driver.synchronize());
    const int64_t began_ns = monotonic_ns();
    for (size_t i = 0; i < count; i++) {
        const frame_images *frame = &frames[i % FRAMES];
        pyra_frame *lent = NULL;
        for (; self->what.how == STREAMED_ON_GPU && pyra_acquire(engine, 0, &lent, NULL) != PYRA_OK;
             under_way--)
            receive(self);
        if (is_on_gpu(self))
            must(host_driver_hold(&driver, open_gate, stream));
        under_way += lent != NULL;
        require(lent ? pyra_cuda_submit(engine, lent, frame->inputs, inputs, &frame->output, stream,
                                        stream, &error)
                : is_on_gpu(self)
                    ? pyra_cuda_process(engine, frame->inputs, inputs, &frame->output, stream, NULL,
                                        &error)
                    : pyra_process_many(engine, frame->inputs, inputs, &frame->output, &error),
                &error);
    }
    for (; under_way > 0; under_way--)
        receive(self);
    must(driver.synchronize());
    return (double)(monotonic_ns() - began_ns) / 1e3 / (double)count;
}

static void check_first_frame(const trial *self)
{
    run_frames(self, 1);
    frame_images frame;
    wrap_frame(self, 0, false, &frame);
    if (is_on_gpu(self))
        must(driver.download(frame.output.data[0], outputs_on_gpu[0], self->output_bytes, stream) ||
             driver.synchronize());
    pyra_config config = self->config;
    config.backend = PYRA_BACKEND_CPU;
    config.isolation = PYRA_ISOLATION_NONE;
    pyra_engine *reference = NULL;
    pyra_error error;
    const pyra_image expected = allocate_image(config.width, config.height, config.format);
    require(pyra_open(&config, &reference, &error), &error);
    require(pyra_process_many(reference, frame.inputs, config.input_count, &expected, &error),
            &error);
    must(largest_difference(&frame.output, &expected) > 1);
    pyra_close(reference);
    free(expected.data[0]);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* The median of rounds that last about `round_us` each. */
static double time_trial(const trial *self, double round_us)
{
    run_frames(self, (size_t)3 * FRAMES); /* makes the graphs */
    const size_t count = round_up((size_t)(round_us / run_frames(self, FRAMES)) + 1, FRAMES);
    double times_us[ROUNDS];
    for (int round = 0; round < ROUNDS; round++)
        times_us[round] = run_frames(self, count);
    qsort(times_us, ROUNDS, sizeof *times_us, compare_times);
    const pyra_stats stats = stats_of(self->engine);
    must(stats.recoveries + stats.failed + stats.frames_on_cpu > 0);
    return times_us[ROUNDS / 2];
}

static void print_rows(const char *filter)
{
    static const char *const ways[] = {"pyra_cuda_process", "pyra_cuda_submit", "pyra_process",
                                       "pyra_process, input lent"};
    for (const job *what = jobs; what < jobs + COUNT_OF(jobs); what++) {
        char name[128];
        (void)snprintf(name, sizeof name, "%-15s %dp %-8s %-24s %s", what->effects, what->height,
                       pyra_format_describe(what->format)->name, ways[what->how],
                       what->in_worker ? "through a worker" : "in process");
        if (!strstr(name, filter))
            continue;
        trial self = {.what = *what};
        open_trial(&self);
        if (is_on_gpu(&self))
            load_gpu(&self);
        check_first_frame(&self);
        printf("%-74s %7.1f us\n", name, time_trial(&self, 80000));
        close_trial(&self);
    }
}

static void in_parallel(void *(*work)(void *), trial *trials, size_t count)
{
    pthread_t threads[FRAMES];
    for (size_t i = 0; i < count; i++)
        must(pthread_create(&threads[i], NULL, work, &trials[i]));
    for (size_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

/* Here the check is the engine's own, at open: the same kernels against the CPU on a small frame.
 */
static void print_formats(void)
{
    static const char *const chains[] = {"detail",         "tonemap",      "denoise", "clean",
                                         "display",        "bands",        "fuse",    "blend",
                                         "denoise detail", "clean display"};
    static const pyra_format formats[] = {
        PYRA_FORMAT_GRAY,    PYRA_FORMAT_GRAY16,  PYRA_FORMAT_NV12,  PYRA_FORMAT_P010,
        PYRA_FORMAT_YUV420P, PYRA_FORMAT_YUYV422, PYRA_FORMAT_RGB24, PYRA_FORMAT_BGRA,
        PYRA_FORMAT_RGB48,   PYRA_FORMAT_RGBA64};
    printf("2160p, pyra_cuda_process in process, us\n%-15s", "");
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        printf("%8s", pyra_format_describe(formats[i])->name);
    for (size_t row = 0; row < COUNT_OF(chains); row++) {
        trial trials[COUNT_OF(formats)];
        for (size_t i = 0; i < COUNT_OF(formats); i++)
            trials[i] = (trial){.what = {ONE_ON_GPU, false, chains[row], 2160, formats[i]}};
        in_parallel(open_trial, trials, COUNT_OF(trials));
        printf("\n%-15s", chains[row]);
        for (size_t i = 0; i < COUNT_OF(formats); i++) {
            load_gpu(&trials[i]);
            printf("%8.0f", time_trial(&trials[i], 6000));
        }
        in_parallel(close_trial, trials, COUNT_OF(trials));
    }
    puts("");
}

int main(int argc, char **argv)
{
    (void)setvbuf(stdout, NULL, _IOLBF, 0);
    if (!host_driver_open(&driver)) {
        puts("skipped: no CUDA device");
        return 77;
    }
    const char *filter = argc > 1 ? argv[1] : "";
    const bool wants_formats = strcmp(filter, "formats") == 0;
    must(driver.create_stream(&stream, 1) || driver.allocate(&open_gate, 4) ||
         driver.upload(open_gate, &(uint32_t){1}, 4, stream));
    for (int i = 0; i < FRAMES; i++)
        must(driver.allocate(&inputs_on_gpu[i],
                             (wants_formats ? MOST_INPUTS : 1) * MOST_IMAGE_BYTES) ||
             driver.allocate(&outputs_on_gpu[i], MOST_IMAGE_BYTES));
    if (wants_formats)
        print_formats();
    else
        print_rows(filter);
    return 0;
}
