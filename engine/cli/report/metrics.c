#include "writers.h"

#include "path.h"
#include "text.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static void introduce(FILE *out, const char *name, const char *type, const char *help)
{
    put(out, "# HELP pyrapipe_%s %s\n# TYPE pyrapipe_%s %s\n", name, help, name, type);
}

/* `labels` holds names and texts in turn, up to a NULL. node_exporter merges its files, and refuses
 * series that two of them share, so the name of the file keeps those of several runs apart. */
static void put_series(FILE *out, const run_tally *tally, const char *name,
                       const char *const *labels, double value)
{
    char pipeline[NAME_MAX + 1];
    const char *file = path_name(tally->options->metrics);
    text_format(pipeline, sizeof pipeline, "%.*s",
                (int)(strlen(file) - (path_has_extension(file, "prom") ? strlen(".prom") : 0)),
                file);
    put(out, "pyrapipe_%s{pipeline=\"", name);
    put_as(out, AS_METRIC_LABEL, pipeline);
    for (; *labels; labels += 2) {
        put(out, "\",%s=\"", labels[0]);
        put_as(out, AS_METRIC_LABEL, labels[1]);
    }
    if (isfinite(value))
        put(out, "\"} %.15g\n", value);
    else /* printf may write "-nan", for which the whole file is refused */
        put(out, "\"} %s\n", isnan(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf");
}

#define LABELS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void put_single(FILE *out, const run_tally *tally, const char *name, const char *type,
                       const char *help, double value)
{
    introduce(out, name, type, help);
    put_series(out, tally, name, LABELS(NULL), value);
}

static void put_counters(FILE *out, const run_tally *tally)
{
    const struct {
        const char *name, *help;
        uint64_t value;
    } counters[] = {
        {"frames_in_total", "Frames that came in, readable or not.", tally->frames_in},
        {"frames_out_total", "Frames written.", tally->frames_out},
        {"frames_dropped_total", "Frames dropped by the overrun policy.", tally->dropped},
        {"frames_failed_total", "Frames that could not be read, processed or written.",
         tally->failed},
        {"frames_late_total", "Frames delivered after their deadline.", tally->late},
        {"frames_repeated_total", "Copies sent on empty ticks.", tally->repeated},
        {"frames_replayed_total", "Frames that were started more than once.", tally->replayed},
        {"frames_reduced_total", "Frames that were made cheaper to be on time.", tally->reduced},
        {"frames_verified_total", "Frames computed twice and compared.", tally->engine.verified},
        {"empty_ticks_total", "Ticks that had no frame.", tally->engine.empty_ticks},
        {"recoveries_total", "Workers given up for lost.", tally->engine.recoveries},
        {"mismatches_total", "Failed verifications.", tally->engine.mismatches},
    };
    for (size_t i = 0; i < COUNT_OF(counters); i++)
        put_single(out, tally, counters[i].name, "counter", counters[i].help,
                   (double)counters[i].value);
    const char *name = "backend_frames_total";
    introduce(out, name, "counter", "Frames written, by the back end that computed them.");
    put_series(out, tally, name, LABELS("backend", "cuda"),
               (double)(tally->frames_out - tally->frames_on_cpu));
    put_series(out, tally, name, LABELS("backend", "cpu"), (double)tally->frames_on_cpu);
}

static void put_spread(FILE *out, const run_tally *tally, const char *name, const char *help,
                       spread times)
{
    introduce(out, name, "gauge", help);
    put_series(out, tally, name, LABELS("statistic", "p50"), to_seconds(times.p50_ns));
    put_series(out, tally, name, LABELS("statistic", "p99"), to_seconds(times.p99_ns));
    put_series(out, tally, name, LABELS("statistic", "max"), to_seconds(times.max_ns));
}

static void put_state(FILE *out, const run_tally *tally)
{
    const options *asked = tally->options;
    introduce(out, "info", "gauge", "What is being run.");
    put_series(out, tally, "info",
               LABELS("version", pyra_version(), "effects", asked->engine.effects, "input",
                      asked->inputs.items[0], "output", asked->output, "backend",
                      tally->has_engine ? tally_backend(tally) : ""),
               1);
    put_single(out, tally, "running", "gauge", "1 until the run ends.", !tally->is_over);
    put_single(out, tally, "start_time_seconds", "gauge", "When the run began, in Unix time.",
               (double)tally->started_at);
    introduce(out, "health", "gauge", "1 for the state that the engine is in.");
    for (pyra_health health = PYRA_HEALTH_RUNNING; health <= PYRA_HEALTH_DEGRADED; health++)
        put_series(out, tally, "health", LABELS("state", pyra_health_name(health)),
                   tally->has_engine && tally->engine.health == health);
}

static void put_readings(FILE *out, const run_tally *tally)
{
    if (tally->reading_count > 0)
        introduce(out, "reading", "gauge", "What an effect measured in the latest frame.");
    for (int i = 0; i < tally->reading_count; i++) {
        const pyra_reading_info *info = &tally->readings[i].info;
        char step[16];
        text_format(step, sizeof step, "%d", info->step);
        put_series(out, tally, "reading",
                   LABELS("step", step, "effect", info->effect, "name", info->name),
                   tally->readings[i].latest);
    }
}

void write_metrics(FILE *out, const run_tally *tally)
{
    const pyra_stats *engine = &tally->engine;
    put_state(out, tally);
    put_counters(out, tally);
    put_single(out, tally, "rate_hertz", "gauge", "Frames delivered a second, since the first.",
               engine->fps);
    put_single(out, tally, "target_rate_hertz", "gauge", "The rate asked for; 0 if unpaced.",
               tally_target_fps(tally));
    put_spread(out, tally, "latency_seconds", "From tick or submit to delivery, since the start.",
               tally_latency(tally));
    put_spread(out, tally, "delay_seconds", "From arrival until written, since the start.",
               tally_delay(tally));
    put_spread(out, tally, "compute_seconds", "The effects alone, since the start.",
               tally_compute(tally));
    put_single(out, tally, "workers", "gauge", "Worker processes that are ready.",
               engine->worker_count);
    put_readings(out, tally);
    const gauges usage = gauges_read(engine);
    for (int g = 0; g < GAUGE_COUNT; g++)
        put_single(out, tally, gauge_names[g].key, "gauge", gauge_names[g].title,
                   (double)usage.of[g]);
}
