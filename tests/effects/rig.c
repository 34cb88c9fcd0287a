#include "rig.h"

#include "tier.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *cpu_tier_name; /* NULL on the GPU */
static pyra_catalog *catalog;
static uint64_t random_state;

void rig_require(pyra_status status, const pyra_error *error)
{
    if (status == PYRA_OK)
        return;
    (void)fprintf(stderr, "%s: %s\n", pyra_status_name(status), error->message);
    exit(1);
}

int rig_use(const char *target, const char *plugin_folder)
{
    pyra_error error = {"this CPU lacks the instructions"};
    rig_require(pyra_catalog_open((const char *[]){plugin_folder, NULL}, &catalog, &error), &error);
    cpu_tier_name = strcmp(target, "gpu") == 0 ? NULL : target;
    pyra_device_info card = {.size = sizeof card};
    if (cpu_tier_name ? cpu_tier_find(target) != NULL
                      : pyra_device_query(0, &card, &error) == PYRA_OK) {
        /* Stays open, because making a context for each case would take most of the time. */
        static rig *context_holder;
        if (!cpu_tier_name) {
            context_holder =
                rig_open(&(pyra_config){.width = 1, .height = 1, .format = PYRA_FORMAT_GRAY});
            rig_run(context_holder, (backend_job){0});
        }
        return 1;
    }
    printf("skipped on %s: %s\n", target, error.message);
    return 0;
}

int rig_is_on_gpu(void)
{
    return !cpu_tier_name;
}

const pyra_catalog *rig_catalog(void)
{
    return catalog;
}

static void *allocate(size_t bytes)
{
    void *memory = aligned_alloc(64, (bytes + 63) / 64 * 64);
    if (!memory)
        abort();
    /* NaN as floats and past the range as integers, so that padding which leaks will show. */
    return memset(memory, 0xff, bytes);
}

rig *rig_open(const pyra_config *config)
{
    rig *self = memset(allocate(sizeof *self), 0, sizeof *self);
    pyra_error error;
    self->config = *config;
    rig_require(chain_parse(&self->chain, catalog, config->effects, &error), &error);
    rig_require(plan_make(&self->plan, config, &self->chain, &error), &error);
    rig_require(plan_constants(&self->plan, &self->chain, self->constants, &error), &error);
    self->input_buffer = allocate(self->plan.input_bytes);
    self->output_buffer = allocate(self->plan.output_bytes);
    for (int i = 0; i < self->plan.input_count; i++)
        self->inputs[i] = layout_image(&self->plan.inputs[i], self->input_buffer);
    self->output = layout_image(&self->plan.output, self->output_buffer);
    if (self->plan.calibration.form) {
        void *table = allocate(self->plan.buffer_bytes[BUFFER_CALIBRATION]);
        rig_require(
            calibration_fold(&self->plan.calibration, (calibration_frames){0}, table, &error),
            &error);
        self->calibration = (job_calibration){table, 1};
    }
    return self;
}

void rig_close(rig *self)
{
    if (self->backend)
        self->backend->close(self->backend);
    free(self->input_buffer);
    free(self->output_buffer);
    free((void *)self->calibration.table);
    free(self);
    planes_free_all();
}

backend_result rig_run(rig *self, backend_job job)
{
    pyra_error error;
    const backend_options options = {.threads = self->config.threads,
                                     .lanes = 1,
                                     .can_verify = self->config.verify_every != 0,
                                     .cpu_tier = cpu_tier_name};
    backend *opened = self->backend;
    if (!opened)
        rig_require((cpu_tier_name ? cpu_backend_open : cuda_backend_open)(&self->plan, &options,
                                                                           &opened, &error),
                    &error);
    self->backend = opened;
    job.input = self->input_buffer;
    job.constants = self->constants;
    job.calibration = self->calibration;
    job.output = self->output_buffer;
    backend_result result;
    rig_require(self->backend->start(self->backend, &job, &error), &error);
    rig_require(self->backend->finish(self->backend, &result, &error), &error);
    return result;
}

picture rig_expect(rig *self)
{
    picture pictures[PYRA_MAX_INPUTS] = {0};
    for (int i = 0; i < self->plan.input_count; i++)
        pictures[i] = picture_read(&self->inputs[i], self->plan.inputs[i].bits);
    for (int s = 0; s < self->chain.step_count; s++)
        pictures[0] =
            reference_effect(&self->chain.steps[s], pictures, s ? 1 : self->plan.input_count,
                             &self->config, &self->memories[s]);
    return picture_convert(pictures[0], pyra_format_describe(self->output.format)->model,
                           self->plan.output.bits, &self->config);
}

void random_seed(uint64_t seed)
{
    random_state = seed;
}

double random_real(void)
{
    random_state = random_state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    const uint64_t mixed = (random_state ^ random_state >> 29) * UINT64_C(0xbf58476d1ce4e5b9);
    return ldexp((double)(mixed >> 11), -53);
}

int random_below(int bound)
{
    return (int)(random_real() * bound);
}

static double content_at(content kind, int channel, int x, int y, int frame)
{
    switch (kind) {
    case CONTENT_BLACK:
    case CONTENT_WHITE:
        return kind == CONTENT_WHITE;
    case CONTENT_FLAT:
        return 0.3 + 0.1 * channel;
    case CONTENT_NOISE:
        return random_real();
    case CONTENT_TEXTURE:
        return 0.2 + 0.15 * channel + 0.2 * ((x + y) % 2) + 0.1 * random_real();
    default:
        return 0.35 + 0.25 * sin(0.05 * x + channel) * cos(0.07 * y) +
               0.3 * ((x + y / 2 + 3 * frame) % 97 < 30) + 0.07 * (random_real() - 0.5);
    }
}

void fill_image(const pyra_image *image, int bits, content kind, int frame)
{
    const double max_code = bits == 32 ? 1 : (1 << bits) - 1;
    for (int c = 0; c < 4; c++)
        if (pyra_format_describe(image->format)->channels[c].step)
            EACH_PIXEL (*image, x, y)
                sample_set(image, c, x, y, max_code * content_at(kind, c, x, y, frame));
}

void rig_fill(const rig *self, content kind, int frame)
{
    for (int i = 0; i < self->plan.input_count; i++)
        fill_image(&self->inputs[i], self->plan.inputs[i].bits, kind, frame + 11 * i);
}
