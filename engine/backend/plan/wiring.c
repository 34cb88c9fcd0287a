#include "wiring.h"

#include "builtin.h"
#include "color.h"
#include "failure.h"
#include "sizes.h"

#include <pyrapipe/levels.h>

#include <string.h>

#define WRITES_CHROMA (PYRA_TRAIT_COLOR | PYRA_TRAIT_FINISH_COLOR)
#define MIN_MOTION_SIDE 24 /* of the coarsest level that is searched */

static const pyra_filter_taps filter_taps[] = {
    [PYRA_FILTER_BINOMIAL5] = {1 / 16.0f, 4 / 16.0f, 6 / 16.0f},
    [PYRA_FILTER_BINOMIAL3] = {0, 4 / 16.0f, 8 / 16.0f},
};

/* Images in one buffer. */
typedef struct image_set {
    plan_buffer buffer;
    int count;
    pyra_pixel_map maps[PYRA_MAX_INPUTS];
} image_set;

typedef struct wiring {
    frame_plan *plan;
    const pyra_config *config;
    const effect_chain *chain;
    uint32_t traits; /* of the whole chain */
    uint32_t alpha_inputs;
} wiring;

/* Finds the samples that can pass by the kernels. Returns whether that leaves only luma. */
static int find_untouched(frame_plan *plan, uint32_t chain_traits)
{
    const image_layout *source = &plan->pictures[0];
    const pyra_format_info *info = pyra_format_describe(source->format);
    if (info->model != PYRA_MODEL_YUV || source->format != plan->output.format ||
        source->bits != plan->output.bits ||
        chain_traits & (PYRA_TRAIT_LEVELS_IN | PYRA_TRAIT_LEVELS_OUT))
        return 0;
    if (info->plane_count == 1 && plan->width % 2) { /* the spare luma of the last packed pair */
        const size_t offset_bytes = (size_t)(2 * plan->width) + info->channels[0].offset;
        plan->untouched =
            (untouched_span){offset_bytes, 1, source->stride_bytes[0], (size_t)plan->height};
    }
    if (info->plane_count == 1 || chain_traits & (WRITES_CHROMA | PYRA_TRAIT_APART))
        return 0;
    const size_t chroma_bytes = source->end_bytes - source->plane_offset_bytes[1];
    plan->untouched =
        (untouched_span){source->plane_offset_bytes[1], chroma_bytes, chroma_bytes, 1};
    return 1;
}

static void describe_setup(const wiring *self, plan_step *step, int input_count, int levels)
{
    const frame_plan *plan = self->plan;
    const pyra_config *config = self->config;
    const pyra_format_info *source = pyra_format_describe(plan->pictures[0].format);
    const pyra_model model = step->inputs[0].model;
    const int writes_three =
        model == PYRA_MODEL_RGB || (model == PYRA_MODEL_YUV && step_has(step, WRITES_CHROMA));
    step->setup = (pyra_setup){.width = plan->width,
                               .height = plan->height,
                               .levels = pyra_level_count(plan->width, plan->height, levels),
                               .input_count = input_count,
                               .colors = writes_three ? 3 : 1,
                               .taps = filter_taps[config->filter],
                               .chroma_shift_x = source->chroma_shift_x,
                               .chroma_shift_y = source->chroma_shift_y};
    if (pyra_format_describe(plan->inputs[0].format)->sample_bytes < 4)
        step->setup.sample_step = layout_pixel_map(plan->inputs).scale;
    const image_layout rgb = {.format = PYRA_FORMAT_RGB48, .bits = 16};
    const image_layout gray = {.format = PYRA_FORMAT_GRAY16, .bits = 16};
    for (int i = 0; i < SMALLER(input_count, plan->input_count); i++) {
        step->setup.models[i] = pyra_format_describe(plan->pictures[i].format)->model;
        const pyra_color_transform to_rgb =
            color_transform(&plan->pictures[i], &rgb, config->range, config->matrix);
        memcpy(step->setup.to_rgb[i], to_rgb.rows, sizeof to_rgb.rows);
        const pyra_color_transform from_gray =
            color_transform(&gray, &plan->pictures[i], config->range, config->matrix);
        step->setup.luma_black[i] = PYRA_TRANSFORM(from_gray.rows[0], 0, 0, 0);
        step->setup.luma_white[i] = PYRA_TRANSFORM(from_gray.rows[0], 1, 1, 1);
        if (i == 0)
            step->setup.chroma_zero = from_gray.rows[1][3];
    }
}

static plan_step *add_step(const wiring *self, const pyra_plugin *plugin, const image_set *from,
                           const image_set *to, int levels)
{
    plan_step *step = &self->plan->steps[self->plan->step_count++];
    step->plugin = plugin;
    step->link = BUILTIN;
    step->input_buffer = from->buffer;
    step->output_buffer = to->buffer;
    memcpy(step->inputs, from->maps, (size_t)from->count * sizeof *from->maps);
    step->output = to->maps[0];
    describe_setup(self, step, from->count, levels);
    return step;
}

/* A step has one input buffer, so the inputs without alpha move too. */
static void add_fills(const wiring *self, image_set *inputs)
{
    for (int i = 0; i < inputs->count; i++) {
        const image_set from = {inputs->buffer, 1, {inputs->maps[i]}};
        const image_set to = {BUFFER_FILLED, 1, {inputs->maps[i]}};
        if (self->alpha_inputs >> i & 1)
            add_step(self, builtin_fill(), &from, &to, PYRA_MAX_LEVELS)->alpha_inputs = 1;
        else
            add_step(self, builtin_identity(), &from, &to, 1);
    }
    inputs->buffer = BUFFER_FILLED;
    self->plan->buffer_bytes[BUFFER_FILLED] = self->plan->pictures[inputs->count - 1].end_bytes;
}

/* Likewise, the inputs that need no developing join those that do. */
static void add_moves_to_pictures(const wiring *self, image_set *pictures)
{
    const frame_plan *plan = self->plan;
    for (int i = 0; i < pictures->count; i++) {
        const image_set from = {BUFFER_INPUT, 1, {layout_pixel_map(&plan->inputs[i])}};
        const image_set to = {BUFFER_PICTURES, 1, {pictures->maps[i]}};
        if (!plan->developing[i].correct.width && !plan->developing[i].demosaic.width)
            add_step(self, builtin_identity(), &from, &to, 1);
    }
    pictures->buffer = BUFFER_PICTURES;
}

/* Whether chroma can have the source's size after `link`. Channels apart want that. Else it gives
 * the same pixels before the first effect on chroma, and after the last where the output has that
 * size too. */
static bool stays_subsampled(const wiring *self, int link)
{
    const pyra_format_info *source = pyra_format_describe(self->plan->pictures[0].format);
    const pyra_format_info *target = pyra_format_describe(self->plan->output.format);
    uint32_t before = 0, after = 0;
    for (int i = 0; i < self->chain->step_count; i++)
        *(i <= link ? &before : &after) |= self->chain->steps[i].plugin->traits;
    if (self->traits & PYRA_TRAIT_APART)
        return true;
    if (!self->chain->steps[link].plugin->effect_size) /* 0.1's kernels are slow to write that */
        return false;
    return !(before & WRITES_CHROMA) ||
           (!(after & WRITES_CHROMA) && source->chroma_shift_x == target->chroma_shift_x &&
            source->chroma_shift_y == target->chroma_shift_y);
}

/* Floats for the next step, in the buffer that `from` is not in. */
static image_set floats_after(const wiring *self, int link, const image_set *from, bool has_alpha)
{
    frame_plan *plan = self->plan;
    const pyra_format_info *source = pyra_format_describe(plan->pictures[0].format);
    const bool is_small = stays_subsampled(self, link);
    image_set floats = {.buffer = from->buffer == BUFFER_EVEN ? BUFFER_ODD : BUFFER_EVEN,
                        .count = 1};
    const size_t bytes = layout_float_map(plan->width, plan->height, from->maps[0].model, has_alpha,
                                          is_small ? source->chroma_shift_x : 0,
                                          is_small ? source->chroma_shift_y : 0, floats.maps);
    plan->buffer_bytes[floats.buffer] = LARGER(plan->buffer_bytes[floats.buffer], bytes);
    return floats;
}

static int levels_of(const wiring *self, int link)
{
    const pyra_effect *effect = self->chain->steps[link].plugin->effect;
    int levels = self->config->levels;
    if (!levels && effect->default_levels)
        levels = LARGER(effect->default_levels(self->plan->width, self->plan->height), 1);
    return pyra_level_count(self->plan->width, self->plan->height, levels);
}

static plan_step *add_effect(const wiring *self, int link, const image_set *from,
                             const image_set *to)
{
    const chain_step *given = &self->chain->steps[link];
    plan_step *step = add_step(self, given->plugin, from, to, levels_of(self, link));
    step->link = link;
    memcpy(step->setup.values, given->values, sizeof given->values);
    if (step_has(step, PYRA_TRAIT_OPACITY))
        step->alpha_inputs =
            link == 0 ? self->alpha_inputs : self->alpha_inputs && from->maps[0].has_alpha;
    return step;
}

static image_set channel_of(const image_set *set, int channel)
{
    return (image_set){set->buffer, 1, {layout_channel_alone(set->maps, channel, 0, 0)}};
}

static void add_guide(const wiring *self, int link, const image_set *luma)
{
    const int side = SMALLER(self->plan->width, self->plan->height);
    int levels = 1;
    while (levels < SMALLER(levels_of(self, link), MAX_MOTION_LEVELS) &&
           pyra_level_side(side, levels) >= MIN_MOTION_SIDE)
        levels++;
    add_step(self, builtin_identity(), luma, luma, levels)->is_guide = true;
}

/* The two have the same channels, at the same sizes. */
static void add_channels(const wiring *self, int link, const image_set *from, const image_set *to)
{
    for (int c = 0; c < (from->maps[0].model == PYRA_MODEL_GRAY ? 1 : 3); c++) {
        const pyra_channel_map *place = &from->maps[0].channels[c];
        image_set inputs = channel_of(from, c);
        const image_set output = channel_of(to, c);
        if (c == 0 && self->chain->steps[link].plugin->traits & PYRA_TRAIT_MOTION)
            add_guide(self, link, &inputs);
        if (c > 0)
            inputs.maps[inputs.count++] =
                layout_channel_alone(from->maps, 0, place->shift_x, place->shift_y);
        plan_step *step = add_effect(self, link, &inputs, &output);
        pyra_setup *setup = &step->setup;
        step->shift_x = place->shift_x;
        step->shift_y = place->shift_y;
        setup->channel = c;
        if (setup->models[0] == PYRA_MODEL_RGB)
            setup->chroma_zero = 32768.0f / 65535;
        setup->models[0] = setup->models[1] = PYRA_MODEL_GRAY;
        setup->luma_black[1] = setup->luma_black[0];
        setup->luma_white[1] = setup->luma_white[0];
        setup->width = pyra_level_side(setup->width, place->shift_x);
        setup->height = pyra_level_side(setup->height, place->shift_y);
        setup->levels = pyra_level_count(setup->width, setup->height,
                                         LARGER(setup->levels - place->shift_y, 1));
    }
    if (to->maps[0].has_alpha) {
        const image_set alpha = channel_of(from, PYRA_ALPHA), output = channel_of(to, PYRA_ALPHA);
        add_step(self, builtin_identity(), &alpha, &output, 1);
    }
}

/* Channels go straight from one frame to the next where they can, and otherwise through floats. */
static void add_apart(const wiring *self, int link, image_set from, const image_set *to,
                      pyra_color_transform transform)
{
    const bool has_alpha = from.maps[0].has_alpha && to->maps[0].has_alpha;
    if (from.maps[0].model == PYRA_MODEL_RGB) {
        const image_layout rgb = {.format = PYRA_FORMAT_RGB48, .bits = 16};
        const image_layout yuv = {.format = PYRA_FORMAT_YUV444P16, .bits = 16};
        image_set turned = floats_after(self, link, &from, has_alpha);
        turned.maps[0].model = PYRA_MODEL_YUV;
        add_step(self, builtin_identity(), &from, &turned, 1)->output_transform =
            color_transform(&rgb, &yuv, PYRA_RANGE_FULL, PYRA_MATRIX_BT601);
        transform = color_transform_then(
            color_transform(&yuv, &rgb, PYRA_RANGE_FULL, PYRA_MATRIX_BT601), transform);
        from = turned;
    }
    const frame_plan *plan = self->plan;
    const bool stays_gray =
        from.maps[0].model == PYRA_MODEL_GRAY && to->maps[0].model == PYRA_MODEL_GRAY;
    if (!transform.active && has_alpha == to->maps[0].has_alpha &&
        (to->buffer != BUFFER_OUTPUT || stays_gray ||
         plan->output.format == plan->pictures[0].format)) {
        add_channels(self, link, &from, to);
        return;
    }
    const image_set results = floats_after(self, link, &from, has_alpha);
    add_channels(self, link, &from, &results);
    add_step(self, builtin_identity(), &results, to, 1)->output_transform = transform;
}

static void add_link(const wiring *self, int link, const image_set *from, const image_set *to,
                     pyra_color_transform transform)
{
    if (self->chain->steps[link].plugin->traits & PYRA_TRAIT_APART)
        add_apart(self, link, *from, to, transform);
    else
        add_effect(self, link, from, to)->output_transform = transform;
}

static pyra_status check_order(const effect_chain *chain, uint32_t *all_traits, pyra_error *error)
{
    for (int link = 0; link < chain->step_count; link++) {
        const pyra_plugin *plugin = chain->steps[link].plugin;
        if (plugin->traits & PYRA_TRAIT_LEVELS_IN && link > 0)
            return FAIL(error, PYRA_ERROR_ARGUMENT, "%s takes levels, so it must come first",
                        plugin->effect->name);
        if (plugin->traits & PYRA_TRAIT_LEVELS_OUT && link < chain->step_count - 1)
            return FAIL(error, PYRA_ERROR_ARGUMENT, "%s gives levels, so it must come last",
                        plugin->effect->name);
        *all_traits |= plugin->traits;
    }
    return PYRA_OK;
}

pyra_status wiring_connect(frame_plan *plan, const pyra_config *config, const effect_chain *chain,
                           pyra_error *error)
{
    uint32_t traits = 0;
    RETURN_IF_FAILED(check_order(chain, &traits, error));
    wiring self = {.plan = plan, .config = config, .chain = chain, .traits = traits};
    image_set from = {.buffer = BUFFER_INPUT, .count = plan->input_count};
    image_set output = {BUFFER_OUTPUT, 1, {layout_pixel_map(&plan->output)}};
    for (int i = 0; i < plan->input_count; i++) {
        from.maps[i] = layout_pixel_map(&plan->pictures[i]);
        from.maps[i].has_alpha &= !(traits & PYRA_TRAIT_LEVELS_IN);
        self.alpha_inputs |= (uint32_t)(config->has_alpha && from.maps[i].has_alpha) << i;
    }
    if (plan->buffer_bytes[BUFFER_PICTURES])
        add_moves_to_pictures(&self, &from);
    if (find_untouched(plan, traits)) {
        layout_keep_luma(&from.maps[0]);
        layout_keep_luma(&output.maps[0]);
    }
    if (self.alpha_inputs &&
        !(traits & PYRA_TRAIT_LEVELS_OUT)) /* levels are those of the samples */
        add_fills(&self, &from);

    const bool carries_alpha =
        output.maps[0].has_alpha &&
        (from.maps[0].has_alpha ||
         (self.alpha_inputs && chain->steps[0].plugin->traits & PYRA_TRAIT_OPACITY));
    for (int link = 0; link < chain->step_count - 1; link++) {
        const image_set to = floats_after(&self, link, &from, carries_alpha);
        add_link(&self, link, &from, &to, (pyra_color_transform){0});
        from = to;
    }
    add_link(&self, chain->step_count - 1, &from, &output,
             color_transform(&plan->pictures[0], &plan->output, config->range, config->matrix));
    return PYRA_OK;
}
