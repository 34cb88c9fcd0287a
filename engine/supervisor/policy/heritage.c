#include "heritage.h"

#include "slots.h"

static bool can_reach(const state_heritage *self, const state_place *place, int index, bool on_cuda,
                      uint64_t sequence)
{
    if (place->vault == NO_VAULT || sequence - place->sequence > OLDEST_STATE_FRAMES)
        return false;
    return place->vault == HOST_VAULT ? index == COVER || self->host_cells > 0
                                      : place->on_cuda == on_cuda;
}

void heritage_choose(state_heritage *self, int index, bool on_cuda, uint64_t sequence,
                     runner_request *request)
{
    const state_place *place = can_reach(self, &self->committed, index, on_cuda, sequence)
                                   ? &self->committed
                                   : &self->checkpoint;
    const bool is_there = can_reach(self, place, index, on_cuda, sequence);
    request->source.takes_board = self->has_board;
    request->restart_state = !is_there;
    /* The cover will put what it starts from in a cell of its own choice. */
    if (index == COVER && !request->rung && !(is_there && place->vault == HOST_VAULT))
        self->checkpoint.vault = NO_VAULT;
    if (!is_there)
        return;
    const uint32_t own = index == COVER ? HOST_VAULT : self->vaults[index];
    request->source.origin = place->vault == own          ? STATE_IN_OWN_CELL
                             : place->vault == HOST_VAULT ? STATE_IN_HOST_CELL
                                                          : STATE_IN_VAULT;
    request->source.cell = place->cell;
    request->source.cell_count = place->cell_count;
    request->vault = place->vault;
}

uint8_t heritage_spared_cells(const state_heritage *self)
{
    return (uint8_t)(self->is_saving ? 1U << self->saved.cell : 0);
}

static bool cover_commits(const state_heritage *self)
{
    return self->host_cells > 0 || self->reduces;
}

int heritage_depth(const state_heritage *self, int index)
{
    if (index == COVER)
        return cover_commits(self) ? 1 : MAX_DEPTH;
    /* Until its first answer, nobody knows how many cells it has. */
    if (self->cell_counts[index] == 0)
        return 1;
    return self->vaults[index] == NO_VAULT ? MAX_DEPTH : self->cell_counts[index] - 1;
}

void heritage_note_vault(state_heritage *self, int index, const state_report *report)
{
    if (index == COVER)
        return;
    self->cell_counts[index] = report->cell_count;
    if (report->vault != NO_VAULT)
        self->vaults[index] = report->vault;
}

void heritage_commit(state_heritage *self, int index, state_place place)
{
    place.vault = index != COVER        ? self->vaults[index]
                  : cover_commits(self) ? HOST_VAULT
                                        : NO_VAULT;
    self->committed = place;
    self->has_board = false;
    if (place.vault >= FIRST_VAULT)
        return;
    self->checkpoint = self->host_cells == CHECKPOINT_CELLS ? place : (state_place){0};
    self->saved.vault = NO_VAULT;
}

void heritage_note_reset(state_heritage *self, int index)
{
    if (index != COVER) {
        self->vaults[index] = NO_VAULT;
        self->cell_counts[index] = 0;
        return;
    }
    if (self->committed.vault == HOST_VAULT)
        self->committed.vault = NO_VAULT;
    self->checkpoint.vault = self->saved.vault = NO_VAULT;
    self->has_board = false;
}

void heritage_note_exit(state_heritage *self, int index)
{
    if (index == COVER)
        return;
    heritage_note_reset(self, index);
    self->is_saving &= self->saver != index;
}

void heritage_forget(state_heritage *self, int host_cells, bool reduces)
{
    self->reduces = reduces;
    self->host_cells = host_cells;
    self->committed.vault = NO_VAULT;
    heritage_note_reset(self, COVER);
}

bool heritage_needs(const state_heritage *self, uint32_t vault)
{
    return vault == self->committed.vault || vault == self->vaults[0] || vault == self->vaults[1];
}

int heritage_saver(const state_heritage *self)
{
    const state_place *state = &self->committed;
    if (self->host_cells < CHECKPOINT_CELLS || self->is_saving || state->vault < FIRST_VAULT ||
        !state->on_cuda ||
        (self->checkpoint.vault != NO_VAULT && self->checkpoint.sequence == state->sequence))
        return NOBODY;
    return state->vault == self->vaults[0] ? 0 : state->vault == self->vaults[1] ? 1 : NOBODY;
}

runner_request heritage_begin_save(state_heritage *self)
{
    self->saver = heritage_saver(self);
    self->is_saving = true;
    self->saved = self->committed;
    self->saved.vault = HOST_VAULT;
    self->saved.cell = (uint8_t)((self->checkpoint.cell + 1) % CHECKPOINT_CELLS);
    return (runner_request){.kind = REQUEST_SAVE,
                            .frame_number = self->committed.frame_number,
                            .source.cell = self->committed.cell,
                            .host_cell = self->saved.cell};
}

void heritage_end_save(state_heritage *self, bool is_whole, int64_t now_ns)
{
    self->is_saving = false;
    if (is_whole && self->saved.vault != NO_VAULT) {
        self->checkpoint = self->saved;
        self->checkpoints++;
    }
    if (is_whole)
        self->failed_saves = 0;
    else
        count_up(&self->failed_saves);
    self->save_due_ns =
        now_ns + (is_whole ? 0 : SMALLER(back_off_ns(self->failed_saves), NS_PER_S));
}
