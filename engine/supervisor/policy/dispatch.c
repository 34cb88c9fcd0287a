#include "dispatch.h"

#define OVERDUE_FACTOR 4 /* times the usual */
#define LEAST_PATIENCE_NS (4 * NS_PER_MS)
#define MOST_PATIENCE_NS (100 * NS_PER_MS)
#define WAIT_FOR_WORKER_NS (2 * NS_PER_S) /* without a deadline, before the cover steps in */
#define WORKER_STRIKES 2
#define COVER_STRIKES 3

static int64_t patience_ns(const policy_stream *self, int index)
{
    const int64_t deadline_ns = self->work.deadline_ns, usual_ns = self->work.worker_usual_ns;
    const int64_t share_ns = deadline_ns ? deadline_ns / 4 : NEVER_NS;
    int64_t floor_ns = LARGER(LEAST_PATIENCE_NS, SMALLER(share_ns, MOST_PATIENCE_NS));
    if (self->work.has_state) /* a move would show in the picture */
        floor_ns *= 2;
    if (index == COVER) /* a worker need not wait for a slow CPU, however usual that is */
        return floor_ns;
    int64_t wait_ns = OVERDUE_FACTOR * usual_ns;
    /* Sooner, down to twice the usual, where a replay can then still meet the deadline. */
    if (3 * usual_ns <= deadline_ns)
        wait_ns = SMALLER(wait_ns, LARGER(2 * usual_ns, deadline_ns - 2 * usual_ns));
    return LARGER(floor_ns, wait_ns);
}

static int64_t overdue_ns(const policy_stream *self, int index)
{
    const attempt_queue *queue = &self->queues[index];
    return queue->count > 0 ? queue->runner->since_ns + patience_ns(self, index) : NEVER_NS;
}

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
    return is_working_on(self, index, sequence) && now_ns < overdue_ns(self, index);
}

static bool a_worker_has_oldest(const policy_stream *self)
{
    return is_working_on(self, 0, self->oldest) || is_working_on(self, 1, self->oldest);
}

static bool offer_oldest(policy_stream *self, int index, int64_t now_ns)
{
    const attempt_queue *queue = &self->queues[index];
    return queue->runner->state == RUNNER_READY && queue->count == 0 &&
           !card_is_retiring(self->card, index) &&
           stream_begin_attempt(self, index, self->oldest, now_ns);
}

/* The worker that is in good time with the oldest job, after giving it to one if need be. */
static int find_carrier(policy_stream *self, int64_t now_ns)
{
    const int order[CARD_WORKERS] = {self->card->active, 1 - self->card->active};
    for (int i = 0; i < CARD_WORKERS; i++) {
        if (will_deliver(self, order[i], self->oldest, now_ns))
            return order[i];
        self->oldest_is_overdue |= is_working_on(self, order[i], self->oldest);
    }
    if (self->strikes >= WORKER_STRIKES || will_deliver(self, COVER, self->oldest, now_ns))
        return NOBODY;
    for (int i = 0; i < CARD_WORKERS; i++)
        if (offer_oldest(self, order[i], now_ns))
            return order[i];
    return NOBODY;
}

/* When the cover must start on the oldest job too. */
static int64_t cover_due_ns(const policy_stream *self)
{
    int64_t deadline_ns = stream_job(self, self->oldest)->deadline_ns;
    if (!a_worker_has_oldest(self)) {
        const bool may_wait = self->card->rules.workers > 0 &&
                              self->card->health != PYRA_HEALTH_DEGRADED && deadline_ns == NEVER_NS;
        return self->oldest_since_ns + (may_wait ? WAIT_FOR_WORKER_NS : 0);
    }
    if (deadline_ns == NEVER_NS || !self->oldest_is_overdue)
        return NEVER_NS;
    /* A frame that was late before its turn came is no reason to hurry, but those behind it are. */
    if (deadline_ns <= self->oldest_since_ns)
        deadline_ns = self->oldest_since_ns + self->work.deadline_ns;
    return deadline_ns - (2 * self->work.cover_usual_ns + self->work.deadline_ns / 4);
}

/* Each of these two finds a runner for the oldest job, or returns why there will be none. */
static const char *place_host_job(policy_stream *self, int *carrier, int64_t now_ns)
{
    *carrier = find_carrier(self, now_ns);
    const bool is_left_to_cover =
        *carrier == NOBODY && (self->last_winner == COVER || self->strikes >= WORKER_STRIKES);
    if (is_working_on(self, COVER, self->oldest) ||
        (!is_left_to_cover && now_ns < cover_due_ns(self)))
        return NULL;
    const bool is_last_hope = !a_worker_has_oldest(self);
    if (self->cover_strikes >= COVER_STRIKES)
        return is_last_hope ? "every attempt at it went wrong" : NULL;
    if (self->cover.state != RUNNER_READY && self->cover.start_failures > 0)
        return is_last_hope ? "no back end can be started" : NULL;
    offer_oldest(self, COVER, now_ns);
    return NULL;
}

static bool has_failed_here(const policy_card *card)
{
    return card->rules.in_process && card->workers[0].is_tainted;
}

static const char *place_device_job(policy_stream *self, int *carrier, int64_t now_ns)
{
    if (has_failed_here(self->card))
        return "CUDA has failed in this process, which holds the frame";
    *carrier = find_carrier(self, now_ns);
    if (a_worker_has_oldest(self))
        return NULL;
    if (self->strikes >= WORKER_STRIKES)
        return "two attempts went wrong, and the CPU cannot reach a frame on the GPU";
    return self->card->health == PYRA_HEALTH_DEGRADED
               ? "no worker is available, and the CPU cannot reach a frame on the GPU"
               : NULL;
}

static void send_ahead(policy_stream *self, int index, int64_t now_ns)
{
    const attempt_queue *queue = &self->queues[index];
    while (queue->count < self->work.depth && queue->next_sequence < self->next) {
        const uint64_t sequence = queue->next_sequence;
        const frame_job *job = stream_job(self, sequence);
        /* A drill waits for its turn, or an earlier fault could keep it from happening. */
        if (job->drill != PYRA_DRILL_NONE && job->attempts == 0)
            return;
        if (job->route.mode != DEVICE_NONE && has_failed_here(self->card))
            return;
        if (index != COVER && will_deliver(self, 1 - index, sequence, now_ns))
            return;
        if (!stream_begin_attempt(self, index, sequence, now_ns))
            return;
    }
}

/* Beside workers the cover takes one job at a time, so that they can take over. */
static bool cover_is_alone(const policy_card *card)
{
    return card->rules.workers == 0 || (card->is_seeking && !card->rules.has_stand_in);
}

void dispatch_jobs(policy_stream *self, int64_t now_ns)
{
    while (self->oldest != self->next) {
        int carrier = NOBODY;
        const char *failure = stream_job(self, self->oldest)->route.mode == DEVICE_NONE
                                  ? place_host_job(self, &carrier, now_ns)
                                  : place_device_job(self, &carrier, now_ns);
        if (failure) {
            stream_fail_oldest(self, failure, now_ns);
            continue;
        }
        if (carrier != NOBODY && !card_is_retiring(self->card, carrier))
            send_ahead(self, carrier, now_ns);
        else if (cover_is_alone(self->card) && is_working_on(self, COVER, self->oldest))
            send_ahead(self, COVER, now_ns);
        return;
    }
}

int64_t dispatch_wake_ns(const policy_stream *self, int64_t now_ns)
{
    if (self->oldest == self->next)
        return NEVER_NS;
    const int64_t times_ns[] = {overdue_ns(self, 0), overdue_ns(self, 1), overdue_ns(self, COVER),
                                cover_due_ns(self)};
    return earliest_after(times_ns, COUNT_OF(times_ns), now_ns);
}
