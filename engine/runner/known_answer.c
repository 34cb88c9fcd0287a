#include "known_answer.h"

#include "failure.h"
#include "lanes.h"
#include "sizes.h"

#include <stdlib.h>
#include <string.h>

/* Odd, and more than one tile each way. */
#define WIDTH 139
#define HEIGHT 71

/* An effect with a threshold may round a few samples the other way on other hardware. */
#define SAMPLES_FOR_EACH_OUTLIER 1000

struct known_answer {
    _Alignas(64) uint8_t constants[PLAN_MAX_CONSTANT_BYTES];
    frame_plan plan;
    backend *hardware;
    uint8_t *input, *expected, *actual, *table; /* they follow this struct */
};

/* Default parameters, because a user's extreme ones may amplify rounding without bound. */
static pyra_status make_plan(frame_plan *plan, effect_chain *chain, const workload *work,
                             pyra_error *error)
{
    *chain = work->chain;
    for (chain_step *step = chain->steps; step < chain->steps + chain->step_count; step++)
        for (int index = 0; index < PYRA_MAX_PARAMETERS; index++)
            for (int level = 0; level < PYRA_MAX_LIST; level++)
                step->values[index][level] = step->plugin->effect->parameters[index].default_value;
    pyra_config config = work->config;
    config.width = WIDTH;
    config.height = HEIGHT;
    return plan_make(plan, &config, chain, error);
}

static double full_scale(const image_layout *layout)
{
    const pyra_format_info *info = pyra_format_describe(layout->format);
    return info->sample_bytes == 4 ? 1 : ((1 << layout->bits) - 1) << info->low_padding_bits;
}

static void fill_with_noise(const image_layout *layout, uint8_t *buffer, uint32_t *seed)
{
    const size_t sample_bytes = pyra_format_describe(layout->format)->sample_bytes;
    for (size_t at = layout->plane_offset_bytes[0]; at < layout->end_bytes; at += sample_bytes) {
        *seed = *seed * 1664525 + 1013904223;
        const float real = (float)((0.25 + *seed * 0x1p-33) * full_scale(layout));
        const uint16_t whole = (uint16_t)real;
        memcpy(buffer + at, sample_bytes == 4 ? (const void *)&real : &whole, sample_bytes);
    }
}

static pyra_status compute(const known_answer *check, backend *hardware, uint8_t *output,
                           pyra_error *error)
{
    memset(output, 0, check->plan.output_bytes);
    const backend_job job = {
        .input = check->input,
        .constants = check->constants,
        .calibration = {check->table, check->plan.calibration.form != PYRA_TABLE_NONE},
        .output = output,
        .restart_state = 1};
    const pyra_status status = backend_run(hardware, &job, error);
    if (status == PYRA_OK)
        return PYRA_OK;
    /* An earlier frame's fault can surface here, and this frame's number, 0, is not the user's. */
    return FAIL(error, status, "%s (the known-answer frame)", error ? error->message : "");
}

static pyra_status compute_and_compare(known_answer *check, double tolerance, size_t outliers,
                                       pyra_error *error)
{
    RETURN_IF_FAILED(compute(check, check->hardware, check->actual, error));
    const size_t differences =
        layout_count_differences(&check->plan.output, check->actual, check->expected, tolerance);
    if (differences > outliers)
        return FAIL(error, PYRA_ERROR_DEVICE, "%zu samples of the known-answer frame are wrong",
                    differences);
    return PYRA_OK;
}

static pyra_status first_check(known_answer *check, int device, backend_opener opener,
                               pyra_error *error)
{
    uint32_t seed = 1;
    for (int input = 0; input < check->plan.input_count; input++)
        fill_with_noise(&check->plan.inputs[input], check->input, &seed);
    if (check->plan.calibration.form)
        RETURN_IF_FAILED(calibration_fold(&check->plan.calibration, (calibration_frames){0},
                                          check->table, error));

    backend_options options = {.device = device, .threads = 1, .lanes = 1, .cpu_tier = "baseline"};
    backend *reference = NULL;
    RETURN_IF_FAILED(cpu_backend_open(&check->plan, &options, &reference, error));
    const pyra_status status = compute(check, reference, check->expected, error);
    reference->close(reference);
    RETURN_IF_FAILED(status);

    options.cpu_tier = NULL;
    RETURN_IF_FAILED(opener(&check->plan, &options, &check->hardware, error));
    const double scale = full_scale(&check->plan.output);
    const bool is_float = pyra_format_describe(check->plan.output.format)->sample_bytes == 4;
    const double tolerance = LARGER(scale / 500, is_float ? 0.0 : 2.0);
    RETURN_IF_FAILED(
        compute_and_compare(check, tolerance, WIDTH * HEIGHT / SAMPLES_FOR_EACH_OUTLIER, error));
    memcpy(check->expected, check->actual, check->plan.output_bytes);
    return PYRA_OK;
}

pyra_status known_answer_open(known_answer **opened, const workload *work, backend_opener opener,
                              pyra_error *error)
{
    frame_plan plan;
    effect_chain chain;
    RETURN_IF_FAILED(make_plan(&plan, &chain, work, error));
    const size_t input_bytes = round_up(plan.input_bytes, 64);
    const size_t output_bytes = round_up(plan.output_bytes, 64);
    const size_t bytes = sizeof(known_answer) + input_bytes + 2 * output_bytes +
                         plan.buffer_bytes[BUFFER_CALIBRATION];
    known_answer *check = aligned_alloc(64, bytes);
    if (!check)
        return FAIL_MEMORY(error, bytes, "the known-answer frame");
    memset(check, 0, bytes);
    check->plan = plan;
    check->input = (uint8_t *)(check + 1);
    check->expected = check->input + input_bytes;
    check->actual = check->expected + output_bytes;
    check->table = check->actual + output_bytes;

    pyra_status status = plan_constants(&plan, &chain, check->constants, error);
    if (status == PYRA_OK)
        status = first_check(check, work->config.device, opener, error);
    if (status == PYRA_OK)
        *opened = check;
    else
        known_answer_close(check);
    return status;
}

pyra_status known_answer_check(known_answer *check, pyra_error *error)
{
    return compute_and_compare(check, 0, 0, error);
}

void known_answer_close(known_answer *check)
{
    if (check && check->hardware)
        check->hardware->close(check->hardware);
    free(check);
}
