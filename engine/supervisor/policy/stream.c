#include "stream.h"

#include <stdio.h>
#include <string.h>

#define OPEN_CASE_NS (1500 * NS_PER_MS)

void stream_init(policy_stream *self, policy_card *card, const policy_actions *actions,
                 const event_sink *events)
{
    *self = (policy_stream){.card = card,
                            .cover = {.index = COVER, .actions = *actions, .in_process = true},
                            .last_winner = NOBODY,
                            .incidents.events = *events};
    for (int index = 0; index < RUNNER_COUNT; index++)
        self->queues[index].runner = index == COVER ? &self->cover : &card->workers[index];
}

void stream_add(policy_stream *self, frame_job *job, int64_t now_ns)
{
    if (self->oldest == self->next)
        self->oldest_since_ns = now_ns;
    self->jobs[self->next++ % MAX_DEPTH] = job;
}

frame_job *stream_collect(policy_stream *self)
{
    return self->collected == self->oldest ? NULL : stream_job(self, self->collected++);
}

static frame_route route_for(const frame_job *job, int index)
{
    frame_route route = job->route;
    route.worker = index == COVER ? 0 : index;
    return route;
}

bool stream_begin_attempt(policy_stream *self, int index, uint64_t sequence, int64_t now_ns)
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
    if (queue->count == 0)
        queue->runner->since_ns = now_ns;
    queue->follows_caller |= job->route.mode == DEVICE_QUEUED;
    const bool restarts_state = !queue->is_in_step || queue->next_sequence != sequence;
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
        .restarts_state = restarts_state,
        .is_only_queued = job->route.mode == DEVICE_QUEUED,
        .is_untimed = queue->follows_caller,
        .settled_ns = NEVER_NS};
    queue->is_in_step = true;
    queue->next_sequence = sequence + 1;
    const runner_request request = {.kind = REQUEST_JOB,
                                    .drill = job->attempts++ == 0 ? job->drill : PYRA_DRILL_NONE,
                                    .frame_number = job->number,
                                    .input = job->input,
                                    .output = output,
                                    .restart_state = restarts_state,
                                    .verify = job->verify,
                                    .route = route_for(job, index)};
    life_send(queue->runner, &request);
    return true;
}

void stream_discard_attempts(policy_stream *self, int index)
{
    attempt_queue *queue = &self->queues[index];
    for (int i = 0; i < queue->count; i++)
        queue->attempts[i].is_live = false;
    queue->is_in_step = false;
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
    self->oldest_is_overdue = false;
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

static void accept_result(policy_stream *self, int winner, const stream_attempt *won,
                          const runner_answer *done, int64_t now_ns)
{
    frame_job *job = stream_job(self, self->oldest);
    job->output = slot_hold(&won->slots->outputs, won->output);
    job->route = route_for(job, winner);
    job->compute_ns = done->elapsed_ns;
    job->readings = done->readings;
    if (!self->queues[winner].runner->on_cuda)
        job->flags |= PYRA_FRAME_ON_CPU;
    if (job->attempts > 1)
        job->flags |= PYRA_FRAME_REPLAYED;
    if (job->verify)
        job->flags |= PYRA_FRAME_VERIFIED;
    if (self->work.has_state && (won->restarts_state || self->has_lost_state) && won->sequence > 0)
        job->flags |= PYRA_FRAME_STATE_RESTARTED;
    self->has_lost_state = false;
    if (winner != COVER && !card_is_retiring(self->card, winner))
        card_note_win(self->card, winner);
    settle_oldest(self, winner, now_ns);
}

/* Rises fast, so that frames that have become slow stop being replayed, but by no more than double,
 * so that one stall does not blunt the reaction to the next. A frame that has outlasted the hang
 * timeout is believed at once, because doubting it costs a worker. */
static void learn_time(policy_stream *self, int index, int64_t elapsed_ns)
{
    int64_t *usual_ns = stream_usual_ns(self, index);
    if (elapsed_ns <= *usual_ns)
        *usual_ns -= (*usual_ns - elapsed_ns) / 8;
    else if (elapsed_ns > self->card->rules.hang_timeout_ns)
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
    if (!ended.is_untimed)
        learn_time(self, index, now_ns - queue->runner->since_ns);
    queue->runner->since_ns = now_ns;
    if (ended.is_live)
        accept_result(self, index, &ended, done, now_ns);
    release_slots(&ended);
}

void stream_note_incident(policy_stream *self, int index, const char *cause, int64_t now_ns)
{
    const attempt_queue *queue = &self->queues[index];
    const stream_attempt *blamed = &queue->attempts[0];
    incident added = {.runner = index, .resumed_ns = now_ns, .awaits_exit = !cause};
    if (queue->count > 0 && blamed->sequence <= self->oldest) {
        added.frame_number = blamed->frame_number;
        added.tag = blamed->tag;
        added.began_ns = queue->runner->since_ns;
        added.resumed_ns = blamed->settled_ns;
        added.awaits_frame = blamed->sequence == self->oldest;
    }
    if (added.awaits_frame)
        count_up(index == COVER ? &self->cover_strikes : &self->strikes);
    (void)snprintf(added.cause, sizeof added.cause, "%s", cause ? cause : "the worker died");
    card_note_cause(self->card, index, added.cause);
    incidents_add(&self->incidents, &added);
}

void stream_note_exit(policy_stream *self, int index, const char *how)
{
    attempt_queue *queue = &self->queues[index];
    for (int i = 0; i < queue->count; i++)
        release_slots(&queue->attempts[i]);
    queue->count = 0;
    incidents_runner_exited(&self->incidents, index, how);
}

worker_load stream_load(const policy_stream *self, int index)
{
    const attempt_queue *queue = &self->queues[index];
    const bool is_busy = queue->count > 0;
    return (worker_load){.is_busy = is_busy,
                         .is_untimed = is_busy && queue->attempts[0].is_untimed,
                         .is_superseded = is_busy && queue->attempts[0].settled_ns != NEVER_NS,
                         .is_urgent = self->oldest_is_overdue,
                         .usual_ns = self->work.worker_usual_ns,
                         .start_timeout_ns = self->work.start_timeout_ns};
}

int64_t stream_open_case_ns(const policy_stream *self)
{
    bool is_open = self->incidents.count > 0;
    for (const attempt_queue *queue = self->queues; queue < self->queues + CARD_WORKERS; queue++)
        is_open |=
            queue->runner->state == RUNNER_READY && queue->count > 0 && !queue->attempts[0].is_live;
    return is_open ? self->oldest_since_ns + OPEN_CASE_NS : 0;
}
