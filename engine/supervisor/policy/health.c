#include "health.h"

#include <stdio.h>

#define DEGRADED_AFTER_LOSSES 4
#define DEGRADED_AFTER_NS (5 * NS_PER_S)

/* Of the stream's runners in workers. */
typedef struct head_count {
    int ready, expected, failing;
    int live_workers;
} head_count;

static head_count count_heads(const policy_stream *self)
{
    const policy_card *card = self->card;
    head_count heads = {0};
    for (int index = 0; index < card->rules.workers; index++) {
        const policy_runner *runner = &self->runners[index];
        const policy_worker *worker = &card->workers[index];
        const bool counts = !card_is_retiring(card, index);
        heads.live_workers += counts && is_alive(worker->state);
        if (runner->starts.failures + worker->starts.failures > 0)
            heads.failing++;
        else if (runner->state == LIFE_READY)
            heads.ready += counts;
        else
            heads.expected += runner->is_expected;
    }
    return heads;
}

static pyra_health assess(const policy_stream *self, head_count heads, int64_t now_ns)
{
    const policy_card *card = self->card;
    const int workers = card->rules.workers;
    if (card->is_seeking || self->record.is_banished)
        return PYRA_HEALTH_DEGRADED;
    /* A standby that cannot be had is not on its way, and frames do not need it. */
    if (heads.ready > 0 || workers == 0)
        return heads.ready + heads.expected + heads.failing == workers ||
                       card->rules.restarts_per_minute < 0
                   ? PYRA_HEALTH_RUNNING
                   : PYRA_HEALTH_RECOVERING;
    const bool over_budget = heads.live_workers == 0 && card_budget_ns(card) > now_ns;
    return self->health == PYRA_HEALTH_DEGRADED || over_budget || heads.failing == workers ||
                   card->losses_in_a_row >= DEGRADED_AFTER_LOSSES || self->degrades_ns <= now_ns
               ? PYRA_HEALTH_DEGRADED
               : PYRA_HEALTH_RECOVERING;
}

void health_update(policy_stream *self, int64_t now_ns)
{
    const head_count heads = count_heads(self);
    self->degrades_ns = self->card->rules.workers > 0 && heads.ready == 0
                            ? SMALLER(self->degrades_ns, now_ns + DEGRADED_AFTER_NS)
                            : NEVER_NS;
    const pyra_event event = {.kind = PYRA_EVENT_HEALTH, .health = assess(self, heads, now_ns)};
    if (event.health == self->health && self->has_told_banishment == self->record.is_banished)
        return;
    self->health = event.health;
    self->has_told_banishment = self->record.is_banished;
    char reason[CAUSE_BYTES + 64];
    health_explain(self, reason, sizeof reason);
    emit_event(&self->incidents.events, event, "%s%s%s", pyra_health_name(event.health),
               reason[0] ? ": " : "", reason);
}

void health_explain(const policy_stream *self, char *reason, size_t reason_bytes)
{
    const head_count heads = count_heads(self);
    const char *state = NULL;
    if (self->record.is_banished)
        state = "its effects keep killing workers, so frames run on the CPU";
    else if (self->card->is_seeking)
        state = "CUDA cannot be used yet, so frames run on the CPU";
    else if (self->health == PYRA_HEALTH_DEGRADED)
        state = "no worker is available, so frames run on the CPU";
    else if (self->health == PYRA_HEALTH_RECOVERING)
        state = "a worker is being replaced";
    else if (!stream_is_paused(self) && heads.ready + heads.expected < self->card->rules.workers)
        state = "there is no standby";
    reason[0] = '\0';
    if (state)
        (void)snprintf(reason, reason_bytes, "%s (%s)", state, self->cause);
}

const char *pyra_health_name(pyra_health health)
{
    static const char *const names[] = {"running", "recovering", "degraded"};
    return (size_t)health < COUNT_OF(names) ? names[health] : "unknown";
}
