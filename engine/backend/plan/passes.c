#include "passes.h"

#include "failure.h"
#include "sizes.h"

static void add_pass(frame_plan *plan, plan_pass pass, pass_kind kind, int level)
{
    pass.kind = kind;
    pass.level = level;
    plan->passes[SMALLER(plan->pass_count, PLAN_MAX_PASSES - 1)] = pass;
    plan->pass_count++;
}

static void add_searches(frame_plan *plan, const plan_step *guide, plan_pass pass)
{
    pass.branch = 0;
    for (int level = guide->setup.levels - 1; level >= 0; level--)
        add_pass(plan, pass, PASS_SEARCH, level);
}

static void add_moves(frame_plan *plan, const plan_step *step, plan_pass *pass)
{
    if (!step_has(step, PYRA_TRAIT_MOTION))
        return;
    pass->state = BUFFER_MOVED;
    const int levels = step->shape.full_size_planes < step->state_planes ? step->setup.levels : 1;
    for (int level = 0; level < levels; level++)
        add_pass(plan, *pass, PASS_MOVE, level);
}

static void add_rounds(frame_plan *plan, const plan_step *step, plan_pass *pass, int count)
{
    for (; count > 0; count--, pass->round++) {
        const bool is_early = pass->round < step->shape.early_rounds;
        const int last =
            is_early ? 0 : SMALLER(step->shape.last_level[pass->round], step->setup.levels - 1);
        for (int level = is_early ? 0 : step->shape.first_level[pass->round]; level <= last;
             level++)
            add_pass(plan, *pass, PASS_MEASURE, level);
        add_pass(plan, *pass, PASS_SUMMARIZE, 0);
    }
}

static void add_step(frame_plan *plan, int index)
{
    const plan_step *step = &plan->steps[index];
    const bool has_siblings =
        step->setup.channel || (index + 1 < plan->step_count && step[1].setup.channel);
    plan_pass pass = {.branch = has_siblings ? 1 + step->setup.channel : 0,
                      .step = index,
                      .input = step->input_buffer,
                      .output = step->output_buffer,
                      .state =
                          step_has(step, PYRA_TRAIT_LEVELS_IN) ? step->input_buffer : BUFFER_STATE,
                      .next_state = step_has(step, PYRA_TRAIT_LEVELS_OUT) ? step->output_buffer
                                                                          : BUFFER_NEXT_STATE};
    if (step_has(step, PYRA_TRAIT_LEVELS_OUT))
        add_pass(plan, pass, PASS_CLEAR, 0);
    if (index > 0 && step[-1].is_guide)
        add_searches(plan, step - 1, pass);
    /* Early rounds leave a card nearly idle, so chroma moves while luma is measured. */
    if (step->setup.channel)
        add_moves(plan, step, &pass);
    add_rounds(plan, step, &pass, step->shape.early_rounds);
    if (!step->setup.channel)
        add_moves(plan, step, &pass);
    for (int level = 1; level < step->setup.levels && step->planes; level++)
        add_pass(plan, pass, level == 1 ? PASS_LIFT : PASS_REDUCE, level);
    add_rounds(plan, step, &pass, step->shape.late_rounds);
    for (int level = step->setup.levels - 1; level >= 0 && !step->is_guide; level--)
        add_pass(plan, pass, level ? PASS_COLLAPSE : PASS_FINISH, level);
}

static void add_developing(frame_plan *plan, int image)
{
    const input_developing *how = &plan->developing[image];
    plan_pass pass = {.image = image, .input = BUFFER_INPUT};
    if (how->correct.width) {
        pass.output = how->demosaic.width ? BUFFER_MOSAICS : BUFFER_PICTURES;
        add_pass(plan, pass, PASS_CORRECT, 0);
        pass.input = pass.output;
    }
    pass.output = BUFFER_PICTURES;
    if (how->demosaic.width)
        add_pass(plan, pass, PASS_DEMOSAIC, 0);
}

pyra_status passes_list(frame_plan *plan, pyra_error *error)
{
    for (int image = 0; image < plan->input_count; image++)
        add_developing(plan, image);
    for (int index = 0; index < plan->step_count; index++)
        add_step(plan, index);
    const plan_pass whole = {.step = plan->step_count - 1,
                             .input = BUFFER_INPUT,
                             .output = BUFFER_OUTPUT,
                             .state = BUFFER_STATE,
                             .next_state = BUFFER_NEXT_STATE};
    if (plan->untouched.rows)
        add_pass(plan, whole, PASS_COPY, 0);
    if (plan->touch_up.bytes)
        add_pass(plan, whole, PASS_TOUCH_UP, 0);
    if (plan->pass_count > PLAN_MAX_PASSES)
        return FAIL(
            error, PYRA_ERROR_LIMIT,
            "this chain needs %d passes over each frame, past the limit of %d; use fewer levels",
            plan->pass_count, PLAN_MAX_PASSES);
    return PYRA_OK;
}
