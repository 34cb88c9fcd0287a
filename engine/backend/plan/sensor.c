#include "sensor.h"

#include "failure.h"
#include "format.h"
#include "sizes.h"

#include <string.h>

#define MAX_WHITE_BALANCE 64

/* An image on its way to a picture, and what is still to be done to its samples. */
typedef struct stage {
    image_layout layout;
    float black, white;
} stage;

pyra_bayer sensor_bayer(const pyra_config *config, pyra_format format)
{
    return format == config->format && config->bayer ? config->bayer : format_bayer(format);
}

static pyra_status check_settings(const pyra_config *config, const image_layout *first,
                                  pyra_error *error)
{
    const char *name = pyra_format_describe(first->format)->name;
    const pyra_bayer own = format_bayer(first->format);
    if ((size_t)config->bayer > PYRA_BAYER_GBRG)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "there is no Bayer pattern %d", (int)config->bayer);
    if ((config->bayer || config->calibrates || config->black_level != 0) &&
        (first->format != config->format || !format_has_one_channel(first->format)))
        return FAIL(error, PYRA_ERROR_ARGUMENT,
                    "a Bayer pattern, a black level and calibration are for grey frames and "
                    "mosaics, not %s",
                    name);
    if (own && config->bayer && own != config->bayer)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "%s has another Bayer pattern", name);
    if (!(config->black_level >= 0 && config->black_level < layout_pixel_map(first).max_value))
        return FAIL(error, PYRA_ERROR_ARGUMENT,
                    "the black level is %g, and must be from 0 to below %g",
                    (double)config->black_level, (double)layout_pixel_map(first).max_value);
    for (int c = 0; c < 3; c++) {
        const float gain = config->white_balance[c];
        if (!(gain >= 0 && gain <= MAX_WHITE_BALANCE))
            return FAIL(error, PYRA_ERROR_ARGUMENT, "a white balance has gains up to %d, not %g",
                        MAX_WHITE_BALANCE, (double)gain);
        if (gain != 0 && gain != 1 &&
            (first->format != config->format || !sensor_bayer(config, first->format)))
            return FAIL(error, PYRA_ERROR_ARGUMENT,
                        "a white balance is for a Bayer mosaic, and these frames are %s", name);
    }
    return PYRA_OK;
}

static stage take_room(frame_plan *plan, plan_buffer buffer, pyra_format format, int bits)
{
    const image_layout layout =
        layout_place(plan->width, plan->height, format, bits, plan->buffer_bytes[buffer]);
    plan->buffer_bytes[buffer] = layout.end_bytes;
    return (stage){layout, 0, layout_pixel_map(&layout).max_value};
}

static pyra_develop between(const stage *from, const stage *to)
{
    const float stretch = to->white / (from->white - from->black);
    return (pyra_develop){.from = from->layout.plane_offset_bytes[0],
                          .to = to->layout.plane_offset_bytes[0],
                          .from_row_bytes = (uint32_t)from->layout.stride_bytes[0],
                          .to_row_bytes = (uint32_t)to->layout.stride_bytes[0],
                          .width = to->layout.width,
                          .height = to->layout.height,
                          .from_packing = format_packing(from->layout.format),
                          .to_packing = format_packing(to->layout.format),
                          .black = from->black,
                          .gains = {stretch, stretch, stretch},
                          .white = to->white};
}

/* A deeper mosaic would be faster through rgb24 too, but effects would amplify the rounding. */
static image_layout add_demosaic(frame_plan *plan, int input, const stage *mosaic, pyra_bayer bayer,
                                 const float *balance)
{
    const bool is_shallow = format_packing(mosaic->layout.format) == PYRA_PACKING_BYTES &&
                            pyra_format_describe(plan->output.format)->sample_bytes == 1;
    const stage rgb = is_shallow ? take_room(plan, BUFFER_PICTURES, PYRA_FORMAT_RGB24, 8)
                                 : take_room(plan, BUFFER_PICTURES, PYRA_FORMAT_RGB48, 16);
    pyra_develop *how = &plan->developing[input].demosaic;
    *how = between(mosaic, &rgb);
    how->red_x = bayer_red_x(bayer);
    how->red_y = bayer_red_y(bayer);
    for (int c = 0; balance && c < 3; c++)
        how->gains[c] *= balance[c] != 0 ? balance[c] : 1;
    return rgb.layout;
}

static stage add_correction(frame_plan *plan, int input, const stage *from, stage to,
                            pyra_table_form form)
{
    pyra_develop *how = &plan->developing[input].correct;
    *how = between(from, &to);
    how->form = form;
    how->table_row_bytes = plan->calibration.row_bytes;
    return to;
}

/* As bytes or words, which is what demosaicing reads. */
static stage plain_mosaic(frame_plan *plan, int input, stage given, pyra_table_form form)
{
    const pyra_packing packing = format_packing(given.layout.format);
    if (form || packing == PYRA_PACKING_FLOATS)
        return add_correction(plan, input, &given,
                              take_room(plan, BUFFER_MOSAICS, PYRA_FORMAT_GRAY16, 16), form);
    if (packing == PYRA_PACKING_BYTES || packing == PYRA_PACKING_WORDS)
        return given;
    stage unpacked = take_room(plan, BUFFER_MOSAICS, PYRA_FORMAT_GRAY16, given.layout.bits);
    add_correction(plan, input, &(stage){given.layout, 0, given.white}, unpacked, form);
    unpacked.black = given.black;
    return unpacked;
}

/* Corrected grey has 16 bits, which is fast. Floats also keep what is below black and above white,
 * for an output or an effect that can show it. */
static image_layout develop(frame_plan *plan, const pyra_config *config, int input,
                            bool wants_floats)
{
    const image_layout *layout = &plan->inputs[input];
    const bool is_set = layout->format == config->format;
    const pyra_bayer bayer = sensor_bayer(config, layout->format);
    const pyra_table_form form = is_set ? plan->calibration.form : PYRA_TABLE_NONE;
    const stage given = {*layout, is_set ? config->black_level : 0,
                         layout_pixel_map(layout).max_value};
    if (bayer) {
        const stage mosaic = plain_mosaic(plan, input, given, form);
        return add_demosaic(plan, input, &mosaic, bayer, is_set ? config->white_balance : NULL);
    }
    const bool changes = form || given.black != 0;
    if (!changes && !format_is_raw(layout->format))
        return take_room(plan, BUFFER_PICTURES, layout->format, layout->bits).layout;
    const stage gray =
        changes && (wants_floats || layout->format == PYRA_FORMAT_GRAYF32)
            ? take_room(plan, BUFFER_PICTURES, PYRA_FORMAT_GRAYF32, 32)
            : take_room(plan, BUFFER_PICTURES, PYRA_FORMAT_GRAY16, changes ? 16 : layout->bits);
    return add_correction(plan, input, &given, gray, form).layout;
}

pyra_status sensor_plan(frame_plan *plan, const pyra_config *config, const effect_chain *chain,
                        pyra_error *error)
{
    RETURN_IF_FAILED(check_settings(config, plan->inputs, error));
    memcpy(plan->pictures, plan->inputs, sizeof plan->inputs);
    bool develops = config->bayer || config->calibrates || config->black_level != 0;
    for (int i = 0; i < plan->input_count; i++)
        develops |= format_is_raw(plan->inputs[i].format);
    if (!develops)
        return PYRA_OK;
    uint32_t traits = 0;
    for (int link = 0; link < chain->step_count; link++)
        traits |= chain->steps[link].plugin->traits;
    if (traits & PYRA_TRAIT_LEVELS_IN)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "%s takes a sheet of levels, not a sensor's frames",
                    chain->steps[0].plugin->effect->name);
    if (config->calibrates) {
        plan->calibration = calibration_shape_for(
            plan->inputs, sensor_bayer(config, config->format), config->black_level);
        plan->buffer_bytes[BUFFER_CALIBRATION] =
            (size_t)plan->calibration.row_bytes * (size_t)plan->height;
    }
    const bool wants_floats = traits & (PYRA_TRAIT_STATISTICS | PYRA_TRAIT_LEVELS_OUT) ||
                              plan->output.format == PYRA_FORMAT_GRAYF32;
    for (int i = 0; i < plan->input_count; i++)
        plan->pictures[i] = develop(plan, config, i, wants_floats);
    return PYRA_OK;
}

pyra_develop sensor_bind(const frame_plan *plan, const plan_pass *pass, void *const *buffers)
{
    const input_developing *both = &plan->developing[pass->image];
    pyra_develop how = pass->kind == PASS_CORRECT ? both->correct : both->demosaic;
    how.from += (uintptr_t)buffers[pass->input];
    how.to += (uintptr_t)buffers[pass->output];
    how.table = (uintptr_t)buffers[BUFFER_CALIBRATION];
    return how;
}
