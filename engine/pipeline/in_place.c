#include "in_place.h"

#include "placement.h"
#include "sizes.h"

typedef struct byte_range {
    uintptr_t begin, end;
} byte_range;

static byte_range range_of(const pyra_image *image)
{
    byte_range all = {UINTPTR_MAX, 0};
    for (int plane = 0; plane < pyra_format_describe(image->format)->plane_count; plane++) {
        const ptrdiff_t last_row = pyra_plane_rows(image->format, plane, image->height) - 1;
        const uintptr_t top = (uintptr_t)image->data[plane];
        const uintptr_t bottom = top + (uintptr_t)(last_row * image->stride_bytes[plane]);
        const size_t row_bytes = pyra_plane_row_bytes(image->format, plane, image->width);
        all.begin = SMALLER(all.begin, SMALLER(top, bottom));
        all.end = LARGER(all.end, LARGER(top, bottom) + row_bytes);
    }
    return all;
}

bool may_write_early(const pyra_engine *engine, const pyra_image *const *inputs,
                     const pyra_image *output)
{
    const assembly *current = engine->assembly;
    bool may = !engine->config.verify_every && !engine->drills.count;
    const byte_range written = range_of(output);
    for (int i = 0; i < current->work.plan.input_count; i++) {
        const byte_range read = range_of(inputs[i]);
        may &= read.end <= written.begin || written.end <= read.begin;
    }
    return may;
}

/* Kernels read and write the padding of rows too, which in a caller's image may be other pixels. */
static void *find_in_place(const pyra_image *const *images, const image_layout *layouts, int count)
{
    void *start = images[0]->data[0];
    bool fits = (uintptr_t)start % CPU_ALIGN_BYTES == 0 &&
                images_lie_at(images, layouts, count, (uintptr_t)start);
    for (const image_layout *layout = layouts; layout < layouts + count; layout++)
        for (int plane = 0; plane < pyra_format_describe(layout->format)->plane_count; plane++)
            fits &= layout->stride_bytes[plane] ==
                    pyra_plane_row_bytes(layout->format, plane, layout->width);
    return fits ? start : NULL;
}

/* Addresses do not tell two mappings of one buffer from two buffers, but a write does. */
static bool is_an_input(volatile uint8_t *output, const uint8_t *inputs, const frame_plan *plan)
{
    bool is_one = false;
    const uint8_t kept = *output;
    for (int i = 0; i < plan->input_count; i++) {
        const volatile uint8_t *input = inputs + plan->inputs[i].plane_offset_bytes[0];
        if (*input != kept)
            continue;
        *output = (uint8_t)~kept;
        is_one |= *input != kept;
        *output = kept;
    }
    return is_one;
}

call_images choose_call_images(const pyra_engine *engine, const pyra_image *const *inputs,
                               const pyra_image *output)
{
    const workload *work = &engine->assembly->work;
    const frame_plan *plan = &work->plan;
    if (config_has_workers(&work->config)) /* one that has lost may outlast the call */
        return (call_images){0};
    const frame_route route = lent_memory_route(&work->memory.lent, plan, inputs);
    call_images images = {
        .input = route.input ? lent_memory_reach(&work->memory.lent, route, plan->input_bytes)
                             : find_in_place(inputs, plan->inputs, plan->input_count)};
    if (may_write_early(engine, inputs, output))
        images.output = find_in_place(&output, &plan->output, 1);
    if (images.input && images.output && is_an_input(images.output, images.input, plan))
        images.output = NULL;
    return images;
}
