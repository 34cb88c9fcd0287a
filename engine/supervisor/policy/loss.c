#include "loss.h"

#include "blame.h"
#include "setup.h"

#include <stdio.h>

/* `refuser` may be NULL. It has failed to start with `status`, for its plan and not by a fault. */
static void give_up_worker(policy_card *card, int index, const policy_stream *refuser,
                           pyra_status status, const char *cause, int64_t now_ns)
{
    if (!is_alive(card->workers[index].state))
        return;
    /* One that has served nobody but the refuser has only failed to start. */
    bool is_loss = card->workers[index].state == LIFE_READY && !refuser, is_retried = true;
    FOR_EACH_STREAM (stream, card)
        is_loss |= stream != refuser && stream->runners[index].has_served;
    const policy_stream *culprit = is_loss ? blame_note_loss(card, index) : NULL;
    const char *start_cause = cause ? cause : "the worker died while starting";
    FOR_EACH_STREAM (stream, card) {
        stream_discard_attempts(stream, index);
        if (stream->runners[index].has_served && stream != refuser) {
            stream->recoveries++;
            stream_note_incident(stream, index, cause, stream == culprit, now_ns);
        } else if (is_alive(stream->runners[index].state)) {
            is_retried &= setup_note_start_failure(
                stream, index, stream == refuser ? status : PYRA_ERROR_DEVICE, start_cause, now_ns);
        }
    }
    if (is_loss)
        card_note_loss(card, index, now_ns);
    else if (is_retried)
        setup_note_worker_failure(card, index, start_cause, now_ns);
    streams_stop_worker(card, index, now_ns);
}

void loss_of_worker(policy_card *card, int index, const char *cause, int64_t now_ns)
{
    give_up_worker(card, index, NULL, PYRA_ERROR_DEVICE, cause, now_ns);
}

static void give_up_runner(policy_stream *self, int index, pyra_status status, const char *cause,
                           int64_t now_ns)
{
    if (self->runners[index].state == LIFE_READY) {
        self->recoveries++;
        stream_note_incident(self, index, cause, true, now_ns);
    } else {
        setup_note_start_failure(self, index, status, cause ? cause : "it ended while starting",
                                 now_ns);
    }
    stream_discard_attempts(self, index);
    life_dismiss(&self->runners[index], now_ns);
}

void loss_of_contact(policy_stream *self, int index, const char *cause, int64_t now_ns)
{
    if (!is_alive(self->runners[index].state))
        return;
    if (index == COVER)
        give_up_runner(self, COVER, PYRA_ERROR_DEVICE, cause, now_ns);
    else
        loss_of_worker(self->card, index, cause, now_ns);
}

static bool serves_others(const policy_stream *self, int index)
{
    const policy_card *card = self->card;
    FOR_EACH_STREAM (other, card)
        if (other != self && is_alive(other->runners[index].state))
            return true;
    return false;
}

void loss_of_runner(policy_stream *self, int index, pyra_status status, const char *cause,
                    int64_t now_ns)
{
    policy_runner *runner = &self->runners[index];
    if (runner->state != LIFE_STARTING) {
        loss_of_contact(self, index, cause, now_ns);
    } else if (index == COVER || serves_others(self, index)) {
        /* If the worker is broken, those will find it so. */
        runner->has_faulted = status == PYRA_ERROR_DEVICE;
        give_up_runner(self, index, status, cause, now_ns);
    } else {
        give_up_worker(self->card, index, status == PYRA_ERROR_DEVICE ? NULL : self, status, cause,
                       now_ns);
    }
}

void loss_by_hang(policy_stream *self, int index, int64_t now_ns)
{
    const policy_runner *runner = &self->runners[index];
    if (runner->state == LIFE_STARTING) {
        /* With its heart still beating, it is the plan that takes too long. */
        const bool is_slow = now_ns - runner->since_ns >= self->work.start_timeout_ns;
        give_up_worker(self->card, index, is_slow ? self : NULL, PYRA_ERROR_BACKEND,
                       "the worker hung while starting", now_ns);
        return;
    }
    char cause[64];
    (void)snprintf(cause, sizeof cause, "the worker hung for %.0f ms",
                   (double)runner->hung_ns / 1e6);
    count_up(&self->hangs_in_a_row);
    loss_of_worker(self->card, index, cause, now_ns);
}
