#include "dispatch.h"

#include "blame.h"
#include "haste.h"
#include "patience.h"
#include "turns.h"

#define WAIT_FOR_WORKER_NS (2 * NS_PER_S) /* without a deadline, before the cover steps in */
#define WORKER_STRIKES 2
#define COVER_STRIKES 3

static bool is_working_on(const policy_stream *self, int index, uint64_t sequence)
{
    const attempt_queue *queue = &self->queues[index];
    for (int i = 0; i < queue->count; i++)
        if (queue->attempts[i].is_live && queue->attempts[i].sequence == sequence)
            return true;
    return false;
}

static bool will_deliver(const policy_stream *self, int index, uint64_t sequence, int64_t now_ns)
{
    return is_working_on(self, index, sequence) && now_ns < patience_overdue_ns(self, index);
}

static bool a_worker_has_oldest(const policy_stream *self)
{
    return is_working_on(self, 0, self->oldest) || is_working_on(self, 1, self->oldest);
}

/* A stream that is banished, or this job of it. */
static bool is_barred(const policy_stream *self)
{
    return self->strikes >= WORKER_STRIKES || !stream_uses_workers(self);
}

static turn offer_oldest(policy_stream *self, turn_line *line, int index, int64_t now_ns)
{
    if (self->runners[index].state != LIFE_READY || self->queues[index].count > 0 ||
        card_is_retiring(self->card, index) ||
        (index != COVER && now_ns < blame_hold_ns(self, index)))
        return TURN_NEVER;
    const turn given = turns_ask(line, self, index, now_ns);
    return given == TURN_NOW &&
                   !stream_begin_attempt(self, index, self->oldest,
                                         index == COVER ? haste_rung(self, now_ns) : 0, now_ns)
               ? TURN_NEVER
               : given;
}

/* The worker that is in good time with the oldest job, after giving it to one if need be. */
static int find_carrier(policy_stream *self, turn_line *line, int64_t now_ns)
{
    const int home = stream_home(self), order[CARD_WORKERS] = {home, 1 - home};
    self->awaits_turn = false;
    for (int i = 0; i < CARD_WORKERS; i++) {
        if (will_deliver(self, order[i], self->oldest, now_ns))
            return order[i];
        self->oldest_is_overdue |= is_working_on(self, order[i], self->oldest);
    }
    if (is_barred(self) || haste_passes_workers(self, now_ns) ||
        will_deliver(self, COVER, self->oldest, now_ns))
        return NOBODY;
    for (int i = 0; i < CARD_WORKERS && !self->awaits_turn; i++) {
        const turn given = offer_oldest(self, line, order[i], now_ns);
        if (given == TURN_NOW)
            return order[i];
        self->awaits_turn = given == TURN_LATER;
    }
    return NOBODY;
}

/* When the cover must start on the oldest job too. */
static int64_t cover_due_ns(const policy_stream *self)
{
    const bool has_deadline = stream_job(self, self->oldest)->deadline_ns != NEVER_NS;
    if (!a_worker_has_oldest(self)) {
        const bool may_wait =
            self->card->rules.workers > 0 && self->health != PYRA_HEALTH_DEGRADED && !has_deadline;
        return self->awaits_turn ? NEVER_NS
                                 : self->oldest_since_ns + (may_wait ? WAIT_FOR_WORKER_NS : 0);
    }
    if (!has_deadline || !self->oldest_is_overdue)
        return NEVER_NS;
    return stream_turn_ns(self, self->oldest) -
           (2 * haste_cover_ns(self) + self->work.deadline_ns / 4);
}

/* Each of these two is for an oldest job that find_carrier has seen, and returns NULL or why there
 * will be no runner for it. */
static const char *place_host_job(policy_stream *self, turn_line *line, int64_t now_ns)
{
    const policy_runner *cover = &self->runners[COVER];
    const bool is_left_to_cover = self->carrier == NOBODY && !self->awaits_turn &&
                                  (self->last_winner == COVER || is_barred(self));
    if (is_working_on(self, COVER, self->oldest) ||
        (!is_left_to_cover && now_ns < cover_due_ns(self)))
        return NULL;
    const bool is_last_hope = !a_worker_has_oldest(self);
    if (self->cover_strikes >= COVER_STRIKES)
        return is_last_hope ? "every attempt at it went wrong" : NULL;
    if (cover->state != LIFE_READY && cover->starts.failures > 0)
        return is_last_hope ? "no back end can be started" : NULL;
    offer_oldest(self, line, COVER, now_ns);
    return NULL;
}

static bool has_failed_here(const policy_card *card)
{
    return card->rules.in_process && card->workers[0].is_tainted;
}

static const char *judge_device_job(const policy_stream *self)
{
    if (a_worker_has_oldest(self))
        return NULL;
    if (self->strikes >= WORKER_STRIKES)
        return "two attempts went wrong, and the CPU cannot reach a frame on the GPU";
    return self->health == PYRA_HEALTH_DEGRADED
               ? "no worker is available, and the CPU cannot reach a frame on the GPU"
               : NULL;
}

static void send_ahead(policy_stream *self, int index, int64_t now_ns)
{
    const attempt_queue *queue = &self->queues[index];
    const int depth = index == COVER && self->work.rungs > 1
                          ? 1 /* a rung is chosen at the last moment */
                      : self->work.has_state ? heritage_depth(&self->heritage, index)
                                             : MAX_DEPTH;
    while (queue->count < SMALLER(depth, self->work.depth) && queue->next_sequence < self->next) {
        const uint64_t sequence = queue->next_sequence;
        const frame_job *job = stream_job(self, sequence);
        /* A drill waits for its turn, or an earlier fault could keep it from happening. */
        if (job->drill != PYRA_DRILL_NONE && job->attempts == 0)
            return;
        if (job->route.mode != DEVICE_NONE && (index == COVER || has_failed_here(self->card)))
            return;
        if (index != COVER && will_deliver(self, 1 - index, sequence, now_ns))
            return;
        if (!stream_begin_attempt(self, index, sequence, 0, now_ns))
            return;
    }
}

/* Beside workers the cover takes one job at a time, so that they can take over. */
static bool cover_is_alone(const policy_stream *self)
{
    const policy_card *card = self->card;
    return card->rules.workers == 0 || (card->is_seeking && !card->rules.has_stand_in) ||
           self->record.is_banished;
}

static const char *place_oldest(policy_stream *self, turn_line *line, int64_t now_ns)
{
    const bool is_on_host = stream_job(self, self->oldest)->route.mode == DEVICE_NONE;
    if (!is_on_host && has_failed_here(self->card))
        return "CUDA has failed in this process, which holds the frame";
    self->carrier = find_carrier(self, line, now_ns);
    return is_on_host ? place_host_job(self, line, now_ns) : judge_device_job(self);
}

/* The runner that gets the jobs behind the oldest, or NOBODY. */
static int find_follower(const policy_stream *self)
{
    if (self->oldest == self->next)
        return NOBODY;
    if (self->carrier != NOBODY && !card_is_retiring(self->card, self->carrier) &&
        stream_uses_workers(self))
        return self->carrier;
    return cover_is_alone(self) && is_working_on(self, COVER, self->oldest) ? COVER : NOBODY;
}

bool dispatch_jobs(policy_card *card, int64_t now_ns)
{
    turn_line line = turns_line_up(card);
    bool has_results = false;
    for (policy_stream *stream = line.first; stream; stream = stream->next_in_line) {
        const char *failure = NULL;
        while (stream->oldest != stream->next && (failure = place_oldest(stream, &line, now_ns)))
            stream_fail_oldest(stream, failure, now_ns);
        has_results |= stream->collected != stream->oldest;
    }
    for (policy_stream *stream = line.first; stream; stream = stream->next_in_line) {
        const int index = find_follower(stream);
        if (index != NOBODY && !line.has_waiter[index])
            send_ahead(stream, index, now_ns);
    }
    return has_results;
}

int64_t dispatch_wake_ns(const policy_stream *self, int64_t now_ns)
{
    const bool has_job = self->oldest != self->next;
    if (!has_job && !self->card->rules.is_shared) /* else others may wait for its places */
        return NEVER_NS;
    const int64_t times_ns[] = {patience_overdue_ns(self, 0),
                                patience_overdue_ns(self, 1),
                                patience_overdue_ns(self, COVER),
                                turns_expiry_ns(self, COVER),
                                has_job ? cover_due_ns(self) : NEVER_NS,
                                blame_hold_ns(self, 0),
                                blame_hold_ns(self, 1)};
    return earliest_after(times_ns, COUNT_OF(times_ns), now_ns);
}
