#include "cpu_cells.h"

#include "failure.h"

#include "cpu/rows.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define OWN_CELLS 2
#define TASK_BYTES ((size_t)1 << 20)

size_t cpu_cells_bytes(const frame_plan *plan, const state_options *options)
{
    return options->works_in_host_cells ? 0 : OWN_CELLS * cell_bytes(plan);
}

/* -1 where there can be none: the state is then private. */
static int make_vault(size_t bytes)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes)
        return -1;
    const int file = memfd_create("pyrapipe-state", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file < 0 ||
        (ftruncate(file, (off_t)bytes) == 0 && fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK) == 0))
        return file;
    close(file);
    return -1;
}

pyra_status cpu_cells_open(cpu_cells *self, const frame_plan *plan, const state_options *options,
                           pyra_error *error)
{
    *self = (cpu_cells){
        plan, *options, cell_seal(plan), options->host_cells, options->host_cell_count, .file = -1};
    const size_t bytes = cpu_cells_bytes(plan, options);
    if (bytes) {
        self->file = options->vault_cells ? make_vault(bytes) : -1;
        void *memory =
            mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                 self->file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, self->file, 0);
        self->memory = memory == MAP_FAILED ? NULL : memory;
        self->count = OWN_CELLS;
        if (!self->memory)
            return FAIL_MEMORY(error, bytes, "the CPU's pyramids");
        madvise(memory, bytes, MADV_HUGEPAGE); /* only a hint */
    }
    /* No faults in a frame. A further cell is first written by a checkpoint. */
    memset(self->memory, 0, OWN_CELLS * cell_bytes(plan));
    return PYRA_OK;
}

void cpu_cells_close(cpu_cells *self)
{
    if (!self->plan)
        return;
    if (self->memory && !self->options.works_in_host_cells)
        munmap(self->memory, cpu_cells_bytes(self->plan, &self->options));
    if (self->file >= 0)
        close(self->file);
}

static bool seal_holds(const cpu_cells *self, const uint8_t *cell)
{
    return *(const uint64_t *)(cell + cell_seal_offset_bytes(self->plan)) ==
           pyra_seal_sum(&self->seal, (const uint64_t *)cell);
}

typedef struct reached_cell {
    const uint8_t *cell; /* NULL where it cannot be had */
    void *mapping;
    size_t mapped_bytes;
} reached_cell;

static reached_cell reach(const cpu_cells *self, const backend_job *job)
{
    const state_source *source = &job->source;
    const size_t bytes = cell_bytes(self->plan), offset_bytes = source->cell * bytes;
    if (source->origin == STATE_IN_OWN_CELL && source->cell < self->count)
        return (reached_cell){.cell = self->memory + offset_bytes};
    if (source->origin == STATE_IN_HOST_CELL && source->cell < self->options.host_cell_count)
        return (reached_cell){.cell = self->options.host_cells + offset_bytes};
    struct stat file;
    if (source->origin != STATE_IN_VAULT || fstat(job->vault_file, &file) != 0 ||
        (size_t)file.st_size < offset_bytes + bytes)
        return (reached_cell){0};
    uint8_t *mapping = mmap(NULL, offset_bytes + bytes, PROT_READ, MAP_SHARED, job->vault_file, 0);
    return mapping == MAP_FAILED
               ? (reached_cell){0}
               : (reached_cell){mapping + offset_bytes, mapping, offset_bytes + bytes};
}

static void let_go(const reached_cell *reached)
{
    if (reached->mapping)
        munmap(reached->mapping, reached->mapped_bytes);
}

typedef struct cell_load {
    const cpu_cells *cells;
    const uint8_t *from; /* NULL for zeros */
    uint8_t *to;
    atomic_bool is_spoilt;
} cell_load;

/* The copy is what is checked, since a worker gone wrong may still be writing the source. */
static void load_part(void *user, int task, int thread)
{
    (void)thread;
    cell_load *load = user;
    const size_t begin = (size_t)task * TASK_BYTES;
    const size_t end = SMALLER(begin + TASK_BYTES, cell_bytes(load->cells->plan));
    if (!load->from) {
        memset(load->to + begin, 0, end - begin);
        return;
    }
    if (load->from != load->to)
        memcpy(load->to + begin, load->from + begin, end - begin);
    const pyra_seal *seal = &load->cells->seal;
    int is_plausible = 1;
    for (const pyra_chunk_span *span = seal->planes; span < seal->planes + seal->plane_count;
         span++) {
        const size_t last = SMALLER(end, (span->first + span->count) * PYRA_SEAL_CHUNK_BYTES) / 4;
        for (size_t i = LARGER(begin, span->first * PYRA_SEAL_CHUNK_BYTES) / 4; i < last; i++)
            is_plausible &= pyra_is_plausible(((const uint32_t *)load->to)[i]);
    }
    if (!is_plausible)
        load->is_spoilt = true;
}

static bool load_current(const cpu_cells *self, const uint8_t *from, team *threads)
{
    cell_load load = {self, from, cpu_cell(self, self->current), false};
    team_run(threads, load_part, &load, (int)divide_up(cell_bytes(self->plan), TASK_BYTES));
    return from && !load.is_spoilt && seal_holds(self, load.to);
}

/* From `cell` to the board, or with NULL zeros; or the other way, into `target`. */
static void move_summaries(const cpu_cells *self, const uint8_t *cell, uint8_t *target)
{
    const frame_plan *plan = self->plan;
    for (const plan_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (!self->options.board || board_offset_bytes(step) < 0)
            continue;
        uint8_t *place = self->options.board + board_offset_bytes(step);
        if (target)
            memcpy(target + step->summary_offset_bytes, place, step->plugin->summary_bytes);
        else if (cell)
            memcpy(place, cell + step->summary_offset_bytes, step->plugin->summary_bytes);
        else
            memset(place, 0, step->plugin->summary_bytes);
    }
}

static void put_seal(const cpu_cells *self, int index)
{
    uint8_t *cell = cpu_cell(self, index);
    *(uint64_t *)(cell + cell_seal_offset_bytes(self->plan)) =
        pyra_seal_sum(&self->seal, (const uint64_t *)cell);
}

/* The row kernels read them, and a card does not write them. */
static void add_halos(const frame_plan *plan, float *cell)
{
    for (const plan_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (!step_has(step, PYRA_TRAIT_BAND_3X3) || step_has(step, PYRA_TRAIT_LEVELS_IN))
            continue;
        for (const pyra_level_map *map = step->levels; map < step->levels + step->setup.levels;
             map++)
            for (int plane = 0; plane < step->state_planes; plane++)
                for (int y = 0; y < map->height; y++)
                    pyra_add_window_halo(cell + pyra_row_offset(&map->state, plane, y), map->width);
    }
}

bool cpu_cells_begin(cpu_cells *self, const backend_job *job, team *threads)
{
    const state_source *source = &job->source;
    const bool moves = self->plan->has_state && source->origin != STATE_GOES_ON;
    const reached_cell reached = moves ? reach(self, job) : (reached_cell){0};
    if (reached.cell && reached.cell == cpu_cell(self, source->cell % self->count))
        self->current = source->cell;
    else if (moves || job->restart_state)
        self->current = cell_from(self->current, self->count, source->spared_cells);
    const bool has_failed = moves && !(reached.cell && load_current(self, reached.cell, threads));
    let_go(&reached);
    if (has_failed || (job->restart_state && self->plan->has_state))
        load_current(self, NULL, threads);
    if (moves)
        add_halos(self->plan, (float *)cpu_cell(self, self->current));
    if (source->takes_board)
        move_summaries(self, NULL, cpu_cell(self, self->current));
    if (moves || source->takes_board) /* it may be the one that others will inherit */
        put_seal(self, self->current);
    self->next =
        cell_from(self->current + 1, self->count, source->spared_cells | 1U << self->current);
    return !has_failed;
}

void cpu_cells_end(cpu_cells *self)
{
    self->current = self->next;
    if (self->plan->has_state)
        put_seal(self, self->current);
    if (self->options.fills_board)
        move_summaries(self, cpu_cell(self, self->current), NULL);
}

bool cpu_cells_fill_board(const cpu_cells *self, const backend_job *job)
{
    const reached_cell reached = reach(self, job);
    const bool is_good = reached.cell && seal_holds(self, reached.cell);
    move_summaries(self, is_good ? reached.cell : NULL, NULL);
    let_go(&reached);
    bool is_needed = false;
    for (int i = 0; i < self->plan->step_count; i++)
        is_needed |= board_offset_bytes(&self->plan->steps[i]) >= 0;
    return is_good || !is_needed;
}
