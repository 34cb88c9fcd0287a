#include "blame.h"

#define LOSSES_TO_ISOLATE 2
#define LOSSES_TO_BANISH 3
#define LONGEST_HOLD_S 4

/* A check only repeats what the runner has done before. */
static bool has_work_in(const policy_stream *self, int index)
{
    const life_state state = self->runners[index].state;
    return state == LIFE_STARTING || (state == LIFE_READY && self->queues[index].count > 0);
}

static bool has_drill_in(const policy_stream *self, int index)
{
    const attempt_queue *queue = &self->queues[index];
    for (int i = 0; i < queue->count; i++)
        if (queue->attempts[i].has_drill)
            return true;
    return false;
}

const policy_stream *blame_note_loss(policy_card *card, int index)
{
    bool is_drill = false, follows_setup = false;
    FOR_EACH_STREAM (stream, card) {
        is_drill |= has_drill_in(stream, index);
        follows_setup |= stream->runners[index].has_faulted;
    }
    const policy_stream *last = NULL;
    int count = 0;
    FOR_EACH_STREAM (stream, card) {
        /* After a fault in a setup, it is the work of others that finds the worker broken. */
        const bool is_suspect = is_drill        ? has_drill_in(stream, index)
                                : follows_setup ? stream->runners[index].has_faulted
                                                : has_work_in(stream, index);
        stream->record.awaits_verdict[index] = is_suspect && !is_drill;
        stream->runners[index].has_faulted = false;
        last = is_suspect ? stream : last;
        count += is_suspect;
    }
    return count == 1 ? last : NULL;
}

static bool has_witness(const policy_stream *self)
{
    return self->card->wins - self->wins > self->record.others_wins;
}

static void count_loss(policy_stream *self, bool is_only_suspect, int64_t now_ns)
{
    stream_record *record = &self->record;
    count_up(&record->losses);
    record->is_banished |=
        record->losses >= LOSSES_TO_BANISH && is_only_suspect && has_witness(self);
    record->loss_ns = now_ns;
    record->own_wins = self->wins;
    record->others_wins = self->card->wins - self->wins;
}

void blame_pass_verdict(policy_card *card, int index, bool was_from_outside, int64_t now_ns)
{
    int suspects = 0;
    FOR_EACH_STREAM (stream, card)
        suspects += stream->record.awaits_verdict[index] && !was_from_outside;
    FOR_EACH_STREAM (stream, card) {
        stream_record *record = &stream->record;
        if (suspects > 0 && record->awaits_verdict[index])
            count_loss(stream, suspects == 1, now_ns);
        else if (suspects > 0 && stream->wins > record->own_wins)
            record->losses = 0; /* its absence alone would also clear one of two culprits */
        record->awaits_verdict[index] = false;
    }
}

bool blame_isolates(const policy_stream *self)
{
    return self->record.losses >= LOSSES_TO_ISOLATE;
}

/* It grows with the losses, so that of two suspects the innocent one comes to go first. */
int64_t blame_hold_ns(const policy_stream *self, int index)
{
    const int seconds = SMALLER(self->record.losses - LOSSES_TO_ISOLATE, LONGEST_HOLD_S);
    const bool is_alone = self->card->streams == self && !self->neighbour;
    return seconds <= 0 || is_alone || has_witness(self)
               ? 0
               : self->card->workers[index].ready_ns + seconds * NS_PER_S;
}

int64_t blame_pardon_ns(const policy_stream *self)
{
    return self->record.losses > 0 ? self->record.loss_ns + LONG_LIFE_NS : NEVER_NS;
}

void blame_pardon(policy_stream *self, int64_t now_ns)
{
    if (blame_pardon_ns(self) <= now_ns)
        self->record.losses = 0;
}
