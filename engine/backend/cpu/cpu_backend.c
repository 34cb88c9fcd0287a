/* The CPU back end. `start` only notes a job; `finish` computes it, as one of the team. */
#include "cpu_cells.h"
#include "follow.h"
#include "schedule.h"
#include "strip.h"

#include "backend.h"
#include "clock.h"
#include "failure.h"
#include "motion_plan.h"
#include "resources.h"
#include "sensor.h"
#include "sheet.h"
#include "sizes.h"
#include "team.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define PAGE_BYTES 4096

typedef struct cpu_backend {
    backend base;
    frame_plan plan;
    cpu_schedule schedule;
    const cpu_tier *tier;
    team *team;
    cpu_cells cells;

    char *memory; /* the threads' scratch, and then the places */
    size_t memory_bytes;
    size_t place_offset_bytes[BUFFER_PLACES];
    size_t scratch_bytes; /* of each thread */

    backend_job jobs[BACKEND_MAX_LANES];
    uint64_t started, finished; /* each belongs to one thread */
} cpu_backend;

/* One computation of a frame. */
typedef struct cpu_computation {
    const cpu_backend *backend;
    const char *constants;
    void *buffers[BUFFER_COUNT];
} cpu_computation;

/* The kernels write only the levels; the rest of a sheet is black. */
static void clear_sheet_gaps(const frame_plan *plan, char *sheet)
{
    const size_t stride_bytes = plan->output.stride_bytes[0];
    for (int y = 0; y < plan->output.height; y++) {
        const int is_level_0 = y % sheet_plane_rows(plan->height) < plan->height;
        const size_t kept_bytes = is_level_0 ? (size_t)plan->width * sizeof(float) : 0;
        memset(sheet + (size_t)y * stride_bytes + kept_bytes, 0, stride_bytes - kept_bytes);
    }
}

static void copy_span(const untouched_span *span, const char *input, char *output)
{
    for (size_t row = 0; row < span->rows; row++) {
        const size_t offset_bytes = span->offset_bytes + row * span->stride_bytes;
        memcpy(output + offset_bytes, input + offset_bytes, span->row_bytes);
    }
}

/* The share of the output that rows `begin` to `end` - 1 are of the last step's. */
static void touch_up(const frame_plan *plan, const void *input, void *output, int begin, int end)
{
    const pyra_touch_up how = plan->touch_up;
    const size_t chunks = how.bytes / PYRA_CHUNK_BYTES,
                 rows = (size_t)plan->steps[plan->step_count - 1].setup.height;
    const size_t last = chunks * (size_t)end / rows;
    for (size_t chunk = chunks * (size_t)begin / rows; chunk < last; chunk++)
        pyra_touch_up_chunk(&how, chunk * PYRA_CHUNK_BYTES, input, output);
}

static void summarize(const step_run *run, int round, void *summary)
{
    if (!run->counters)
        __builtin_unreachable(); /* only a step with statistics has this pass */
    const pyra_shape *shape = &run->step->shape;
    const size_t bins = (size_t)shape->histograms * (size_t)shape->bins;
    for (size_t bin = 1; bin < bins; bin++)
        run->counters->bins[bin] += run->counters->bins[bin - 1];
    memmove(summary, run->summary, run->step->plugin->summary_bytes);
    run->code->summarize(run->constants, &(pyra_counts){run->counters, shape->bins, round},
                         summary);
    memset(run->counters, 0, offsetof(pyra_counters, bins) + bins * sizeof *run->counters->bins);
}

static void run_task(void *user, int task, int thread)
{
    const cpu_computation *frame = user;
    const cpu_backend *self = frame->backend;
    int begin, end;
    const int index = schedule_find(&self->schedule, &self->plan, task, &begin, &end);
    const plan_pass *pass = &self->plan.passes[index];
    const plan_step *step = &self->plan.steps[pass->step];
    const step_run run = {.step = step,
                          .tier = self->tier,
                          .code = cpu_tier_code(self->tier, step->plugin),
                          .constants = frame->constants + step->constant_offset_bytes,
                          .input = frame->buffers[pass->input],
                          .output = frame->buffers[pass->output],
                          .work = frame->buffers[BUFFER_WORK],
                          .state = frame->buffers[pass->state],
                          .next_state = frame->buffers[pass->next_state],
                          .summary = step_summary(step, pass->round, frame->buffers),
                          .counters = step_counters(step, frame->buffers),
                          .motion = motion_field(step, frame->buffers)};
    float *scratch = (float *)(self->memory + (size_t)thread * self->scratch_bytes);
    team_await(self->team, self->schedule.first_task[index]);
    switch (pass->kind) {
    case PASS_CORRECT:
        self->tier->develop->correct(sensor_bind(&self->plan, pass, frame->buffers), begin, end);
        break;
    case PASS_DEMOSAIC:
        self->tier->develop->demosaic(sensor_bind(&self->plan, pass, frame->buffers), begin, end);
        break;
    case PASS_CLEAR:
        clear_sheet_gaps(&self->plan, run.output);
        break;
    case PASS_SEARCH: {
        const pyra_search search = motion_search(step, pass->level, frame->buffers);
        follow_search(self->tier, &search, begin, end, scratch);
        break;
    }
    case PASS_MOVE: {
        const pyra_move move = motion_move(step, frame->buffers);
        follow_move(self->tier, &move, pass->level, begin, end);
        break;
    }
    case PASS_MEASURE:
        strip_measure(&run, pass->round, pass->level, begin, end, scratch);
        break;
    case PASS_SUMMARIZE:
        summarize(&run, pass->round, step_summary(step, pass->round + 1, frame->buffers));
        break;
    case PASS_LIFT:
    case PASS_REDUCE:
        strip_reduce(&run, pass->level, begin, end, scratch);
        break;
    case PASS_COLLAPSE:
    case PASS_FINISH:
        strip_collapse(&run, pass->level, begin, end, scratch);
        break;
    case PASS_COPY:
        copy_span(&self->plan.untouched, run.input, run.output);
        break;
    case PASS_TOUCH_UP:
        touch_up(&self->plan, run.input, run.output, begin, end);
        break;
    }
}

static cpu_computation bind(const cpu_backend *self, const backend_job *job, bool is_second)
{
    cpu_computation frame = {.backend = self, .constants = job->constants};
    for (plan_buffer buffer = 0; buffer < BUFFER_COUNT; buffer++)
        frame.buffers[buffer] =
            self->memory + self->place_offset_bytes[buffer_place(buffer, is_second, false)];
    frame.buffers[BUFFER_STATE] = cpu_cell(&self->cells, self->cells.current);
    frame.buffers[BUFFER_INPUT] = (void *)job->input;
    frame.buffers[BUFFER_CALIBRATION] = (void *)job->calibration.table;
    if (!is_second) {
        frame.buffers[BUFFER_NEXT_STATE] = cpu_cell(&self->cells, self->cells.next);
        frame.buffers[BUFFER_OUTPUT] = job->output;
    }
    return frame;
}

static void compute(const cpu_backend *self, cpu_computation *frame)
{
    team_run(self->team, run_task, frame, self->schedule.first_task[self->plan.pass_count]);
}

static const char *find_mismatch(const frame_plan *plan, void *const *first, void *const *second)
{
    if (layout_count_differences(&plan->output, first[BUFFER_OUTPUT], second[BUFFER_OUTPUT], 0) > 0)
        return "two computations of the frame differ";
    if (memcmp(first[BUFFER_NEXT_STATE], second[BUFFER_NEXT_STATE],
               plan->buffer_bytes[BUFFER_STATE]) != 0)
        return "two computations of the effect state differ";
    return NULL;
}

static pyra_status start(backend *base, const backend_job *job, pyra_error *error)
{
    (void)error;
    cpu_backend *self = (cpu_backend *)base;
    self->jobs[self->started++ % BACKEND_MAX_LANES] = *job;
    return PYRA_OK;
}

static pyra_status finish(backend *base, backend_result *result, pyra_error *error)
{
    (void)error;
    cpu_backend *self = (cpu_backend *)base;
    const backend_job *job = &self->jobs[self->finished % BACKEND_MAX_LANES];
    const int64_t start_ns = monotonic_ns();
    const bool has_state = cpu_cells_begin(&self->cells, job, self->team);
    cpu_computation first = bind(self, job, false);
    compute(self, &first);
    *result = (backend_result){.compute_ns = monotonic_ns() - start_ns,
                               .has_readings = self->plan.has_readings,
                               .cell = self->cells.next,
                               .has_lost_state = !has_state};
    for (const plan_step *step = self->plan.steps; step < self->plan.steps + self->plan.step_count;
         step++)
        if (plan_reading_bytes(step))
            memcpy(result->readings[step->link], step_summary(step, 1, first.buffers),
                   plan_reading_bytes(step));

    if (job->drill == PYRA_DRILL_CORRUPT) { /* with no copies to spoil, it hits the result */
        const layout_bit bit = layout_pick_bit(&self->plan.output, job->frame_number);
        ((uint8_t *)job->output)[bit.offset_bytes] ^= bit.mask;
    }
    if (job->verify) {
        cpu_computation second = bind(self, job, true);
        compute(self, &second);
        result->mismatch = find_mismatch(&self->plan, first.buffers, second.buffers);
    }
    cpu_cells_end(&self->cells);
    self->finished++;
    return PYRA_OK;
}

bool cpu_backend_fill_board(backend *self, const backend_job *job)
{
    return cpu_cells_fill_board(&((cpu_backend *)self)->cells, job);
}

static void *state_of(const cpu_backend *self)
{
    return cpu_cell(&self->cells, self->cells.current);
}

static pyra_status inherit(backend *base, const backend *previous, pyra_error *error)
{
    (void)error;
    const cpu_backend *self = (cpu_backend *)base, *from = (const cpu_backend *)previous;
    memset(state_of(self), 0, self->plan.buffer_bytes[BUFFER_STATE]);
    memcpy(state_of(self), state_of(from), plan_kept_state_bytes(&self->plan, &from->plan));
    return PYRA_OK;
}

static void close_backend(backend *base)
{
    cpu_backend *self = (cpu_backend *)base;
    team_close(self->team);
    cpu_cells_close(&self->cells);
    if (self->memory)
        munmap(self->memory, self->memory_bytes);
    free(self);
}

static pyra_status allocate(cpu_backend *self, const backend_options *options, pyra_error *error)
{
    for (int s = 0; s < self->plan.step_count; s++) {
        const size_t bytes = strip_scratch_floats(&self->plan.steps[s]) * sizeof(float);
        self->scratch_bytes = LARGER(self->scratch_bytes, round_up(bytes, PAGE_BYTES));
    }
    self->memory_bytes = self->scratch_bytes * (size_t)self->schedule.useful_threads;
    for (int place = 0; place < BUFFER_PLACES; place++) {
        self->place_offset_bytes[place] = self->memory_bytes;
        if (place != BUFFER_STATE && place != BUFFER_NEXT_STATE && place != BUFFER_CALIBRATION)
            self->memory_bytes +=
                round_up(plan_place_bytes(&self->plan, place, options->can_verify), PAGE_BYTES);
    }
    const size_t free_bytes = free_host_bytes();
    const size_t needed_bytes = self->memory_bytes + cpu_cells_bytes(&self->plan, &options->state);
    if (needed_bytes > free_bytes)
        return FAIL(error, PYRA_ERROR_MEMORY,
                    "the CPU's pyramids need %zu bytes of memory, and %zu are free", needed_bytes,
                    free_bytes);
    void *memory =
        mmap(NULL, self->memory_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return FAIL_MEMORY(error, self->memory_bytes, "the CPU's pyramids");
    self->memory = memory;
    madvise(memory, self->memory_bytes, MADV_HUGEPAGE); /* only a hint */
    memset(memory, 0, self->memory_bytes);              /* no page faults in the first frame */
    return cpu_cells_open(&self->cells, &self->plan, &options->state, error);
}

pyra_status cpu_backend_open(const frame_plan *plan, const backend_options *options,
                             backend **opened, pyra_error *error)
{
    const cpu_tier *tier = cpu_tier_find(options->cpu_tier);
    if (!tier)
        return FAIL(error, PYRA_ERROR_BACKEND, "this CPU does not run the tier '%s'",
                    options->cpu_tier);
    cpu_backend *self = calloc(1, sizeof *self);
    if (!self)
        return FAIL_MEMORY(error, sizeof *self, "the CPU back end");
    self->base = (backend){.start = start,
                           .finish = finish,
                           .inherit = inherit,
                           .close = close_backend,
                           .kind = PYRA_BACKEND_CPU};
    self->plan = *plan;
    self->tier = tier;
    schedule_make(&self->schedule, plan, options->threads > 0 ? options->threads : usable_cores());

    const int threads = self->schedule.useful_threads;
    (void)snprintf(self->base.description, sizeof self->base.description, "%s, %d thread%s",
                   tier->name, threads, threads == 1 ? "" : "s");
    pyra_status status = allocate(self, options, error);
    if (status == PYRA_OK)
        status = team_open(threads, &self->team, error);
    if (status != PYRA_OK) {
        close_backend(&self->base);
        return status;
    }
    self->base.cell_count = self->cells.count;
    self->base.vault_file = self->cells.file;
    *opened = &self->base;
    return PYRA_OK;
}
