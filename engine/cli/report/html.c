/* One page that needs no script and no other file. */
#include "writers.h"

#include "chart.h"
#include "text.h"
#include "verdict.h"

#include <inttypes.h>
#include <math.h>

static const char head[] =
    "<!doctype html>\n<html lang=en>\n<meta charset=utf-8>\n"
    "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
    "<meta http-equiv=Content-Security-Policy\n"
    "      content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<style>\n"
    ":root { color-scheme: light dark; --ink: #1c2430; --soft: #5d6877; --rule: #dde2e8;\n"
    "  --paper: #fff; --pass: #17753a; --fail: #c2261d; --line0: #1f66c1; --line1: #c77700 }\n"
    "@media (prefers-color-scheme: dark) { :root { --ink: #e4e8ee; --soft: #9aa5b3;\n"
    "  --rule: #323a45; --paper: #14181e; --pass: #58c47f; --fail: #ff7a70;\n"
    "  --line0: #6aa9f7; --line1: #f0b04a } }\n"
    "body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper);\n"
    "  max-width: 1160px; margin: 2em auto; padding: 0 1.2em }\n"
    "h1 { font-size: 1.6em; margin: 0 } h2 { font-size: 1.15em; margin: 1.8em 0 .5em }\n"
    "p { color: var(--soft); margin: .3em 0 } td { overflow-wrap: anywhere }\n"
    "table { border-collapse: collapse; width: 100% } th { font-weight: 600 }\n"
    "th, td { text-align: left; vertical-align: top; padding: .3em 1.2em .3em 0;\n"
    "  border-top: 1px solid var(--rule) } th, .tight { white-space: nowrap; width: 1% }\n"
    ".pass { color: var(--pass) } .fail { color: var(--fail) } .unknown { color: var(--soft) }\n"
    ".tiles { display: flex; flex-wrap: wrap; gap: .6em 2.4em; margin: 1.2em 0 0 }\n"
    ".tiles b { display: block; font-size: 1.45em; color: var(--ink) }\n"
    ".tiles div { color: var(--soft) } figure { margin: 0 }\n"
    ".charts { display: grid; gap: 1.2em 2em; margin-top: 1em;\n"
    "  grid-template-columns: repeat(auto-fill, minmax(min(420px, 100%), 1fr)) }\n"
    "text { font-size: 12px; fill: var(--soft) } .grid { stroke: var(--rule) }\n"
    ".line0 { color: var(--line0) } .line1 { color: var(--line1) }\n"
    ".line { fill: none; stroke: currentColor; stroke-width: 1.6; stroke-linejoin: round;\n"
    "  stroke-linecap: round } .incident { stroke: var(--fail); opacity: .4 }\n"
    ".key { margin-left: .8em } .key::before { content: '\\2014\\a0'; font-weight: 900 }\n"
    "</style>\n";

static void put_row(FILE *out, const char *name, const char *text)
{
    put(out, "<tr><th>%s<td>", name);
    put_as(out, AS_HTML, text);
    put(out, "\n");
}

static void put_texts(FILE *out, const char *name, const text_list *texts)
{
    enum { MOST_SHOWN = 5 };
    for (int i = 0; i < texts->count && i < MOST_SHOWN; i++)
        put_row(out, i == 0 ? name : "", texts->items[i]);
    if (texts->count > MOST_SHOWN)
        put(out, "<tr><th><td>and %d more\n", texts->count - MOST_SHOWN);
}

static void put_tiles(FILE *out, const run_tally *tally)
{
    const struct {
        uint64_t count;
        const char *name;
    } tiles[] = {{tally->frames_out, "frames out"},
                 {tally->failed, "failed"},
                 {tally->dropped, "dropped"},
                 {tally->late, "late"},
                 {tally->replayed, "replayed"},
                 {tally->reduced, "reduced"},
                 {tally->engine.recoveries, "recoveries"},
                 {tally->engine.mismatches, "mismatches"}};
    put(out, "<div class=tiles>\n<div><b>%s</b>run time</div>\n<div><b>%.2f</b>fps</div>\n",
        describe_time(tally->elapsed_ns).text, tally->engine.fps);
    for (size_t i = 0; i < COUNT_OF(tiles); i++)
        put(out, "<div><b>%" PRIu64 "</b>%s</div>\n", tiles[i].count, tiles[i].name);
    put(out, "</div>\n");
}

static void put_findings(FILE *out, const verdict *reached)
{
    put(out, "<h2>Checks</h2>\n<table>\n");
    for (size_t i = 0; i < reached->count; i++) {
        const finding *found = &reached->findings[i];
        const char *word = outcome_name(found->outcome);
        put(out, "<tr><th>%s<td class=\"tight %s\">%s<td>%s\n", found->title, word, word,
            found->evidence);
    }
    put(out, "</table>\n");
}

static void fill_line(chart_line *line, const char *name, const endurance *history, gauge which,
                      double unit)
{
    line->name = name;
    for (size_t i = 0; i < history->count; i++) {
        const uint64_t reading = history->samples[i].gauges.of[which];
        line->values[i] = reading ? (double)reading / unit : (double)NAN;
    }
}

static void put_gauge_charts(FILE *out, const endurance *history)
{
    for (gauge which = GAUGE_HOST_BYTES; which <= GAUGE_DEVICE_BYTES; which++) {
        char title[64];
        text_format(title, sizeof title, "%s, MB", gauge_names[which].title);
        chart memory = {.title = title, .least_span = 4};
        fill_line(&memory.lines[0], "", history, which, 1e6);
        chart_draw(out, &memory, history);
    }
    for (gauge host = GAUGE_HOST_DESCRIPTORS; host < GAUGE_COUNT; host += 2) {
        chart counts = {.title = host == GAUGE_HOST_THREADS ? "Threads" : "Descriptors",
                        .least_span = 4,
                        .starts_at_zero = true};
        fill_line(&counts.lines[0], "host", history, host, 1);
        fill_line(&counts.lines[1], "worker", history, host + 1, 1);
        chart_draw(out, &counts, history);
    }
}

static void put_charts(FILE *out, const run_tally *tally)
{
    const endurance *history = &tally->endurance;
    if (history->count == 0)
        return;
    const endurance_sample *last = &history->samples[history->count - 1];
    put(out,
        "<h2>Over time</h2>\n<p>A point covers %s. Red lines mark incidents. Worker figures are "
        "those of the largest worker.</p>\n<div class=charts>\n",
        describe_time(last->end_ns - last->start_ns).text);
    chart rate = {"Rate, fps",
                  1,
                  true,
                  {{"delivered", {0}}, {tally->options->rate.num ? "asked for" : NULL, {0}}}};
    chart latency = {"Latency, ms", 0.1, true, {{"mean", {0}}, {"worst", {0}}}};
    chart delay = {"Delay, ms", 0.1, true, {{"worst", {0}}}};
    for (size_t i = 0; i < history->count; i++) {
        const endurance_sample *taken = &history->samples[i];
        rate.lines[0].values[i] = endurance_fps(history, i);
        rate.lines[1].values[i] = tally_target_fps(tally);
        latency.lines[0].values[i] = sample_latency_ms(taken);
        latency.lines[1].values[i] = taken->frames ? to_ms(taken->latency_max_ns) : (double)NAN;
        delay.lines[0].values[i] = sample_delay_ms(taken);
    }
    chart_draw(out, &rate, history);
    chart_draw(out, &latency, history);
    chart_draw(out, &delay, history);
    put_gauge_charts(out, history);
    put(out, "</div>\n");
}

static void put_notes(FILE *out, const char *title, const note_list *notes, int64_t started_ns)
{
    if (notes->total == 0)
        return;
    put(out, "<h2>%s: %" PRIu64 "</h2>\n", title, notes->total);
    if (notes->total > MAX_NOTES)
        put(out, "<p>The first %d and the last %d.</p>\n", MAX_NOTES / 2, MAX_NOTES / 2);
    put(out, "<table>\n");
    const note *item = NULL;
    for (size_t i = 0; (item = notes_get(notes, i)); i++)
        put_row(out, describe_time(item->time_ns - started_ns).text, item->message);
    put(out, "</table>\n");
}

static void put_spread(FILE *out, const char *name, spread times, const char *meaning)
{
    put(out, "<tr><th>%s<td>median %.2f ms, p99 %.2f ms, worst %.2f ms, %s\n", name,
        to_ms(times.p50_ns), to_ms(times.p99_ns), to_ms(times.max_ns), meaning);
}

static void put_setup(FILE *out, const run_tally *tally)
{
    const pyra_stats *engine = &tally->engine;
    put(out, "<h2>The run</h2>\n<table>\n");
    put_texts(out, "Input", &tally->options->inputs);
    put_texts(out, "With", &tally->options->companions);
    put_row(out, "Output", tally->options->output);
    put_row(out, "Effects", tally->options->engine.effects);
    if (tally->has_engine) {
        put(out, "<tr><th>Frames<td>%d&times;%d %s; %" PRIu64 " on CUDA, %" PRIu64 " on the CPU\n",
            tally->shape.width, tally->shape.height, format_name(tally->shape.format),
            tally->frames_out - tally->frames_on_cpu, tally->frames_on_cpu);
        put_row(out, "Hardware", engine->hardware);
        put_row(out, "Health at exit",
                *engine->health_reason ? engine->health_reason : pyra_health_name(engine->health));
        put_spread(out, "Latency", tally_latency(tally), "from the tick to the result");
        put_spread(out, "Delay", tally_delay(tally), "from arrival until written");
    }
    put(out, "<tr><th>Ended by<td>%s, with exit code %d\n</table>\n", tally->ending,
        (int)tally->exit_code);
}

static void put_readings(FILE *out, const run_tally *tally)
{
    if (tally->reading_count == 0)
        return;
    put(out, "<h2>Measured</h2>\n<table>\n<tr><th><th>Last frame<th>Range<td>\n");
    for (int i = 0; i < tally->reading_count; i++) {
        const tallied_reading *reading = &tally->readings[i];
        /* Both names hold only letters, digits, '_' and '-'. */
        put(out, "<tr><th>%s %s<td class=tight>", reading->info.effect, reading->info.name);
        put_reading(out, reading);
        put(out, "<td class=tight>%.4g to %.4g<td>", reading->min, reading->max);
        put_as(out, AS_HTML, reading->info.help);
        put(out, "\n");
    }
    put(out, "</table>\n");
}

void write_html(FILE *out, const run_tally *tally)
{
    verdict reached;
    verdict_reach(&reached, tally);
    const char *word = outcome_name(reached.outcome);
    char date[64] = "";
    struct tm started;
    if (gmtime_r(&tally->started_at, &started))
        (void)strftime(date, sizeof date, "%F %T UTC", &started);
    put(out,
        "%s<title>pipe-run: %s</title>\n<h1>Endurance verdict: <span id=verdict "
        "class=%s>%s</span></h1>\n",
        head, word, word, word);
    put(out, "<p>pipe-run %s, started %s</p>\n", pyra_version(), date);
    put_tiles(out, tally);
    put_findings(out, &reached);
    put_charts(out, tally);
    put_setup(out, tally);
    put_readings(out, tally);
    put_notes(out, "Incidents", &tally->incidents, tally->started_ns);
    put_notes(out, "Errors", &tally->failures, tally->started_ns);
    put(out, "</html>\n");
}
