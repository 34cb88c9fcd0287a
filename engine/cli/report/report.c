#include "report.h"

#include "console.h"
#include "path.h"
#include "staged_file.h"
#include "text.h"
#include "verdict.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

char *report_render(report_writer write, const run_tally *tally)
{
    size_t size = 0;
    char *text = NULL;
    FILE *out = open_memstream(&text, &size);
    if (!out)
        return NULL;
    write(out, tally);
    const bool is_whole = !ferror(out);
    if (fclose(out) == 0 && is_whole && size > 0)
        return text;
    free(text);
    return NULL;
}

static void write_summary(FILE *out, const run_tally *tally)
{
    const struct {
        uint64_t count;
        const char *name;
    } rare[] = {
        {tally->failed, "failed"},
        {tally->repeated, "repeated"},
        {tally->replayed, "replayed"},
        {tally->reduced, "reduced"},
        {tally->engine.recoveries, tally->engine.recoveries == 1 ? "recovery" : "recoveries"},
        {tally->engine.mismatches, tally->engine.mismatches == 1 ? "mismatch" : "mismatches"}};
    put(out, "%" PRIu64 " frame%s in %s on %s", tally->frames_out,
        tally->frames_out == 1 ? "" : "s", describe_time(tally->elapsed_ns).text,
        tally_backend(tally));
    if (tally->engine.fps > 0)
        put(out, ", %.2f fps", tally->engine.fps);
    const spread latency = tally_latency(tally), delay = tally_delay(tally);
    put(out, ", latency %.2f ms (p99 %.2f), delay %.2f ms (p99 %.2f)", to_ms(latency.p50_ns),
        to_ms(latency.p99_ns), to_ms(delay.p50_ns), to_ms(delay.p99_ns));
    if (tally->options->rate.num || tally->late || tally->dropped)
        put(out, ", %" PRIu64 " late, %" PRIu64 " dropped", tally->late, tally->dropped);
    for (size_t i = 0; i < COUNT_OF(rare); i++)
        if (rare[i].count > 0)
            put(out, ", %" PRIu64 " %s", rare[i].count, rare[i].name);
}

static void write_readings(FILE *out, const run_tally *tally)
{
    for (int i = 0; i < tally->reading_count; i++) {
        const pyra_reading_info *info = &tally->readings[i].info;
        if (i > 0 && info->step == tally->readings[i - 1].info.step)
            put(out, ", %s ", info->name);
        else
            put(out, "%s %s %s ", i > 0 ? ";" : "last frame:", info->effect, info->name);
        put_reading(out, &tally->readings[i]);
    }
}

static void say_rendered(report_writer write, const run_tally *tally)
{
    char *line = tally->frames_out > 0 ? report_render(write, tally) : NULL;
    if (line)
        say(SAY_NEWS, "%s", line);
    free(line);
}

static void say_summary(const run_tally *tally)
{
    say_rendered(write_summary, tally);
    if (tally->reading_count > 0)
        say_rendered(write_readings, tally);
    const double target = tally_target_fps(tally);
    const bool has_cause =
        tally->late > 0 || (tally->is_live && tally->engine.empty_ticks > 0) || tally->dropped > 0;
    if (tally->engine.fps > 0 && tally->engine.fps < 0.99 * target && has_cause)
        say(SAY_WARNING, "could not keep the rate of %g fps: delivered %.2f fps%s", target,
            tally->engine.fps,
            tally->late == 0 && tally->dropped == 0 ? ", as the input came" : "");
}

static void say_verdict(const run_tally *tally)
{
    verdict reached;
    verdict_reach(&reached, tally);
    say(SAY_NEWS, "endurance verdict: %s", outcome_name(reached.outcome));
    for (size_t i = 0; i < reached.count; i++)
        if (reached.findings[i].outcome == OUTCOME_FAIL)
            say(SAY_WARNING, "%s: %s", reached.findings[i].title, reached.findings[i].evidence);
}

static void save(run_tally *tally, const char *path, report_writer write)
{
    if (staged_named_descriptor(path) >= 0)
        console_flush(); /* it may lead to the same place */
    pyra_error error;
    char *text = report_render(write, tally);
    if ((text ? staged_save(path, text, strlen(text), &error) : IO_NO_MEMORY(&error)) != PYRA_OK) {
        say(SAY_ERROR, "%s", error.message);
        tally->exit_code = LARGER(tally->exit_code, EXIT_FRAMES_FAILED);
    }
    free(text);
}

void report_conclude(run_tally *tally, path_filter may_save, const void *user)
{
    if (tally->exit_code == EXIT_USAGE)
        return;
    say_summary(tally);
    const options *asked = tally->options;
    bool has_page = false;
    if (asked->metrics && may_save(user, asked->metrics))
        save(tally, asked->metrics, write_metrics);
    for (int i = 0; i < asked->reports.count; i++) {
        const char *path = asked->reports.items[i];
        const bool is_page = path_has_extension(path, "html") || path_has_extension(path, "htm");
        if (may_save(user, path))
            save(tally, path, is_page ? write_html : write_json);
        has_page |= is_page;
    }
    if (has_page && tally->has_engine)
        say_verdict(tally);
}
