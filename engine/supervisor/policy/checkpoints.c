#include "checkpoints.h"

#define REST_FACTOR 7 /* so that they take an eighth of the time */
#define QUIET_WAIT_NS (100 * NS_PER_MS)

static bool can_save(const policy_stream *stream, int64_t now_ns)
{
    const int index = heritage_saver(&stream->heritage);
    return index != NOBODY && now_ns >= stream->heritage.save_due_ns && !stream_is_paused(stream) &&
           stream_uses_workers(stream) && stream->oldest == stream->next &&
           stream_is_idle(stream, index) && stream_is_idle(stream, COVER);
}

void checkpoints_begin(policy_card *card, int64_t now_ns)
{
    /* Just after a result, the next frame is furthest away. */
    const bool has_new_result = card->wins != card->wins_at_last_look;
    card->wins_at_last_look = card->wins;
    if (!has_new_result || now_ns < card->save_due_ns)
        return;
    policy_stream *next = NULL;
    FOR_EACH_STREAM (stream, card) {
        const state_heritage *heritage = &stream->heritage;
        /* One whose worker is no longer trusted must not hold up the others. */
        if (heritage->is_saving && stream->queues[heritage->saver].is_in_step)
            return;
        /* Or of cameras that tick together, only the quickest would ever have its turn. */
        if (stream->oldest != stream->next && now_ns < card->save_due_ns + QUIET_WAIT_NS)
            return;
        if (can_save(stream, now_ns) &&
            (!next || heritage->save_due_ns < next->heritage.save_due_ns))
            next = stream;
    }
    if (!next)
        return;
    const runner_request request = heritage_begin_save(&next->heritage);
    life_send(&next->runners[next->heritage.saver], &request);
}

void checkpoints_end(policy_stream *stream, const runner_answer *saved, int64_t now_ns)
{
    heritage_end_save(&stream->heritage, saved->state.is_saved, now_ns);
    stream->card->save_due_ns = now_ns + SMALLER(REST_FACTOR * saved->elapsed_ns, NS_PER_S);
}
