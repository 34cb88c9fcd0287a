#include "stream.h"

#include <stdio.h>
#include <string.h>

#define RELAXING_FRAMES 128
#define SECOND_CHANCE_NS NS_PER_S
#define OPEN_CASE_NS (1500 * NS_PER_MS)
#define UNPACED_TURN_NS (100 * NS_PER_MS) /* behind any camera's frames, but not for ever */

void stream_init(policy_stream *self, policy_card *card, void *user, const event_sink *events)
{
    *self = (policy_stream){.card = card,
                            .last_winner = NOBODY,
                            .health = card->is_seeking ? PYRA_HEALTH_DEGRADED : PYRA_HEALTH_RUNNING,
                            .degrades_ns = NEVER_NS,
                            .incidents.events = *events};
    memcpy(self->cause, card->cause, sizeof self->cause);
    for (int index = 0; index < RUNNER_COUNT; index++) {
        self->runners[index] = (policy_runner){.index = index, .actions = card->actions};
        self->runners[index].actions.user = user;
    }
    policy_stream **place = &card->streams;
    while (*place)
        place = &(*place)->neighbour;
    *place = self;
}

void stream_remove(policy_stream *self)
{
    policy_stream **place = &self->card->streams;
    while (*place != self)
        place = &(*place)->neighbour;
    *place = self->neighbour;
}

int stream_bearer(const policy_stream *self)
{
    const int index = self->last_winner;
    return index != NOBODY && self->work.has_state && self->queues[index].is_in_step &&
                   !card_is_retiring(self->card, index)
               ? index
               : NOBODY;
}

int stream_home(const policy_stream *self)
{
    const int bearer = stream_bearer(self);
    return bearer == NOBODY || bearer == COVER ? self->card->active : bearer;
}

void stream_add(policy_stream *self, frame_job *job, int64_t now_ns)
{
    if (self->oldest == self->next)
        self->oldest_since_ns = now_ns;
    /* Workers that are passed over as too slow show no new times, so they get another chance. */
    if (self->work.rungs > 1 && now_ns >= self->worker_timed_ns + SECOND_CHANCE_NS)
        self->work.worker_usual_ns = SMALLER(self->work.worker_usual_ns, self->work.worker_warm_ns);
    self->jobs[self->next++ % MAX_DEPTH] = job;
}

frame_job *stream_collect(policy_stream *self)
{
    return self->collected == self->oldest ? NULL : stream_job(self, self->collected++);
}

int64_t stream_turn_ns(const policy_stream *self, uint64_t sequence)
{
    const int64_t deadline_ns = stream_job(self, sequence)->deadline_ns;
    if (deadline_ns == NEVER_NS)
        return self->oldest_since_ns + UNPACED_TURN_NS;
    /* A frame that was late before its turn came is no reason to hurry, but those behind it are. */
    return deadline_ns <= self->oldest_since_ns ? self->oldest_since_ns + self->work.deadline_ns
                                                : deadline_ns;
}

static frame_route route_for(const frame_job *job, int index)
{
    frame_route route = job->route;
    route.worker = index == COVER ? 0 : index;
    return route;
}

bool stream_begin_attempt(policy_stream *self, int index, uint64_t sequence, int rung,
                          int64_t now_ns)
{
    frame_slots *slots = self->work.slots;
    int output = index == COVER
                     ? slot_find(&slots->outputs, slots->shared_outputs, slots->outputs.count)
                     : NO_SLOT;
    if (output == NO_SLOT)
        output = slot_find(&slots->outputs, 0, slots->shared_outputs);
    if (output == NO_SLOT)
        return false;

    attempt_queue *queue = &self->queues[index];
    frame_job *job = stream_job(self, sequence);
    policy_runner *runner = &self->runners[index];
    const pyra_drill drill = job->attempts++ == 0 ? job->drill : PYRA_DRILL_NONE;
    if (queue->count == 0)
        runner->since_ns = now_ns;
    runner->has_worked = true;
    queue->follows_caller |= job->route.mode == DEVICE_QUEUED;
    runner_request request = {.kind = REQUEST_JOB,
                              .drill = drill,
                              .frame_number = job->number,
                              .input = job->input,
                              .output = output,
                              .verify = job->verify,
                              .route = route_for(job, index),
                              .source.spared_cells =
                                  index == COVER ? heritage_spared_cells(&self->heritage) : 0,
                              .rung = (uint8_t)rung};
    if (self->work.has_state && (!queue->is_in_step || queue->next_sequence != sequence || rung))
        heritage_choose(&self->heritage, index, card_runs_on_cuda(self->card, index), sequence,
                        &request);
    if (index == COVER && !rung &&
        (request.restart_state || request.source.origin == STATE_IN_VAULT))
        stream_distrust_readers(self);
    /* A worker that has lost may read a refilled input and do no harm. The cover is our own code,
     * where that would be a data race, and it always finishes. */
    queue->attempts[queue->count++] = (stream_attempt){
        .sequence = sequence,
        .frame_number = job->number,
        .tag = job->tag,
        .slots = slots,
        .held_input = index == COVER ? slot_hold(&slots->inputs, job->input) : NO_SLOT,
        .output = slot_hold(&slots->outputs, output),
        .is_live = true,
        .rung = rung,
        .restarts_state = request.restart_state,
        .reads_host_cell = request.source.origin == STATE_IN_HOST_CELL,
        .has_drill = drill != PYRA_DRILL_NONE,
        .regains_memory = runner->is_shed || (request.source.origin == STATE_IN_VAULT &&
                                              card_runs_on_cuda(self->card, index)),
        .may_write_lent = self->work.has_lent_outputs,
        .is_only_queued = job->route.mode == DEVICE_QUEUED,
        .is_untimed = queue->follows_caller,
        .sent_ns = now_ns,
        .turn_ns = stream_turn_ns(self, sequence),
        .settled_ns = NEVER_NS};
    runner->is_shed = false;
    queue->is_in_step = rung == 0;
    queue->next_sequence = sequence + 1;
    life_send(runner, &request);
    return true;
}

void stream_discard_attempts(policy_stream *self, int index)
{
    attempt_queue *queue = &self->queues[index];
    for (int i = 0; i < queue->count; i++)
        queue->attempts[i].is_live = false;
    queue->is_in_step = false;
}

void stream_distrust_readers(policy_stream *self)
{
    for (int index = 0; index < CARD_WORKERS; index++)
        for (int i = 0; i < self->queues[index].count; i++)
            if (self->queues[index].attempts[i].reads_host_cell)
                stream_discard_attempts(self, index);
}

void streams_stop_worker(policy_card *card, int index, int64_t now_ns)
{
    FOR_EACH_STREAM (stream, card) {
        stream_discard_attempts(stream, index);
        stream->runners[index].is_expected = false;
        if (stream->runners[index].state != LIFE_ABSENT)
            life_note_stop(&stream->runners[index], now_ns);
    }
    card->workers[index].state = LIFE_STOPPING;
    card->actions.stop(card->actions.user, index);
}

void stream_forewarn(policy_stream *self, const runner_request *hint)
{
    const int index = stream_home(self);
    /* An upload would take back the memory, and the job may yet go elsewhere. */
    if (stream_uses_workers(self) && stream_is_idle(self, index) && !self->runners[index].is_shed)
        life_send(&self->runners[index], hint);
}

void stream_abandon(policy_stream *self, int64_t now_ns)
{
    incidents_flush(&self->incidents);
    self->incidents.events.callback = NULL;
    self->is_leaving = true;
    heritage_forget(&self->heritage, 0, false);
    self->collected = self->oldest = self->next;
    for (int index = 0; index < RUNNER_COUNT; index++) {
        attempt_queue *queue = &self->queues[index];
        stream_discard_attempts(self, index);
        for (int i = 0; i < queue->count; i++) {
            queue->attempts[i].slots = NULL;
            queue->attempts[i].settled_ns = now_ns;
        }
    }
}

static void release_slots(const stream_attempt *ended)
{
    if (!ended->slots)
        return;
    slot_release(&ended->slots->inputs, ended->held_input);
    slot_release(&ended->slots->outputs, ended->output);
}

static void settle_oldest(policy_stream *self, int winner, int64_t now_ns)
{
    for (int index = 0; index < RUNNER_COUNT; index++) {
        attempt_queue *queue = &self->queues[index];
        for (int i = 0; i < queue->count; i++) {
            if (queue->attempts[i].sequence == self->oldest) {
                queue->attempts[i].is_live = false;
                queue->attempts[i].settled_ns = now_ns;
            }
        }
        /* What the others compute next would build on a result that nobody saw. */
        if (self->work.has_state && index != winner)
            stream_discard_attempts(self, index);
    }
    self->oldest++;
    self->oldest_since_ns = now_ns;
    self->strikes = self->cover_strikes = 0;
    self->oldest_is_overdue = self->awaits_turn = false;
    self->last_winner = winner;
    incidents_frame_ended(&self->incidents, now_ns);
}

void stream_fail_oldest(policy_stream *self, const char *failure, int64_t now_ns)
{
    frame_job *job = stream_job(self, self->oldest);
    job->output = NO_SLOT;
    job->failure = failure;
    settle_oldest(self, NOBODY, now_ns);
}

/* Two contexts take turns on a card, so streams gather in the worker that has the most of them. */
static void note_win(policy_stream *self, int winner)
{
    policy_card *card = self->card;
    card->wins++;
    self->wins++;
    card->losses_in_a_row = self->hangs_in_a_row = 0;
    if (winner == card->active)
        return;
    int lead = 1;
    FOR_EACH_STREAM (other, card) {
        const int index = other->last_winner;
        if (other != self && index != NOBODY && index != COVER && other->queues[index].is_in_step)
            lead += index == winner ? 1 : -1;
    }
    if (lead > 0)
        card->active = winner;
}

static void pass_state_on(policy_stream *self, int winner, const stream_attempt *won,
                          const state_report *report)
{
    const bool has_restarted =
        report->has_lost_state || (!won->rung && (won->restarts_state || self->has_lost_state));
    if (has_restarted && won->sequence > 0)
        stream_job(self, won->sequence)->flags |= PYRA_FRAME_STATE_RESTARTED;
    if (won->rung) {
        self->heritage.has_board = true;
        return;
    }
    self->has_lost_state = false;
    heritage_commit(&self->heritage, winner,
                    (state_place){.cell = report->cell,
                                  .cell_count = report->cell_count,
                                  .on_cuda = card_runs_on_cuda(self->card, winner),
                                  .sequence = won->sequence,
                                  .frame_number = won->frame_number});
}

/* What reduced frames pass over is not measured, and one slow spell must not bar it for ever. */
static void relax_times(stream_work *work, int rung)
{
    for (int dearer = 0; dearer < rung; dearer++)
        if (work->cover_usual_ns[dearer] > work->cover_warm_ns[dearer])
            work->cover_usual_ns[dearer] -=
                (work->cover_usual_ns[dearer] - work->cover_warm_ns[dearer]) / RELAXING_FRAMES;
}

static void accept_result(policy_stream *self, int winner, const stream_attempt *won,
                          const runner_answer *done, int64_t now_ns)
{
    frame_job *job = stream_job(self, self->oldest);
    job->output = slot_hold(&won->slots->outputs, won->output);
    job->route = route_for(job, winner);
    job->compute_ns = done->elapsed_ns;
    job->readings = done->readings;
    if (!card_runs_on_cuda(self->card, winner))
        job->flags |= PYRA_FRAME_ON_CPU;
    if (job->attempts > 1)
        job->flags |= PYRA_FRAME_REPLAYED;
    if (job->verify)
        job->flags |= PYRA_FRAME_VERIFIED;
    if (won->rung) {
        job->flags |= PYRA_FRAME_REDUCED;
        relax_times(&self->work, won->rung);
    }
    if (self->work.has_state)
        pass_state_on(self, winner, won, &done->state);
    if (winner != COVER && !card_is_retiring(self->card, winner))
        note_win(self, winner);
    settle_oldest(self, winner, now_ns);
}

/* Rises fast, so that frames that have become slow stop being replayed, but by no more than double,
 * so that one stall does not blunt the reaction to the next. A frame that has outlasted the hang
 * timeout is believed at once, because doubting it costs a worker, unless the other worker has
 * shown its own time meanwhile. */
static void learn_time(policy_stream *self, int index, int rung, int64_t now_ns)
{
    int64_t *usual_ns =
        index == COVER ? &self->work.cover_usual_ns[rung] : &self->work.worker_usual_ns;
    const int64_t began_ns = self->runners[index].since_ns, elapsed_ns = now_ns - began_ns;
    const bool was_outrun = index != COVER && self->worker_timed_ns > began_ns;
    if (elapsed_ns <= *usual_ns)
        *usual_ns -= (*usual_ns - elapsed_ns) / 8;
    else if (elapsed_ns > self->card->rules.hang_timeout_ns && !was_outrun)
        *usual_ns = elapsed_ns;
    else
        *usual_ns = SMALLER(elapsed_ns, 2 * *usual_ns + NS_PER_MS / 4);
}

void stream_end_attempt(policy_stream *self, int index, const runner_answer *done, int64_t now_ns)
{
    attempt_queue *queue = &self->queues[index];
    const stream_attempt ended = queue->attempts[0];
    memmove(queue->attempts, queue->attempts + 1, (size_t)--queue->count * sizeof ended);
    queue->follows_caller = ended.is_only_queued;
    if (!ended.is_untimed && !ended.regains_memory)
        learn_time(self, index, ended.rung, now_ns);
    self->runners[index].since_ns = now_ns;
    if (index != COVER)
        self->worker_timed_ns = now_ns;
    heritage_note_vault(&self->heritage, index, &done->state);
    if (ended.is_live)
        accept_result(self, index, &ended, done, now_ns);
    release_slots(&ended);
}

void stream_note_cause(policy_stream *self, int index, const char *cause)
{
    if (self->card->is_seeking && index != PROBE)
        return;
    (void)snprintf(self->card->cause, sizeof self->card->cause, "%.447s", cause);
    if (!self->record.is_banished) /* which no later trouble explains */
        memcpy(self->cause, self->card->cause, sizeof self->cause);
}

void stream_note_incident(policy_stream *self, int index, const char *cause, bool is_at_fault,
                          int64_t now_ns)
{
    const attempt_queue *queue = &self->queues[index];
    const stream_attempt *blamed = &queue->attempts[0];
    incident added = {.runner = index, .resumed_ns = now_ns, .awaits_exit = !cause};
    if (queue->count > 0 && blamed->sequence <= self->oldest) {
        added.frame_number = blamed->frame_number;
        added.tag = blamed->tag;
        added.began_ns = self->runners[index].since_ns;
        added.resumed_ns = blamed->settled_ns;
        added.awaits_frame = blamed->sequence == self->oldest;
    }
    if (added.awaits_frame && is_at_fault)
        count_up(index == COVER ? &self->cover_strikes : &self->strikes);
    (void)snprintf(added.cause, sizeof added.cause, "%s", cause ? cause : "the worker died");
    stream_note_cause(self, index, added.cause);
    incidents_add(&self->incidents, &added);
}

void stream_note_exit(policy_stream *self, int index, const char *how)
{
    attempt_queue *queue = &self->queues[index];
    for (int i = 0; i < queue->count; i++)
        release_slots(&queue->attempts[i]);
    queue->count = 0;
    self->runners[index].state = LIFE_ABSENT;
    heritage_note_exit(&self->heritage, index);
    incidents_runner_exited(&self->incidents, index, how);
}

int64_t stream_open_case_ns(const policy_stream *self)
{
    bool is_open = self->incidents.count > 0;
    for (int index = 0; index < CARD_WORKERS; index++)
        is_open |= self->runners[index].state == LIFE_READY && self->queues[index].count > 0 &&
                   !self->queues[index].attempts[0].is_live;
    return is_open ? self->oldest_since_ns + OPEN_CASE_NS : 0;
}
