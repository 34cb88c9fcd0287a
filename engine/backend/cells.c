#include "cells.h"

#include "sizes.h"

#define PAGE_BYTES 4096

size_t cell_bytes(const frame_plan *plan)
{
    return round_up(cell_seal_offset_bytes(plan) + CELL_TRAILER_BYTES, PAGE_BYTES);
}

static pyra_chunk_span span_of(size_t begin_bytes, size_t end_bytes)
{
    return (pyra_chunk_span){begin_bytes / PYRA_SEAL_CHUNK_BYTES,
                             divide_up(end_bytes - begin_bytes, PYRA_SEAL_CHUNK_BYTES), 1};
}

pyra_seal cell_seal(const frame_plan *plan)
{
    const size_t chunks = cell_seal_offset_bytes(plan) / PYRA_SEAL_CHUNK_BYTES;
    const size_t stride = divide_up(chunks, PYRA_SEAL_SAMPLES) | 1; /* odd, to cross the columns */
    pyra_seal seal = {.sampled_count = 1, .sampled = {{0, divide_up(chunks, stride), stride}}};
    for (const plan_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (!step_has_state(step))
            continue;
        const size_t summary = step->summary_offset_bytes;
        seal.sampled[seal.sampled_count++] =
            span_of(summary, summary + step->plugin->summary_bytes);
        seal.planes[seal.plane_count++] =
            span_of(step->levels[0].state.offset * sizeof(float), summary);
    }
    return seal;
}

int cell_from(int cell, int count, unsigned spared)
{
    for (int tried = 0; tried < count && spared >> cell % count & 1; tried++)
        cell++;
    return cell % count;
}

ptrdiff_t board_offset_bytes(const plan_step *step)
{
    if (!step->plugin->summary_bytes || step->plugin->effect->keeps_tone)
        return -1;
    return (ptrdiff_t)(3 * step->link + step->setup.channel) * PYRA_MAX_SUMMARY_BYTES;
}
