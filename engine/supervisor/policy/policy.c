#include "policy.h"

#include "blame.h"
#include "checkpoints.h"
#include "dispatch.h"
#include "health.h"
#include "loss.h"
#include "patience.h"
#include "roster.h"
#include "setup.h"
#include "watch.h"

#include <stdio.h>

/* A wake-up this late means that the host itself stood still, and perhaps the workers with it. */
#define HOST_STALL_NS (20 * NS_PER_MS)

static void wake_now(policy_card *card, int64_t now_ns)
{
    card->wake_ns = SMALLER(card->wake_ns, now_ns);
}

void policy_set_up(policy_stream *stream, const stream_work *work, inheritance inherits,
                   int64_t now_ns)
{
    setup_begin(stream, work, inherits, now_ns);
    wake_now(stream->card, now_ns);
}

void policy_leave(policy_stream *stream, int64_t now_ns)
{
    stream_abandon(stream, now_ns);
    if (is_alive(stream->runners[COVER].state))
        life_dismiss(&stream->runners[COVER], now_ns);
    wake_now(stream->card, now_ns);
}

bool policy_evict(policy_stream *stream, int64_t now_ns)
{
    bool has_writer = false;
    for (int index = 0; index < CARD_WORKERS; index++) {
        const attempt_queue *queue = &stream->queues[index];
        if (queue->count == 0 || !queue->attempts[0].may_write_lent)
            continue;
        has_writer = true;
        if (is_alive(stream->card->workers[index].state))
            loss_of_worker(stream->card, index, "the worker did not give a lent buffer back",
                           now_ns);
    }
    wake_now(stream->card, now_ns);
    return has_writer;
}

bool policy_has_left(const policy_stream *stream)
{
    for (int index = 0; index < RUNNER_COUNT; index++)
        if (stream->runners[index].state != LIFE_ABSENT)
            return false;
    return true;
}

static void judge_result(policy_stream *stream, int index, const runner_answer *answer,
                         int64_t now_ns)
{
    /* The input of a job that has left may have been refilled under the runner's eyes. */
    if (answer->text[0] && stream->queues[index].attempts[0].settled_ns == NEVER_NS) {
        char cause[CAUSE_BYTES];
        (void)snprintf(cause, sizeof cause, "verification failed: %.400s", answer->text);
        stream->mismatches++;
        if (!card_runs_in_host(stream->card, index)) {
            loss_of_contact(stream, index, cause, now_ns);
            return;
        }
        stream_note_incident(stream, index, cause, true, now_ns);
        stream_discard_attempts(stream, index);
    }
    patience_note_end(stream, index, now_ns);
    stream_end_attempt(stream, index, answer, now_ns);
}

static void excuse_host_stall(policy_card *card, int64_t now_ns)
{
    if (card->wake_ns > now_ns - HOST_STALL_NS)
        return;
    const int64_t stall_ns = now_ns - card->wake_ns;
    card->wake_ns = now_ns;
    FOR_EACH_STREAM (stream, card) {
        for (policy_runner *runner = stream->runners; runner < stream->runners + RUNNER_COUNT;
             runner++) {
            runner->since_ns = SMALLER(runner->since_ns + stall_ns, now_ns);
            runner->cleared_ns = SMALLER(runner->cleared_ns + stall_ns, now_ns);
            runner->heard_ns = SMALLER(runner->heard_ns + stall_ns, now_ns);
            if (runner->is_checking)
                runner->check_ns = now_ns;
        }
    }
}

static void note_ready(policy_stream *stream, int index, const runner_answer *ready, int64_t now_ns)
{
    policy_card *card = stream->card;
    life_note_ready(&stream->runners[index], now_ns);
    stream_work *work = &stream->work;
    if (index != COVER)
        heritage_note_reset(&stream->heritage, index);
    /* Real frames are a better guide than a successor's warm-up. */
    if (index != COVER && work->worker_usual_ns == 0)
        work->worker_usual_ns = work->worker_warm_ns = ready->elapsed_ns;
    for (int rung = 0; index == COVER && rung < MAX_RUNGS; rung++)
        if (work->cover_usual_ns[rung] == 0)
            work->cover_usual_ns[rung] = work->cover_warm_ns[rung] =
                rung ? ready->rung_ns[rung] : ready->elapsed_ns;
    if (card_is_probe(card, index))
        FOR_EACH_STREAM (each, card)
            stream_note_cause(each, PROBE, "the card has just come");
    if (index != COVER)
        card_note_ready(card, index, now_ns);
}

void policy_answered(policy_stream *stream, int index, const runner_answer *answer, int64_t now_ns)
{
    excuse_host_stall(stream->card, now_ns);
    const attempt_queue *queue = &stream->queues[index];
    policy_runner *runner = &stream->runners[index];
    const bool is_ready = runner->state == LIFE_READY;
    const pyra_status status = (pyra_status)answer->status;
    if (answer->kind == ANSWER_SAVED && stream->heritage.is_saving &&
        stream->heritage.saver == index) {
        checkpoints_end(stream, answer, now_ns);
        return;
    }
    if (runner->state == LIFE_STARTING && answer->kind != ANSWER_ALIVE)
        patience_note_end(stream, index, now_ns);
    if (answer->kind == ANSWER_ALIVE) {
        runner->heard_ns = now_ns;
    } else if (answer->kind == ANSWER_FAILED) {
        loss_of_runner(stream, index, status, answer->text, now_ns);
    } else if (answer->kind == ANSWER_REFUSED && runner->has_served && !is_ready) {
        if (!setup_note_refusal(stream, index, status, answer->text, now_ns))
            loss_of_runner(stream, index, status, answer->text, now_ns);
    } else if (runner->hung_ns > 0) {
        loss_by_hang(stream, index, now_ns);
    } else if (answer->kind == ANSWER_READY && runner->state == LIFE_STARTING) {
        note_ready(stream, index, answer, now_ns);
    } else if (answer->kind == ANSWER_DONE && is_ready && queue->count > 0 &&
               answer->frame_number == queue->attempts[0].frame_number) {
        judge_result(stream, index, answer, now_ns);
    } else if (answer->kind == ANSWER_CHECKED && is_ready && runner->is_checking) {
        runner->is_checking = false;
    } else {
        loss_of_contact(stream, index, "the worker answered out of turn", now_ns);
    }
}

void policy_hung_up(policy_stream *stream, int index, int64_t now_ns)
{
    loss_of_contact(stream, index, NULL, now_ns);
}

void policy_runner_exited(policy_stream *stream, int index, const char *how, int64_t now_ns)
{
    patience_note_end(stream, index, now_ns);
    stream_note_exit(stream, index, how);
}

void policy_worker_failed(policy_card *card, int index, const char *cause, int64_t now_ns)
{
    loss_of_worker(card, index, cause, now_ns);
}

void policy_worker_exited(policy_card *card, int index, const char *how, bool was_from_outside,
                          int64_t now_ns)
{
    card_note_exit(card, index);
    FOR_EACH_STREAM (stream, card)
        stream_note_exit(stream, index, how);
    blame_pass_verdict(card, index, was_from_outside, now_ns);
}

static void watch_runners(policy_card *card, int64_t now_ns)
{
    FOR_EACH_STREAM (stream, card)
        for (int index = 0; index < CARD_WORKERS; index++)
            if (watch_runner(stream, index, now_ns))
                loss_by_hang(stream, index, now_ns);
    roster_update(card, now_ns);
}

static int64_t next_wake_ns(const policy_card *card, int64_t now_ns)
{
    int64_t wake_ns = NEVER_NS;
    FOR_EACH_STREAM (stream, card) {
        const int64_t times_ns[] = {wake_ns,
                                    watch_wake_ns(stream, 0, now_ns),
                                    watch_wake_ns(stream, 1, now_ns),
                                    roster_wake_ns(stream, now_ns),
                                    dispatch_wake_ns(stream, now_ns),
                                    blame_pardon_ns(stream),
                                    stream->degrades_ns,
                                    stream_open_case_ns(stream)};
        wake_ns = earliest_after(times_ns, COUNT_OF(times_ns), now_ns);
    }
    return wake_ns;
}

void policy_advance(policy_card *card, int64_t now_ns)
{
    excuse_host_stall(card, now_ns);
    watch_runners(card, now_ns);
    bool has_setup = false;
    FOR_EACH_STREAM (stream, card) {
        has_setup |= stream->setup.phase != PHASE_DONE;
        setup_advance(stream, now_ns);
    }
    if (has_setup)
        watch_runners(card, now_ns); /* once it is over, those that are missing may start */
    FOR_EACH_STREAM (stream, card) {
        blame_pardon(stream, now_ns);
        if (!stream_is_paused(stream))
            health_update(stream, now_ns);
    }
    dispatch_jobs(card, now_ns);
    checkpoints_begin(card, now_ns);
    FOR_EACH_STREAM (stream, card)
        stream->has_open_case = now_ns < stream_open_case_ns(stream);
    card->wake_ns = next_wake_ns(card, now_ns);
}

void policy_dispatch(policy_card *card, int64_t now_ns)
{
    /* Once the alarm has gone off, answers may lie unread: nobody is judged before they are. */
    if (now_ns >= card->wake_ns)
        return;
    /* The results may be those of another stream than the caller's. */
    card->wake_ns = dispatch_jobs(card, now_ns) ? now_ns : next_wake_ns(card, now_ns);
}
