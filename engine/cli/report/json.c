#include "writers.h"

#include "sizes.h"
#include "verdict.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>

static json_t *text_value(const char *text)
{
    char *clean = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&clean, &size);
    if (!out)
        return NULL;
    put_as(out, AS_UNICODE, text);
    json_t *value = fclose(out) == 0 ? json_string(clean) : NULL;
    free(clean);
    return value;
}

static json_t *count_value(uint64_t count)
{
    return json_integer((json_int_t)count);
}

static json_t *real_value(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

static json_t *spread_value(spread times)
{
    return json_pack("{sfsfsf}", "p50", to_ms(times.p50_ns), "p99", to_ms(times.p99_ns), "max",
                     to_ms(times.max_ns));
}

static json_t *texts_value(const text_list *texts)
{
    json_t *list = json_array();
    for (int i = 0; i < texts->count; i++)
        json_array_append_new(list, text_value(texts->items[i]));
    return list;
}

static json_t *notes_value(const note_list *notes, int64_t started_ns, bool has_resume)
{
    json_t *list = json_array();
    const note *item = NULL;
    for (size_t i = 0; (item = notes_get(notes, i)); i++)
        json_array_append_new(
            list, json_pack("{sfsoso*so}", "time_s", to_seconds(item->time_ns - started_ns),
                            "frame", item->position ? count_value(item->position) : json_null(),
                            "resume_ms", has_resume ? json_real(to_ms(item->resume_ns)) : NULL,
                            "message", text_value(item->message)));
    return list;
}

static json_t *readings_value(const run_tally *tally)
{
    json_t *list = json_array();
    for (int i = 0; i < tally->reading_count; i++) {
        const tallied_reading *reading = &tally->readings[i];
        json_array_append_new(list,
                              json_pack("{sisssssosososo}", "step", reading->info.step, "effect",
                                        reading->info.effect, "name", reading->info.name, "value",
                                        real_value(reading->latest), "codes",
                                        real_value(reading_codes(reading)), "min",
                                        real_value(reading->min), "max", real_value(reading->max)));
    }
    return list;
}

static json_t *sample_value(const endurance *history, size_t index)
{
    const endurance_sample *taken = &history->samples[index];
    json_t *value = json_pack("{sfsfsososo}", "time_s", to_seconds(taken->end_ns), "fps",
                              endurance_fps(history, index), "latency_mean_ms",
                              real_value(sample_latency_ms(taken)), "latency_max_ms",
                              taken->frames ? json_real(to_ms(taken->latency_max_ns)) : json_null(),
                              "incidents", count_value(taken->incidents));
    json_object_set_new(value, "delay_max_ms", real_value(sample_delay_ms(taken)));
    for (int g = 0; g < GAUGE_COUNT; g++)
        json_object_set_new(value, gauge_names[g].key,
                            taken->gauges.of[g] ? count_value(taken->gauges.of[g]) : json_null());
    return value;
}

static json_t *endurance_value(const run_tally *tally)
{
    verdict reached;
    verdict_reach(&reached, tally);
    json_t *checks = json_object(), *samples = json_array();
    for (size_t i = 0; i < reached.count; i++) {
        const finding *found = &reached.findings[i];
        json_object_set_new(checks, found->key,
                            json_pack("{ssss}", "verdict", outcome_name(found->outcome), "evidence",
                                      found->evidence));
    }
    for (size_t i = 0; i < tally->endurance.count; i++)
        json_array_append_new(samples, sample_value(&tally->endurance, i));
    return json_pack("{sssoso}", "verdict", outcome_name(reached.outcome), "checks", checks,
                     "samples", samples);
}

void write_json(FILE *out, const run_tally *tally)
{
    const pyra_stats *engine = &tally->engine;
    const options *asked = tally->options;
    const bool ran = tally->has_engine;
    const struct {
        const char *key;
        json_t *value;
    } keys[] = {
        {"frames_in", count_value(tally->frames_in)},
        {"frames_out", count_value(tally->frames_out)},
        {"dropped", count_value(tally->dropped)},
        {"failed", count_value(tally->failed)},
        {"late", count_value(tally->late)},
        {"repeated", count_value(tally->repeated)},
        {"replayed", count_value(tally->replayed)},
        {"reduced", count_value(tally->reduced)},
        {"empty_ticks", count_value(engine->empty_ticks)},
        {"recoveries", count_value(engine->recoveries)},
        {"verified", count_value(engine->verified)},
        {"mismatches", count_value(engine->mismatches)},
        {"backend", json_string(tally_backend(tally))},
        {"frames_by_backend",
         json_pack("{soso}", "cuda", count_value(tally->frames_out - tally->frames_on_cpu), "cpu",
                   count_value(tally->frames_on_cpu))},
        {"fps", real_value(engine->fps)},
        {"target_fps", asked->rate.num ? json_real(tally_target_fps(tally)) : json_null()},
        {"latency_ms", spread_value(tally_latency(tally))},
        {"delay_ms", spread_value(tally_delay(tally))},
        {"compute_ms", spread_value(tally_compute(tally))},
        {"elapsed_s", json_real(to_seconds(tally->elapsed_ns))},
        {"ended_by", json_string(tally->ending)},
        {"exit_code", json_integer(tally->exit_code)},
        {"hardware", ran ? text_value(engine->hardware) : json_null()},
        {"isolation",
         ran ? json_string(engine->isolation == PYRA_ISOLATION_PROCESS ? "process" : "none")
             : json_null()},
        {"health", ran ? json_string(pyra_health_name(engine->health)) : json_null()},
        {"health_reason", text_value(engine->health_reason)},
        {"version", json_string(pyra_version())},
        {"effects", text_value(asked->engine.effects)},
        {"inputs", texts_value(&asked->inputs)},
        {"output", text_value(asked->output)},
        {"width", ran ? json_integer(tally->shape.width) : json_null()},
        {"height", ran ? json_integer(tally->shape.height) : json_null()},
        {"format", ran ? json_string(format_name(tally->shape.format)) : json_null()},
        {"readings", readings_value(tally)},
        {"errors", notes_value(&tally->failures, tally->started_ns, false)},
        {"incident_count", count_value(tally->incidents.total)},
        {"incidents", notes_value(&tally->incidents, tally->started_ns, true)},
        {"endurance", endurance_value(tally)},
    };
    json_t *root = json_object();
    bool is_whole = true;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        is_whole &= json_object_set_new(root, keys[i].key, keys[i].value) == 0;
    if (is_whole && json_dumpf(root, out, JSON_INDENT(2) | JSON_REAL_PRECISION(10)) == 0)
        put(out, "\n");
    json_decref(root);
}
