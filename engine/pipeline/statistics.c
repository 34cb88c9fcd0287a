#include "statistics.h"

#include "clock.h"

/* One late frame is a hiccup, and one punctual frame is no recovery. */
#define LATE_FRAMES_TO_FALL_BEHIND 3
#define PUNCTUAL_FRAMES_TO_CATCH_UP 60

static bool falls_behind(statistics *self, bool is_late)
{
    self->contrary_frames = is_late == self->is_behind ? 0 : self->contrary_frames + 1;
    if (self->contrary_frames <
        (is_late ? LATE_FRAMES_TO_FALL_BEHIND : PUNCTUAL_FRAMES_TO_CATCH_UP))
        return false;
    self->is_behind = is_late;
    self->contrary_frames = 0;
    return is_late;
}

bool statistics_deliver(statistics *self, uint32_t flags, int64_t latency_ns, int64_t compute_ns,
                        int64_t now_ns)
{
    pyra_stats *counts = &self->counts;
    if (counts->frames_out == 0)
        self->first_delivery_ns = now_ns;
    self->last_delivery_ns = now_ns;
    if (flags & PYRA_FRAME_REPEATED) {
        counts->repeated++;
        return false;
    }
    counts->frames_out++;
    counts->late += (flags & PYRA_FRAME_LATE) != 0;
    counts->replayed += (flags & PYRA_FRAME_REPLAYED) != 0;
    counts->reduced += (flags & PYRA_FRAME_REDUCED) != 0;
    counts->verified += (flags & PYRA_FRAME_VERIFIED) != 0;
    ++*(flags & PYRA_FRAME_ON_CPU ? &counts->frames_on_cpu : &counts->frames_on_cuda);
    histogram_add(&self->latency, latency_ns);
    if (compute_ns > 0) /* unknown for a frame that was only queued on its stream */
        histogram_add(&self->compute, compute_ns);
    return falls_behind(self, flags & PYRA_FRAME_LATE);
}

void statistics_report(const statistics *self, pyra_stats *stats)
{
    *stats = self->counts;
    stats->pending = stats->frames_in - stats->frames_out - stats->dropped - stats->failed;
    const int64_t span_ns = self->last_delivery_ns - self->first_delivery_ns;
    if (span_ns > 0)
        stats->fps = (double)(stats->frames_out + stats->repeated - 1) * NS_PER_S / (double)span_ns;
    stats->latency_p50_ns = histogram_percentile(&self->latency, 50);
    stats->latency_p99_ns = histogram_percentile(&self->latency, 99);
    stats->latency_max_ns = self->latency.max_ns;
    stats->compute_p50_ns = histogram_percentile(&self->compute, 50);
    stats->compute_p99_ns = histogram_percentile(&self->compute, 99);
    stats->compute_max_ns = self->compute.max_ns;
    stats->delay_p50_ns = histogram_percentile(&self->delay, 50);
    stats->delay_p99_ns = histogram_percentile(&self->delay, 99);
    stats->delay_max_ns = self->delay.max_ns;
}
