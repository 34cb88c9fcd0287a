#include "patience.h"

#define OVERDUE_FACTOR 4 /* times the usual */
#define LEAST_PATIENCE_NS (4 * NS_PER_MS)
#define MOST_PATIENCE_NS (100 * NS_PER_MS)
/* While a driver pins or frees memory for one thread, it can hold up the calls of all others. */
#define SETUP_EXCUSE_NS (200 * NS_PER_MS)

static int64_t patience_ns(const policy_stream *self, int index)
{
    const int64_t deadline_ns = self->work.deadline_ns, usual_ns = self->work.worker_usual_ns;
    const int64_t share_ns = deadline_ns ? deadline_ns / 4 : NEVER_NS;
    int64_t floor_ns = LARGER(LEAST_PATIENCE_NS, SMALLER(share_ns, MOST_PATIENCE_NS));
    /* A move would show in the picture, or a standby would first have to take its memory back. */
    if (self->work.has_state && self->work.rungs <= 1 &&
        (self->heritage.committed.vault == NO_VAULT || self->card->rules.is_shared))
        floor_ns *= 2;
    if (index == COVER) /* a worker need not wait for a slow CPU, however usual that is */
        return floor_ns;
    int64_t wait_ns = OVERDUE_FACTOR * usual_ns;
    /* Sooner, down to twice the usual, where a replay can then still meet the deadline. */
    if (3 * usual_ns <= deadline_ns)
        wait_ns = SMALLER(wait_ns, LARGER(2 * usual_ns, deadline_ns - 2 * usual_ns));
    return LARGER(floor_ns, wait_ns);
}

/* A check waits behind frames, so it is timed only from the last of them. */
static int64_t asked_ns(const policy_stream *self, int index)
{
    const policy_runner *runner = &self->runners[index];
    return self->queues[index].count > 0 ? runner->since_ns
                                         : LARGER(runner->since_ns, runner->check_ns);
}

/* When the work came that the runner is at; NEVER_NS without any. */
static int64_t came_ns(const policy_stream *self, int index)
{
    const policy_runner *runner = &self->runners[index];
    if (runner->state != LIFE_READY)
        return runner->state == LIFE_ABSENT ? NEVER_NS : runner->since_ns;
    return self->queues[index].count > 0 ? self->queues[index].attempts[0].sent_ns : NEVER_NS;
}

/* When the runner's rivals will be out of its way, unless they are overdue themselves. */
static int64_t clear_ns(const policy_stream *self, int index)
{
    const int64_t since_ns = asked_ns(self, index), up_ns = since_ns + patience_ns(self, index);
    int64_t last_ns = self->runners[index].cleared_ns;
    FOR_EACH_STREAM (other, self->card) {
        if (other == self || came_ns(other, index) >= up_ns)
            continue;
        const policy_runner *rival = &other->runners[index];
        const int64_t end_ns = rival->state == LIFE_READY
                                   ? LARGER(rival->since_ns, rival->cleared_ns) +
                                         OVERDUE_FACTOR * other->work.worker_usual_ns
                                   : since_ns + SETUP_EXCUSE_NS;
        last_ns = LARGER(last_ns, end_ns);
    }
    return last_ns;
}

int64_t patience_overdue_ns(const policy_stream *self, int index)
{
    if (self->queues[index].count == 0)
        return NEVER_NS;
    const int64_t whole_ns = patience_ns(self, index);
    const int64_t alone_ns = self->runners[index].since_ns + whole_ns;
    if (index == COVER)
        return alone_ns;
    const int64_t own_ns = LARGER(LEAST_PATIENCE_NS, OVERDUE_FACTOR * self->work.worker_usual_ns);
    const int64_t behind_ns = clear_ns(self, index) + SMALLER(own_ns, whole_ns);
    return LARGER(alone_ns, behind_ns);
}

int64_t patience_excused_ns(const policy_stream *self, int index)
{
    const int64_t behind_ns = clear_ns(self, index);
    return LARGER(asked_ns(self, index), behind_ns);
}

void patience_note_end(const policy_stream *self, int index, int64_t now_ns)
{
    if (index == COVER)
        return;
    const int64_t began_ns = came_ns(self, index);
    FOR_EACH_STREAM (other, self->card)
        if (other != self && !stream_is_idle(other, index) &&
            began_ns < asked_ns(other, index) + patience_ns(other, index))
            other->runners[index].cleared_ns = now_ns;
}
