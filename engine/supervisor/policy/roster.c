#include "roster.h"

#include "setup.h"

/* A worker that has lost a stream may be asked again at once, and taking the memory back is slow.
 */
#define SHED_AFTER_NS NS_PER_S

/* So that a card whose workers are both new does not get some streams in each. */
static bool follows_active_worker(const policy_stream *self, int index)
{
    const policy_card *card = self->card;
    const policy_runner *first = &self->runners[card->active];
    return index != card->active && is_alive(card->workers[card->active].state) &&
           !card_is_probe(card, card->active) && first->state != LIFE_READY &&
           first->starts.failures == 0;
}

static int64_t start_due_ns(const policy_stream *self, int index)
{
    const policy_card *card = self->card;
    const policy_runner *runner = &self->runners[index];
    if (runner->state != LIFE_ABSENT || stream_is_paused(self) || self->is_leaving)
        return NEVER_NS;
    if (index == COVER) /* it is no worker of the card, and so needs none of its budget */
        return runner->starts.due_ns;
    if (!stream_uses_workers(self))
        return NEVER_NS;
    if (card->workers[index].state != LIFE_READY)
        return card_restart_ns(card, index);
    return card_is_retiring(card, index) || follows_active_worker(self, index)
               ? NEVER_NS
               : runner->starts.due_ns;
}

/* One at a time: setups side by side would take the cores and the card from the frames, and a
 * standby would hold the memory of them all. One that has failed lets the others go first. */
static void start_next(policy_card *card, int index, int64_t now_ns)
{
    for (;;) {
        policy_stream *next = NULL;
        FOR_EACH_STREAM (stream, card) {
            const policy_runner *runner = &stream->runners[index];
            if (stream_is_catching_up(stream, index))
                return;
            if (start_due_ns(stream, index) <= now_ns &&
                (!next || runner->starts.failures < next->runners[index].starts.failures))
                next = stream;
        }
        if (!next)
            return;
        if (index != COVER && card->workers[index].state == LIFE_ABSENT)
            card_pay_for_restart(card, index, now_ns);
        setup_start_runner(next, index, now_ns);
    }
}

static int64_t shed_due_ns(const policy_stream *self, int index)
{
    const policy_runner *runner = &self->runners[index];
    const bool is_spare = index != stream_home(self) && stream_is_idle(self, index) &&
                          self->runners[1 - index].state == LIFE_READY;
    if (!self->card->rules.is_shared || !card_runs_on_cuda(self->card, index) || !is_spare ||
        runner->is_shed || stream_is_paused(self))
        return NEVER_NS;
    if (self->work.rungs > 1) /* its caller has put time first */
        return NEVER_NS;
    return runner->has_worked ? runner->since_ns + SHED_AFTER_NS : 0;
}

static void relieve_runners(policy_card *card, int index, int64_t now_ns)
{
    bool is_needed = false;
    FOR_EACH_STREAM (stream, card) {
        policy_runner *runner = &stream->runners[index];
        if (!stream_uses_workers(stream) && stream_is_idle(stream, index)) {
            stream_discard_attempts(stream, index);
            life_dismiss(runner, now_ns);
        }
        if (shed_due_ns(stream, index) <= now_ns) {
            stream_discard_attempts(stream, index);
            heritage_note_reset(&stream->heritage, index);
            runner->is_shed = true;
            life_send(runner, &(runner_request){.kind = REQUEST_SHED});
        }
        is_needed |= is_alive(runner->state) && !stream_is_idle(stream, index);
    }
    if (card->workers[index].state == LIFE_READY && card_is_retiring(card, index) && !is_needed)
        streams_stop_worker(card, index, now_ns);
}

void roster_update(policy_card *card, int64_t now_ns)
{
    for (int index = 0; index < CARD_WORKERS; index++)
        relieve_runners(card, index, now_ns);
    for (int i = 0; i < RUNNER_COUNT; i++)
        start_next(card, i == COVER ? COVER : i ^ card->active, now_ns);
}

int64_t roster_wake_ns(const policy_stream *self, int64_t now_ns)
{
    const int64_t times_ns[] = {start_due_ns(self, 0), start_due_ns(self, 1),
                                start_due_ns(self, COVER), shed_due_ns(self, 0),
                                shed_due_ns(self, 1)};
    return earliest_after(times_ns, COUNT_OF(times_ns), now_ns);
}
