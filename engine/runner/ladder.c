#include "ladder.h"

#include "builtin.h"
#include "failure.h"
#include "sizes.h"

#include <stdlib.h>
#include <string.h>

#define LEAST_HALVED_SIDE 16

/* In the order in which they are taken. */
typedef enum saving { DROPS_TEMPORAL, DROPS_ALL_THAT_KEEP_TONE, HALVES, SAVINGS } saving;

_Static_assert(SAVINGS < MAX_RUNGS, "each has a rung");

typedef struct cheaper_chain {
    effect_chain chain;
    int links[PYRA_MAX_STEPS]; /* in the full chain */
    int kept;
} cheaper_chain;

static void shorten(cheaper_chain *cheaper, const effect_chain *chain, saving how)
{
    cheaper->kept = 0;
    for (int link = 0; link < chain->step_count; link++) {
        const pyra_effect *effect = chain->steps[link].plugin->effect;
        if (effect->keeps_tone && (how > DROPS_TEMPORAL || effect->history_frames > 0))
            continue;
        cheaper->links[cheaper->kept] = link;
        cheaper->chain.steps[cheaper->kept++] = chain->steps[link];
    }
    cheaper->chain.step_count = LARGER(cheaper->kept, 1);
    if (cheaper->kept == 0) {
        cheaper->chain.steps[0] = (chain_step){.plugin = builtin_identity()};
        cheaper->links[0] = BUILTIN;
    }
}

/* With a level fewer, the coarsest stays as coarse, and so does the tone. False where it cannot. */
static bool halve(pyra_config *config, const effect_chain *chain)
{
    bool has_own_levels = false;
    for (const chain_step *step = chain->steps; step < chain->steps + chain->step_count; step++) {
        if (step->plugin->traits & (PYRA_TRAIT_LEVELS_IN | PYRA_TRAIT_LEVELS_OUT))
            return false;
        has_own_levels |= step->plugin->effect->default_levels != NULL;
    }
    if (config->levels || !has_own_levels)
        config->levels = LARGER((config->levels ? config->levels : PYRA_DEFAULT_LEVELS) - 1, 1);
    config->width = pyra_level_side(config->width, 1);
    config->height = pyra_level_side(config->height, 1);
    return SMALLER(config->width, config->height) >= LEAST_HALVED_SIDE;
}

/* A rung that its effects refuse is left out. */
static void add_rung(plan_ladder *self, const frame_plan *full, pyra_config config,
                     const cheaper_chain *cheaper, bool is_halved)
{
    ladder_rung *rung = &self->cheaper[self->count - 1];
    const bool is_developed = full->buffer_bytes[BUFFER_PICTURES] > 0;
    config.input_count = full->input_count;
    if ((is_halved && (is_developed || !halve(&config, &cheaper->chain))) ||
        plan_make(&rung->plan, &config, &cheaper->chain, NULL) != PYRA_OK ||
        self->constant_bytes + rung->plan.constant_bytes > PLAN_MAX_CONSTANT_BYTES)
        return;
    for (plan_step *step = rung->plan.steps; step < rung->plan.steps + rung->plan.step_count;
         step++)
        if (step->link != BUILTIN)
            step->link = cheaper->links[step->link];
    rung->is_halved = is_halved;
    rung->constant_offset_bytes = self->constant_bytes;
    self->constant_bytes += rung->plan.constant_bytes;
    self->count++;
}

pyra_status ladder_make(plan_ladder *self, const frame_plan *full, const pyra_config *config,
                        const effect_chain *chain, pyra_error *error)
{
    *self = (plan_ladder){.count = 1, .constant_bytes = full->constant_bytes};
    if (config->if_late != PYRA_IF_LATE_REDUCE || !config->deadline_ns)
        return PYRA_OK;
    self->cheaper = calloc(SAVINGS, sizeof *self->cheaper);
    if (!self->cheaper)
        return FAIL_MEMORY(error, SAVINGS * sizeof *self->cheaper, "the cheaper plans");
    cheaper_chain cheaper = {.kept = chain->step_count};
    for (saving how = 0; how < SAVINGS; how++) {
        const int kept_above = cheaper.kept;
        shorten(&cheaper, chain, how);
        if (how == HALVES ? cheaper.kept > 0 : cheaper.kept < kept_above)
            add_rung(self, full, *config, &cheaper, how == HALVES);
    }
    return PYRA_OK;
}

void ladder_free(plan_ladder *self)
{
    free(self->cheaper);
    *self = (plan_ladder){0};
}

pyra_status ladder_constants(const plan_ladder *self, const frame_plan *full,
                             const effect_chain *chain, void *constants, pyra_error *error)
{
    _Alignas(CONSTANT_ALIGN_BYTES) char prepared[PLAN_MAX_CONSTANT_BYTES];
    RETURN_IF_FAILED(plan_constants(full, chain, prepared, error));
    for (int i = 0; i < self->count - 1; i++)
        RETURN_IF_FAILED(plan_constants(&self->cheaper[i].plan, chain,
                                        prepared + self->cheaper[i].constant_offset_bytes, error));
    memcpy(constants, prepared, self->constant_bytes);
    return PYRA_OK;
}
