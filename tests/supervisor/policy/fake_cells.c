#include "fake_cells.h"

#include "cells.h"
#include "fake_workers.h"

static int count_cells(const fake_engine *engine, int index)
{
    const bool has_vault = engine->runners[index].vault != NO_VAULT;
    return LARGER(index == COVER ? engine->host_cells : has_vault ? engine->vault_cells : 0, 2);
}

static uint64_t *cells_of(fake_engine *engine, int index)
{
    fake_runner *runner = &engine->runners[index];
    if (index == COVER && engine->host_cells)
        return runner->memory->host_cells;
    return runner->vault ? engine->vaults[runner->vault % WORLD_VAULTS] : runner->own_cells;
}

uint64_t *fake_state(fake_engine *engine, int index)
{
    return cells_of(engine, index) + engine->runners[index].cell;
}

void fake_cells_renew(fake_engine *engine, int index, uint64_t state)
{
    fake_runner *runner = &engine->runners[index];
    const bool has_vault =
        engine->vault_cells && index != COVER && !engine->world->workers[index].is_thread;
    runner->vault = NO_VAULT;
    while (has_vault && !runner->vault) {
        runner->vault = FIRST_VAULT + engine->vaults_made++;
        const uint32_t held[] = {engine->stream.heritage.committed.vault,
                                 engine->runners[1 - index].vault};
        for (size_t i = 0; i < COUNT_OF(held); i++)
            runner->vault *= held[i] % WORLD_VAULTS != runner->vault % WORLD_VAULTS;
    }
    runner->has_sent_vault = false;
    runner->cell = runner->last_asked_cell = 0;
    for (int cell = 0; cell < count_cells(engine, index); cell++) {
        cells_of(engine, index)[cell] = cell ? GARBAGE : state;
        runner->cell_frames[cell] = 0;
    }
}

/* The job's copy keeps the cells that it reads and writes in two fields that it has no use for. */
#define READ_CELL(job) (job)->manner
#define WRITTEN_CELL(job) (job)->host_cell

void fake_cells_plan(fake_engine *engine, int index, runner_request *job)
{
    fake_runner *runner = &engine->runners[index];
    const state_source *source = &job->source;
    if (!engine->has_state || job->rung)
        return;
    assert_true(source->origin != STATE_IN_VAULT ||
                heritage_needs(&engine->stream.heritage, job->vault));
    assert_true(source->origin != STATE_IN_HOST_CELL || source->cell < engine->host_cells);
    const int count = count_cells(engine, index);
    const bool fills = job->restart_state || source->origin >= STATE_IN_HOST_CELL;
    const int from =
        source->origin == STATE_IN_OWN_CELL
            ? source->cell
            : cell_from(runner->last_asked_cell, count, fills ? source->spared_cells : 0);
    const int to = cell_from(from + 1, count, source->spared_cells | 1U << from);
    READ_CELL(job) = (uint8_t)from;
    WRITTEN_CELL(job) = (uint8_t)to;
    runner->last_asked_cell = to;
    runner->cell_frames[to] = job->frame_number;
    uint64_t *cells = cells_of(engine, index);
    if (fills)
        runner->cell_frames[from] = 0;
    if (cells == runner->own_cells) /* nobody else reads these, so its jobs may take turns */
        return;
    cells[to] = GARBAGE;
    if (fills)
        cells[from] = GARBAGE;
}

uint64_t fake_cells_compute(fake_engine *engine, int index, const runner_request *job,
                            uint64_t input, state_report *report)
{
    fake_runner *runner = &engine->runners[index];
    report->cell_count = (uint8_t)count_cells(engine, index);
    report->vault = runner->has_sent_vault ? NO_VAULT : runner->vault;
    runner->has_sent_vault = true;
    if (!engine->has_state || job->rung)
        return fake_compute(job->rung != 0, input);
    uint64_t *cells = cells_of(engine, index), *state = &cells[READ_CELL(job)];
    if (job->restart_state)
        *state = 0;
    if (job->source.origin == STATE_IN_HOST_CELL)
        *state = runner->memory->host_cells[job->source.cell];
    if (job->source.origin == STATE_IN_VAULT)
        *state = engine->vaults[job->vault % WORLD_VAULTS][job->source.cell];
    report->cell = WRITTEN_CELL(job);
    runner->cell = report->cell;
    return cells[report->cell] = fake_compute(*state, input);
}

void fake_save_begin(fake_engine *engine, int index, const runner_request *save)
{
    fake_runner *runner = &engine->runners[index];
    world *self = engine->world;
    assert_true(!runner->save_ns && runner->vault && self->workers[index].on_cuda);
    runner->save = *save;
    runner->save_memory = runner->memory;
    runner->save_ns = self->now_ns + MS / 2 + (next_random(&self->seed) % 4 ? 0 : 60 * MS);
    runner->memory->host_cells[save->host_cell] = GARBAGE;
}

runner_answer fake_save_end(fake_engine *engine, int index, bool dies)
{
    fake_runner *runner = &engine->runners[index];
    const runner_request *save = &runner->save;
    const bool is_whole = !dies && runner->cell_frames[save->source.cell] == save->frame_number;
    runner->save_memory->host_cells[save->host_cell] =
        is_whole ? cells_of(engine, index)[save->source.cell] : GARBAGE;
    runner->save_ns = 0;
    return (runner_answer){.kind = ANSWER_SAVED, .elapsed_ns = MS / 2, .state.is_saved = is_whole};
}
