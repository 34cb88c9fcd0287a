#include "turns.h"

#include "blame.h"
#include "patience.h"

/* An upload, kernels and a download, and for each the next at hand. */
#define CUDA_PLACES 6
#define THREADS_FOR_EACH_CORE 2 /* a frame's small levels cannot use them all */

turn_line turns_line_up(const policy_card *card)
{
    turn_line line = {0};
    FOR_EACH_STREAM (stream, card) {
        if (stream->oldest == stream->next || stream_is_paused(stream))
            continue;
        const int64_t turn_ns = stream_turn_ns(stream, stream->oldest);
        policy_stream **place = &line.first;
        while (*place && stream_turn_ns(*place, (*place)->oldest) <= turn_ns)
            place = &(*place)->next_in_line;
        stream->next_in_line = *place;
        *place = stream;
    }
    return line;
}

int64_t turns_expiry_ns(const policy_stream *self, int index)
{
    if (self->runners[index].state != LIFE_READY || self->queues[index].count == 0)
        return NEVER_NS;
    return index == COVER ? self->runners[COVER].since_ns + 2 * self->work.cover_usual_ns[0] +
                                self->card->rules.hang_timeout_ns
                          : patience_overdue_ns(self, index);
}

/* What other streams have under way there. */
typedef struct crowd {
    int places, expired_places;
    bool must_part, must_part_from_expired, has_setup;
    int64_t turn_ns; /* the earliest */
} crowd;

static crowd survey(const policy_stream *self, int index, int64_t now_ns)
{
    const policy_card *card = self->card;
    crowd found = {.turn_ns = NEVER_NS};
    FOR_EACH_STREAM (other, card) {
        found.has_setup |= stream_is_catching_up(other, index);
        const int64_t expiry_ns = other == self ? NEVER_NS : turns_expiry_ns(other, index);
        if (expiry_ns == NEVER_NS)
            continue;
        const int places =
            card_runs_on_cuda(card, index) ? 1 : SMALLER(other->work.threads, card->rules.cores);
        const bool must_part = index != COVER && (blame_isolates(self) || blame_isolates(other));
        if (expiry_ns <= now_ns) {
            found.expired_places += places;
            found.must_part_from_expired |= must_part;
        } else {
            found.places += places;
            found.must_part |= must_part;
            found.turn_ns = SMALLER(found.turn_ns, other->queues[index].attempts[0].turn_ns);
        }
    }
    return found;
}

turn turns_ask(turn_line *line, const policy_stream *self, int index, int64_t now_ns)
{
    const policy_card *card = self->card;
    if (!card->rules.is_shared)
        return TURN_NOW;
    if (line->has_waiter[index])
        return TURN_LATER;
    const int room =
        card_runs_on_cuda(card, index) ? CUDA_PLACES : THREADS_FOR_EACH_CORE * card->rules.cores;
    const crowd found = survey(self, index, now_ns);
    if (index != COVER && (found.expired_places >= room || found.must_part_from_expired ||
                           (found.has_setup && blame_isolates(self))))
        return TURN_NEVER;
    /* Nothing that runs can be stopped, so a job that is more urgent than all of it joins in. */
    line->has_waiter[index] =
        found.must_part ||
        (found.places >= room && stream_turn_ns(self, self->oldest) >= found.turn_ns);
    return line->has_waiter[index] ? TURN_LATER : TURN_NOW;
}
