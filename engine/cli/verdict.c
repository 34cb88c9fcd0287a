/* The first quarter of a run is warm-up. A leak shows as growth from each of the other three to the
 * next. Medians keep a worker's restart, or one step to a new plateau, from looking like one. */
#include "verdict.h"

#include "text.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

enum { LEAST_SAMPLES = 20, MEAN_LATENCY = GAUGE_COUNT };

static const double memory_allowance_bytes = 1e6;
static const double rate_allowance = 0.001;

const struct gauge_name gauge_names[GAUGE_COUNT] = {
    [GAUGE_HOST_BYTES] = {"host_memory_bytes", "Host memory"},
    [GAUGE_WORKER_BYTES] = {"worker_memory_bytes", "Worker memory"},
    [GAUGE_DEVICE_BYTES] = {"device_memory_bytes", "Device memory"},
    [GAUGE_HOST_DESCRIPTORS] = {"host_descriptors", "Host descriptors"},
    [GAUGE_WORKER_DESCRIPTORS] = {"worker_descriptors", "Worker descriptors"},
    [GAUGE_HOST_THREADS] = {"host_threads", "Host threads"},
    [GAUGE_WORKER_THREADS] = {"worker_threads", "Worker threads"},
};

const char *outcome_name(outcome value)
{
    return value == OUTCOME_PASS ? "pass" : value == OUTCOME_FAIL ? "fail" : "unknown";
}

static int compare_values(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Of a gauge or MEAN_LATENCY, in a quarter counted from 0; 0 without a reading. */
static double median(const endurance *history, int series, size_t quarter)
{
    double values[MAX_SAMPLES];
    size_t count = 0;
    for (size_t i = history->count * quarter / 4; i < history->count * (quarter + 1) / 4; i++) {
        const sample *taken = &history->samples[i];
        const double value =
            series == MEAN_LATENCY ? sample_latency_ms(taken) : (double)taken->gauges.of[series];
        if (value > 0)
            values[count++] = value;
    }
    qsort(values, count, sizeof *values, compare_values);
    return count > 0 ? values[count / 2] : 0;
}

static finding *add_finding(verdict *self, const char *key, const char *title, bool fails)
{
    finding *added = &self->findings[self->count++];
    *added = (finding){.key = key, .title = title, .outcome = fails ? OUTCOME_FAIL : OUTCOME_PASS};
    self->outcome = MAX(self->outcome, added->outcome);
    return added;
}

static void judge_frames(verdict *self, const record *run)
{
    const int64_t unaccounted = record_unaccounted(run);
    finding *found =
        add_finding(self, "lost_frames", "Lost frames", unaccounted != 0 || run->failed > 0);
    text_format(found->evidence, sizeof found->evidence,
                "%" PRIu64 " failed and %" PRId64 " unaccounted for, of %" PRIu64 "; %" PRIu64
                " dropped by policy",
                run->failed, unaccounted, run->frames_in, run->dropped);
}

static bool grows(const double level[3], double allowance)
{
    const double growth = level[2] - level[0];
    return growth > allowance && level[1] - level[0] > growth / 10 &&
           level[2] - level[1] > growth / 10;
}

static void judge_gauge(verdict *self, const endurance *history, gauge which)
{
    const double level[3] = {median(history, (int)which, 1), median(history, (int)which, 2),
                             median(history, (int)which, 3)};
    if (level[0] == 0 || level[2] == 0)
        return;
    const bool is_memory = which <= GAUGE_DEVICE_BYTES;
    finding *found = add_finding(self, gauge_names[which].key, gauge_names[which].title,
                                 grows(level, is_memory ? memory_allowance_bytes : 0));
    const double unit = is_memory ? 1e6 : 1;
    const int decimals = is_memory ? 2 : 0;
    text_format(found->evidence, sizeof found->evidence,
                "%.*f, %.*f and %.*f%s in the last three quarters", decimals, level[0] / unit,
                decimals, level[1] / unit, decimals, level[2] / unit, is_memory ? " MB" : "");
}

static void judge_latency(verdict *self, const endurance *history)
{
    const double level[3] = {median(history, MEAN_LATENCY, 1), median(history, MEAN_LATENCY, 2),
                             median(history, MEAN_LATENCY, 3)};
    finding *found =
        add_finding(self, "latency_drift", "Latency drift", grows(level, 1 + level[0] / 2));
    text_format(found->evidence, sizeof found->evidence,
                "%.2f, %.2f and %.2f ms in the last three quarters", level[0], level[1], level[2]);
}

/* Ticks that the input left empty, or that a policy dropped, were still kept. */
static void judge_rate(verdict *self, const record *run)
{
    const double target = record_target_fps(run),
                 deliveries = (double)(run->frames_out + run->repeated);
    if (deliveries < 2 || run->engine.fps <= 0)
        return;
    const double seconds = (deliveries - 1) / run->engine.fps;
    const double excused =
        run->is_live
            ? (double)(run->engine.empty_ticks - MIN(run->engine.empty_ticks, run->repeated))
            : (double)(run->dropped + run->failed);
    const double allowance = MAX(rate_allowance * target * seconds, 2),
                 missed = target * seconds - (deliveries - 1);
    const double hurried = run->was_hurried ? run->engine.queue_frames : 0;
    finding *found = add_finding(self, "rate_drift", "Rate drift",
                                 missed + hurried < -allowance || missed - excused > allowance);
    text_format(found->evidence, sizeof found->evidence,
                "%.3f fps for %.3f, which is %+.3f%%; %.0f ticks had no frame to deliver",
                run->engine.fps, target, 100 * (run->engine.fps / target - 1), excused);
}

void verdict_reach(verdict *self, const record *run)
{
    *self = (verdict){0};
    judge_frames(self, run);
    const endurance *history = &run->endurance;
    if (history->count < LEAST_SAMPLES) {
        finding *found = add_finding(self, "length", "Leaks and drift", false);
        found->outcome = OUTCOME_UNKNOWN;
        self->outcome = MAX(self->outcome, OUTCOME_UNKNOWN);
        text_format(found->evidence, sizeof found->evidence, "the run was too short to judge");
        return;
    }
    for (gauge which = 0; which < GAUGE_COUNT; which++)
        judge_gauge(self, history, which);
    judge_latency(self, history);
    if (record_target_fps(run) > 0)
        judge_rate(self, run);
}
