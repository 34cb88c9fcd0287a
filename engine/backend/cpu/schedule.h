/* The order of a frame's work, cut into tasks for a team. */
#ifndef ENGINE_BACKEND_CPU_SCHEDULE_H
#define ENGINE_BACKEND_CPU_SCHEDULE_H

#include "../plan.h"

/* One level of one step, in strips that may run at once after every earlier pass has ended. */
typedef struct cpu_pass {
    int step, level, is_reduce;
    int rows, strip_count;
    int first_task;
} cpu_pass;

typedef struct cpu_schedule {
    cpu_pass passes[PYRA_MAX_STEPS * 2 * PYRA_MAX_LEVELS];
    int pass_count, task_count;
    int useful_threads; /* more would find nothing to do */
} cpu_schedule;

void schedule_make(cpu_schedule *schedule, const frame_plan *plan, int threads);

/* The pass of a task, and its rows. `*begin` is even. */
const cpu_pass *schedule_find(const cpu_schedule *schedule, int task, int *begin, int *end);

#endif
