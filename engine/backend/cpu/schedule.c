#include "schedule.h"

#include "sizes.h"

/* A strip recomputes a few rows of its neighbours, and costs a hand-over between cores. */
#define MIN_STRIP_ROWS 16
#define MIN_STRIP_SAMPLES 16384
/* Several for each thread, so that one that starts late or runs slowly holds the others up less. */
#define STRIPS_PER_THREAD 4

static void add_pass(cpu_schedule *schedule, const frame_plan *plan, int threads, cpu_pass pass)
{
    const plan_step *step = &plan->steps[pass.step];
    const int finer = pass.level - pass.is_reduce;
    const int64_t samples = (int64_t)pyra_level_side(plan->width, finer) *
                            pyra_level_side(plan->height, finer) * LARGER(step->planes, 1);
    pass.rows = pyra_level_side(plan->height, pass.level);
    const int64_t most = SMALLER(samples / MIN_STRIP_SAMPLES, pass.rows / MIN_STRIP_ROWS);
    const int wanted = threads == 1 ? 1 : threads * STRIPS_PER_THREAD;
    pass.strip_count = (int)LARGER(SMALLER(most, wanted), 1);
    if (pass.strip_count > threads)
        pass.strip_count -= pass.strip_count % threads;
    pass.first_task = schedule->task_count;
    schedule->passes[schedule->pass_count++] = pass;
    schedule->task_count += pass.strip_count;
    schedule->useful_threads = LARGER(schedule->useful_threads, SMALLER(pass.strip_count, threads));
}

void schedule_make(cpu_schedule *schedule, const frame_plan *plan, int threads)
{
    schedule->pass_count = schedule->task_count = schedule->useful_threads = 0;
    for (int s = 0; s < plan->step_count; s++) {
        const int levels = plan->steps[s].setup.levels;
        for (int level = 1; level < levels && plan->steps[s].planes; level++)
            add_pass(schedule, plan, threads,
                     (cpu_pass){.step = s, .level = level, .is_reduce = 1});
        for (int level = levels - 1; level >= 0; level--)
            add_pass(schedule, plan, threads, (cpu_pass){.step = s, .level = level});
    }
}

const cpu_pass *schedule_find(const cpu_schedule *schedule, int task, int *begin, int *end)
{
    const cpu_pass *pass = schedule->passes;
    while (task >= pass->first_task + pass->strip_count)
        pass++;
    const int strip = task - pass->first_task, pairs = (pass->rows + 1) / 2;
    *begin = 2 * (pairs * strip / pass->strip_count);
    *end = SMALLER(2 * (pairs * (strip + 1) / pass->strip_count), pass->rows);
    return pass;
}
