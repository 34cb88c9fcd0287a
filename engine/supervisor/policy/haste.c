#include "haste.h"

/* Times vary, and a runner that is only just in time would never catch up. */
static bool keeps_up(const policy_stream *self, int64_t usual_ns)
{
    return !self->work.period_ns || usual_ns + usual_ns / 4 <= self->work.period_ns;
}

static int64_t left_ns(const policy_stream *self, int64_t now_ns)
{
    const int64_t deadline_ns = stream_job(self, self->oldest)->deadline_ns;
    /* A frame that came late is no reason to hurry, unless others wait behind it. */
    const bool is_alone = self->next == self->oldest + 1;
    return (is_alone ? stream_turn_ns(self, self->oldest) : deadline_ns) - now_ns;
}

/* What stops a card stops it for every stream, and their covers then share the cores. */
static int64_t cover_ns(const policy_stream *self, int rung)
{
    const int cores = self->card->rules.cores;
    int threads = 0;
    FOR_EACH_STREAM (stream, self->card)
        threads += stream->work.deadline_ns ? SMALLER(stream->work.threads, cores) : 0;
    return LARGER(self->work.cover_usual_ns[rung],
                  self->work.rungs > 1 ? self->work.cover_warm_ns[rung] * threads / cores : 0);
}

static int first_rung(const policy_stream *self, int64_t room_ns)
{
    int rung = 0;
    for (; rung + 1 < self->work.rungs; rung++) {
        const int64_t usual_ns = cover_ns(self, rung);
        if (keeps_up(self, usual_ns) && usual_ns + usual_ns / 2 <= room_ns)
            break;
    }
    return rung;
}

int haste_rung(const policy_stream *self, int64_t now_ns)
{
    return self->work.rungs > 1 ? first_rung(self, left_ns(self, now_ns)) : 0;
}

int64_t haste_cover_ns(const policy_stream *self)
{
    return cover_ns(self, first_rung(self, NEVER_NS));
}

bool haste_passes_workers(const policy_stream *self, int64_t now_ns)
{
    const int64_t usual_ns = self->work.worker_usual_ns;
    if (self->work.rungs <= 1 || !stream_is_idle(self, COVER) ||
        stream_job(self, self->oldest)->route.mode != DEVICE_NONE)
        return false;
    const bool is_too_slow = (self->work.period_ns && usual_ns > self->work.period_ns) ||
                             usual_ns > self->work.deadline_ns;
    return is_too_slow && cover_ns(self, haste_rung(self, now_ns)) < usual_ns;
}
