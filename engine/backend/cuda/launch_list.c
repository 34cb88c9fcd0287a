#include "launch_list.h"

#include "sizes.h"

/* Neighbouring passes of one kind and step. */
typedef struct pass_run {
    launch_list *launches;
    const plan_pass *first;
    int count;
    const plan_step *step;
    const cuda_kernel *kernels;
    unsigned multiprocessors;
} pass_run;

static cuda_launch launch_over(const pass_run *run, pyra_gpu_role role, const pyra_level_map *map,
                               int layers)
{
    const pyra_gpu_kernel *shape = &run->kernels[role].shape;
    return (cuda_launch){
        .pass = run->first,
        .kernel = &run->kernels[role],
        .grid = {.gridDimX = (unsigned)divide_up((size_t)map->width, LARGER(shape->tile_width, 1)),
                 .gridDimY =
                     (unsigned)divide_up((size_t)map->height, LARGER(shape->tile_height, 1)),
                 .gridDimZ = (unsigned)layers,
                 .blockDimX = shape->block_x,
                 .blockDimY = shape->block_y,
                 .blockDimZ = 1}};
}

/* A cascade does redundant work to save launches, which pays only while the card has room for it.
 */
static bool cascade_pays(const pass_run *run, pyra_gpu_role role, int level, int layers)
{
    const CUlaunchConfig grid = launch_over(run, role, &run->step->levels[level], layers).grid;
    return run->kernels[role].function &&
           grid.gridDimX * grid.gridDimY * grid.gridDimZ <= run->multiprocessors;
}

/* `level` is the finest that it works on, and `layers` the grid's z. */
static void add(const pass_run *run, pyra_gpu_role role, int level, int depth, int layers)
{
    cuda_launch *launch = &run->launches->at[run->launches->count++];
    *launch = launch_over(run, role, &run->step->levels[level], layers);
    launch->arguments = (pyra_gpu_launch){
        .level = level,
        .depth = depth,
        .bands_only = role == PYRA_GPU_COLLAPSE && layers > 1,
        .follows_reduce = launch == run->launches->at || launch[-1].pass->kind != PASS_COLLAPSE,
        .round = run->first->round,
        .is_early = run->first->round < run->step->shape.early_rounds,
        .samples = run->step->shape.samples[run->first->round % PYRA_MAX_ROUNDS],
        .is_unmoved = level == 0 && moves_as_it_reads(run->step)};
}

/* This and the next return how many passes they have served. */
static int add_reduces(const pass_run *run)
{
    const int source = run->first->level - 1, planes = run->step->planes;
    const int max_depth = (int)run->kernels[PYRA_GPU_REDUCE_CASCADE].shape.max_depth;
    /* The odd levels come first, so that the full cascades get the smallest ones. */
    const int depth = cascade_pays(run, PYRA_GPU_REDUCE_CASCADE, source, planes)
                          ? (run->count - 1) % max_depth + 1
                          : 1;
    add(run, depth > 1 ? PYRA_GPU_REDUCE_CASCADE : PYRA_GPU_REDUCE, source, depth, planes);
    return depth;
}

/* From the coarsest, the bands of every small level in one launch, and then their sum. */
static int add_collapses(const pass_run *run)
{
    const plan_step *step = run->step;
    const int top = run->first->level;
    int count = 1;
    while (top == step->setup.levels - 1 && !step_has(step, PYRA_TRAIT_HAND_DOWN) &&
           count < run->count &&
           cascade_pays(run, PYRA_GPU_SUM_CASCADE, top - count, step->outputs))
        count++;
    const int finest = top - count + 1;
    add(run, PYRA_GPU_COLLAPSE, finest, 0, count);
    for (int level = top;
         level > finest && step->outputs && !step_has(step, PYRA_TRAIT_KEEP_BANDS);) {
        const int depth =
            SMALLER(level - finest, (int)run->kernels[PYRA_GPU_SUM_CASCADE].shape.max_depth);
        level -= depth;
        add(run, PYRA_GPU_SUM_CASCADE, level, depth, step->outputs);
    }
    return count;
}

/* Level 0 has a kernel of its own, and the others share a launch. */
static int add_measures(const pass_run *run)
{
    const int first = run->first->level, count = first ? run->count : 1;
    const pyra_gpu_role role = first ? PYRA_GPU_MEASURE : PYRA_GPU_MEASURE_INPUT;
    pyra_level_map sampled = {.width = run->step->levels[first].width};
    for (const pyra_level_map *map = &run->step->levels[first];
         map < &run->step->levels[first + count]; map++)
        sampled.height =
            LARGER(sampled.height, pyra_lattice_for(map->width, map->height,
                                                    run->step->shape.samples[run->first->round])
                                       .rows);
    add(run, role, first, 0, count);
    run->launches->at[run->launches->count - 1].grid = launch_over(run, role, &sampled, count).grid;
    return count;
}

/* The kernel takes whole planes, not the spare bytes of packed rows. */
static cuda_launch copy_launch(const pass_run *run, const untouched_span *span)
{
    const size_t texel_bytes = run->kernels[PYRA_GPU_COPY].shape.texel_bytes;
    if (span->row_bytes == 1 || !texel_bytes)
        return (cuda_launch){.pass = run->first};
    const pyra_level_map row = {.width = (int32_t)(span->row_bytes / texel_bytes), .height = 1};
    cuda_launch launch = launch_over(run, PYRA_GPU_COPY, &row, 1);
    launch.arguments.copy_first = (int32_t)(span->offset_bytes / texel_bytes);
    launch.arguments.copy_end = launch.arguments.copy_first + row.width;
    return launch;
}

static int serve_passes(const pass_run *run, const frame_plan *plan)
{
    switch (run->first->kind) {
    case PASS_REDUCE:
        return add_reduces(run);
    case PASS_COLLAPSE:
        return add_collapses(run);
    case PASS_MEASURE:
        return add_measures(run);
    case PASS_SUMMARIZE:
        add(run, PYRA_GPU_SUMMARIZE, 0, 0, 1);
        break;
    case PASS_MOVE: /* every further level at once */
        if (run->first->level == 0 && moves_as_it_reads(run->step))
            break;
        run->launches->at[run->launches->count++] = (cuda_launch){.pass = run->first};
        return run->count;
    case PASS_LIFT:
        add(run, PYRA_GPU_LIFT, 0, 1, 1);
        break;
    case PASS_FINISH:
        add(run, PYRA_GPU_FINISH, 0, 0, 1);
        break;
    case PASS_COPY:
        run->launches->at[run->launches->count++] = copy_launch(run, &plan->untouched);
        break;
    case PASS_CORRECT:
    case PASS_DEMOSAIC:
    case PASS_CLEAR:
    case PASS_SEARCH:
    case PASS_TOUCH_UP:
        run->launches->at[run->launches->count++] = (cuda_launch){.pass = run->first};
        break;
    }
    return 1;
}

pyra_status launch_list_make(launch_list *launches, const frame_plan *plan,
                             const cuda_module *modules, int multiprocessors, pyra_error *error)
{
    const plan_pass *pass = plan->passes, *end = pass + plan->pass_count;
    while (pass < end) {
        pass_run run = {launches,
                        pass,
                        1,
                        &plan->steps[pass->step],
                        modules[pass->step].kernels,
                        (unsigned)multiprocessors};
        while (pass + run.count < end && pass[run.count].kind == pass->kind &&
               pass[run.count].step == pass->step)
            run.count++;
        pass += serve_passes(&run, plan);
    }
    for (const cuda_launch *launch = launches->at; launch < launches->at + launches->count;
         launch++)
        if (launch->kernel && !launch->kernel->function)
            return FAIL(error, PYRA_ERROR_BACKEND, "the effect %s has no kernel for these frames",
                        plan->steps[launch->pass->step].plugin->effect->name);
    return PYRA_OK;
}
