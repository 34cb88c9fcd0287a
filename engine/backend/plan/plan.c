#include "plan.h"

#include "color.h"
#include "failure.h"
#include "format.h"
#include "loader.h"
#include "passes.h"
#include "sensor.h"
#include "sheet.h"
#include "sizes.h"
#include "wiring.h"

#include <string.h>

static pyra_status check_settings(const pyra_config *config, pyra_error *error)
{
    if (config->width < 1 || config->height < 1)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "a frame cannot be %dx%d", config->width,
                    config->height);
    if (config->width > PYRA_MAX_SIDE || config->height > PYRA_MAX_SIDE)
        return FAIL(error, PYRA_ERROR_LIMIT, "%dx%d is past the limit of %d pixels a side",
                    config->width, config->height, PYRA_MAX_SIDE);
    if (config->levels < 0)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "a pyramid cannot have %d levels", config->levels);
    if ((size_t)config->filter > PYRA_FILTER_BINOMIAL3)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "there is no filter %d", (int)config->filter);
    if ((size_t)config->range > PYRA_RANGE_FULL)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "there is no range %d", (int)config->range);
    if ((size_t)config->matrix > PYRA_MATRIX_BT2020)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "there is no matrix %d", (int)config->matrix);
    return PYRA_OK;
}

static pyra_status place_image(image_layout *layout, const frame_plan *plan, pyra_format format,
                               int bits, size_t offset_bytes, pyra_error *error)
{
    const pyra_format_info *info = pyra_format_describe(format);
    if (!info)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "there is no pixel format %d", (int)format);
    if (bits && bits != info->bits) {
        if (info->sample_bytes != 2 || info->low_padding_bits)
            return FAIL(error, PYRA_ERROR_ARGUMENT, "%s always has %d bits, not %d", info->name,
                        info->bits, bits);
        if (bits < 1 || bits > info->bits)
            return FAIL(error, PYRA_ERROR_ARGUMENT, "%s holds 1 to %d bits, not %d", info->name,
                        info->bits, bits);
    }
    *layout =
        layout_place(plan->width, plan->height, format, bits ? bits : info->bits, offset_bytes);
    return PYRA_OK;
}

static pyra_status count_inputs(frame_plan *plan, const pyra_config *config,
                                const pyra_effect *first, pyra_error *error)
{
    const int fewest = first->min_inputs, most = first->max_inputs;
    plan->input_count = config->input_count ? config->input_count : fewest;
    if (plan->input_count >= fewest && plan->input_count <= most)
        return PYRA_OK;
    if (fewest == most)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "%s takes %d input%s for each frame, not %d",
                    first->name, most, most == 1 ? "" : "s", plan->input_count);
    return FAIL(error, PYRA_ERROR_ARGUMENT, "%s takes %d to %d inputs for each frame, not %d",
                first->name, fewest, most, plan->input_count);
}

static pyra_status place_images(frame_plan *plan, const pyra_config *config, pyra_error *error)
{
    for (int i = 0; i < plan->input_count; i++) {
        const pyra_format format =
            config->input_formats[i] ? config->input_formats[i] : config->format;
        RETURN_IF_FAILED(place_image(&plan->inputs[i], plan, format,
                                     format == config->format ? config->bits : 0, plan->input_bytes,
                                     error));
        plan->input_bytes = plan->inputs[i].end_bytes;
    }
    const image_layout *source = &plan->inputs[0];
    const pyra_format format =
        config->output_format
            ? config->output_format
            : pyra_format_developed(source->format, sensor_bayer(config, source->format));
    const int same_bits = format == source->format ? source->bits : 0;
    RETURN_IF_FAILED(place_image(&plan->output, plan, format,
                                 config->output_bits ? config->output_bits : same_bits, 0, error));
    if (format_is_raw(format))
        return FAIL(error, PYRA_ERROR_ARGUMENT, "%s is a format for input only",
                    pyra_format_describe(format)->name);
    plan->output_bytes = plan->output.end_bytes;
    return PYRA_OK;
}

static pyra_status shape_steps(frame_plan *plan, pyra_error *error)
{
    for (plan_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        RETURN_IF_FAILED(step_shape(step, step == plan->steps ? NULL : step - 1, error));
        step->constant_offset_bytes = plan->constant_bytes;
        plan->constant_bytes += round_up(step->plugin->constant_bytes, CONSTANT_ALIGN_BYTES);
        plan->has_readings |= plan_reading_bytes(step) > 0;
        plan->has_state |= step_has_state(step);
        plan->buffer_bytes[BUFFER_WORK] = LARGER(plan->buffer_bytes[BUFFER_WORK], step->work_bytes);
        if (step_has(step, PYRA_TRAIT_MOTION))
            plan->buffer_bytes[BUFFER_MOVED] = step->state_end_bytes;
        if (step_has(step, PYRA_TRAIT_STATISTICS))
            plan->buffer_bytes[BUFFER_COUNTERS] = 3 * sizeof(pyra_counters);
    }
    return PYRA_OK;
}

static pyra_touch_up find_touch_up(const frame_plan *plan, const pyra_config *config)
{
    const image_layout *output = &plan->output;
    const pyra_format_info *info = pyra_format_describe(output->format);
    pyra_touch_up how = {.sample_bytes = info->sample_bytes};
    if (config->legal_range && info->model == PYRA_MODEL_YUV) {
        how.bytes = output->end_bytes;
        how.chroma_offset_bytes = info->plane_count > 1 ? output->plane_offset_bytes[1] : how.bytes;
        how.low = (uint16_t)(16 << output->bits >> 8 << info->low_padding_bits);
        for (int i = 0; i < 4; i++) {
            const bool is_luma = i < 2 && (info->plane_count > 1 || i == info->channels[0].offset);
            how.high[i / 2][i % 2] =
                (uint16_t)((is_luma ? 235 : 240) << output->bits >> 8 << info->low_padding_bits);
        }
    } else if (plan->buffer_bytes[BUFFER_FILLED] && info->channels[PYRA_ALPHA].step &&
               output->format == plan->inputs[0].format && output->bits == plan->inputs[0].bits) {
        how.bytes = output->end_bytes;
        how.pixel_bytes = (uint32_t)info->channels[PYRA_ALPHA].step * info->sample_bytes;
        how.row_bytes = how.pixel_bytes * (uint32_t)output->width;
        how.stride_bytes = (uint32_t)output->stride_bytes[0];
    }
    return how;
}

static pyra_status place_sheet(const frame_plan *plan, const plan_step *step, image_layout *layout,
                               size_t *buffer_bytes, pyra_error *error)
{
    const int width = sheet_width(plan->width);
    const int height = step->state_planes * sheet_plane_rows(plan->height);
    if (width > PYRA_MAX_SIDE || height > PYRA_MAX_SIDE)
        return FAIL(error, PYRA_ERROR_LIMIT,
                    "the levels of %dx%d make a sheet of %dx%d, past the limit of %d a side",
                    plan->width, plan->height, width, height, PYRA_MAX_SIDE);
    *layout = layout_place(width, height, PYRA_FORMAT_GRAYF32, 32, 0);
    *buffer_bytes = layout->end_bytes;
    return PYRA_OK;
}

pyra_status plan_make(frame_plan *plan, const pyra_config *config, const effect_chain *chain,
                      pyra_error *error)
{
    RETURN_IF_FAILED(check_settings(config, error));
    memset(plan, 0, sizeof *plan);
    plan->width = config->width;
    plan->height = config->height;
    RETURN_IF_FAILED(count_inputs(plan, config, chain->steps[0].plugin->effect, error));
    RETURN_IF_FAILED(place_images(plan, config, error));
    RETURN_IF_FAILED(sensor_plan(plan, config, chain, error));
    RETURN_IF_FAILED(
        color_check(plan->pictures, &plan->output, config->range, config->matrix, error));
    RETURN_IF_FAILED(wiring_connect(plan, config, chain, error));
    RETURN_IF_FAILED(shape_steps(plan, error));

    const plan_step *first = &plan->steps[0], *last = &plan->steps[plan->step_count - 1];
    if (step_has(first, PYRA_TRAIT_LEVELS_IN))
        RETURN_IF_FAILED(place_sheet(plan, first, &plan->inputs[0], &plan->input_bytes, error));
    if (step_has(last, PYRA_TRAIT_LEVELS_OUT)) {
        if (config->output_format && config->output_format != PYRA_FORMAT_GRAYF32)
            return FAIL(error, PYRA_ERROR_ARGUMENT, "%s gives a grayf32 sheet of levels, not %s",
                        last->plugin->effect->name,
                        pyra_format_describe(config->output_format)->name);
        RETURN_IF_FAILED(place_sheet(plan, last, &plan->output, &plan->output_bytes, error));
    }
    plan->buffer_bytes[BUFFER_INPUT] = plan->input_bytes;
    plan->buffer_bytes[BUFFER_OUTPUT] = plan->output_bytes;
    plan->buffer_bytes[BUFFER_STATE] = plan->buffer_bytes[BUFFER_NEXT_STATE] =
        last->state_end_bytes;
    plan->touch_up = find_touch_up(plan, config);
    return passes_list(plan, error);
}

size_t plan_place_bytes(const frame_plan *plan, int place, bool can_verify)
{
    const plan_buffer buffer = (plan_buffer)(place % BUFFER_COUNT);
    const bool is_needed = place < BUFFER_COUNT ? buffer != BUFFER_INPUT && buffer != BUFFER_OUTPUT
                                                : can_verify && buffer >= BUFFER_NEXT_STATE;
    return is_needed ? plan->buffer_bytes[buffer] : 0;
}

size_t plan_reading_bytes(const plan_step *step)
{
    return step->setup.channel ? 0 : (size_t)reading_count(step->plugin->effect) * sizeof(float);
}

size_t plan_kept_state_bytes(const frame_plan *plan, const frame_plan *previous)
{
    size_t bytes = 0;
    for (int i = 0; i < plan->input_count; i++)
        if (plan->inputs[i].bits != previous->inputs[i].bits)
            return 0;
    for (int s = 0; s < SMALLER(plan->step_count, previous->step_count) &&
                    step_continues(&plan->steps[s], &previous->steps[s]);
         s++)
        if (step_has_state(&plan->steps[s]))
            bytes = plan->steps[s].state_end_bytes;
    return bytes;
}

pyra_status plan_constants(const frame_plan *plan, const effect_chain *chain, void *constants,
                           pyra_error *error)
{
    _Alignas(CONSTANT_ALIGN_BYTES) char prepared[PLAN_MAX_CONSTANT_BYTES];
    for (int s = 0; s < plan->step_count; s++) {
        const plan_step *step = &plan->steps[s];
        RETURN_IF_FAILED(
            step_constants(step, step->link == BUILTIN ? NULL : chain->steps[step->link].values,
                           prepared + step->constant_offset_bytes, error));
    }
    memcpy(constants, prepared, plan->constant_bytes);
    return PYRA_OK;
}
