#include "watch.h"

#include "patience.h"

#define HANG_FACTOR 10 /* times the usual */
#define LAST_WORDS_NS (700 * NS_PER_MS)
/* No process can allocate while the driver deals with another's fault, which may take over a
 * second, and the calls of its other threads wait meanwhile. */
#define ALLOCATION_NS (2 * NS_PER_S)
#define CHECK_INTERVAL_NS (5 * NS_PER_S)
#define SETUP_PATIENCE_NS (2 * NS_PER_S) /* five heartbeats */

static int64_t check_due_ns(const policy_stream *self, int index)
{
    const policy_runner *runner = &self->runners[index];
    return runner->state == LIFE_READY && !runner->is_checking && !stream_is_paused(self) &&
                   stream_uses_workers(self)
               ? runner->check_ns + CHECK_INTERVAL_NS
               : NEVER_NS;
}

/* The caller of a reconfiguration is kept waiting, but a process that is given up delays nobody. */
static bool is_hurried(const policy_stream *self, int index)
{
    return stream_is_paused(self) && self->card->has_opened &&
           !card_runs_in_host(self->card, index);
}

/* Workers that hang one after another may only be slower than they were. */
static int64_t hang_limit_ns(const policy_stream *self, int index)
{
    const int64_t least_ns = HANG_FACTOR * self->work.worker_usual_ns;
    const int64_t limit_ns = LARGER(self->card->rules.hang_timeout_ns, least_ns)
                             << SMALLER(self->hangs_in_a_row / 2, 6);
    return is_hurried(self, index) ? SMALLER(limit_ns, LARGER(SETUP_PATIENCE_NS, least_ns))
                                   : limit_ns;
}

static int64_t allowance_ns(const policy_card *card, int index)
{
    FOR_EACH_STREAM (stream, card)
        if (stream->queues[index].count > 0 && stream->queues[index].attempts[0].regains_memory)
            return ALLOCATION_NS;
    return 0;
}

/* When the runner will have been silent for too long. */
static int64_t silence_due_ns(const policy_stream *self, int index)
{
    const policy_runner *runner = &self->runners[index];
    const attempt_queue *queue = &self->queues[index];
    if (runner->state == LIFE_STARTING)
        return SMALLER(runner->since_ns + self->work.start_timeout_ns,
                       is_hurried(self, index) ? runner->heard_ns + SETUP_PATIENCE_NS : NEVER_NS);
    if (runner->state != LIFE_READY)
        return NEVER_NS;
    if (runner->hung_ns > 0)
        return patience_excused_ns(self, index) + runner->hung_ns + LAST_WORDS_NS;
    /* In the host's context, checks and queueing wait for the host's own work, however long. */
    const bool is_timed = queue->count > 0
                              ? !queue->attempts[0].is_untimed
                              : runner->is_checking && !card_runs_in_host(self->card, index);
    return is_timed ? patience_excused_ns(self, index) + hang_limit_ns(self, index) +
                          allowance_ns(self->card, index)
                    : NEVER_NS;
}

/* A driver can take longer than the hang timeout to report a fault. The report is worth waiting for
 * while frames flow without this worker. A thread cannot be hurried in any case. */
static bool can_await_last_words(const policy_stream *self, int index)
{
    const attempt_queue *queue = &self->queues[index];
    const policy_runner *other = &self->runners[1 - index];
    const bool is_superseded = queue->count > 0 && queue->attempts[0].settled_ns != NEVER_NS;
    const bool is_spared =
        other->state == LIFE_READY && other->hung_ns == 0 && !self->oldest_is_overdue;
    return card_runs_on_cuda(self->card, index) && !stream_is_paused(self) && is_superseded &&
           (is_spared || card_runs_in_host(self->card, index));
}

bool watch_runner(policy_stream *self, int index, int64_t now_ns)
{
    policy_runner *runner = &self->runners[index];
    if (check_due_ns(self, index) <= now_ns) {
        runner->is_checking = true;
        runner->check_ns = now_ns;
        life_send(runner, &(runner_request){.kind = REQUEST_CHECK});
    }
    if (runner->state == LIFE_READY && runner->hung_ns == 0 &&
        silence_due_ns(self, index) <= now_ns)
        runner->hung_ns = hang_limit_ns(self, index);
    return silence_due_ns(self, index) <= now_ns ||
           (runner->hung_ns > 0 && !can_await_last_words(self, index));
}

int64_t watch_wake_ns(const policy_stream *self, int index, int64_t now_ns)
{
    const int64_t times_ns[] = {check_due_ns(self, index), silence_due_ns(self, index)};
    return earliest_after(times_ns, COUNT_OF(times_ns), now_ns);
}
