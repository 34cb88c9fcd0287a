#include "card.h"

#define BURST_NS (10 * NS_PER_S) /* the budget holds this long's worth of restarts */

void card_init(policy_card *self, const card_rules *rules, const policy_actions *actions)
{
    *self = (policy_card){
        .rules = *rules, .actions = *actions, .is_seeking = rules->seeks_cuda, .wake_ns = NEVER_NS};
    for (int index = 0; index < CARD_WORKERS; index++)
        self->workers[index].on_cuda = rules->on_cuda;
    self->workers[0].in_process = rules->in_process;
    if (rules->seeks_cuda) {
        self->workers[PROBE].starts.failures = FIRST_PROBE_FAILURES - 1;
        self->workers[STAND_IN].on_cuda = false;
    }
}

bool card_wants(const policy_card *self, int index)
{
    return self->is_seeking ? index == PROBE || self->rules.has_stand_in
                            : index < self->rules.workers;
}

bool card_is_retiring(const policy_card *self, int index)
{
    return index != COVER && !self->is_seeking &&
           self->workers[index].on_cuda != self->rules.on_cuda;
}

void card_note_ready(policy_card *self, int index, int64_t now_ns)
{
    policy_worker *worker = &self->workers[index];
    if (worker->state == LIFE_STARTING)
        worker->ready_ns = now_ns;
    worker->state = LIFE_READY;
    worker->starts.failures = 0;
    if (card_is_probe(self, index)) {
        self->is_seeking = false;
        self->active = PROBE;
        self->losses_in_a_row = 0;
    }
}

void card_note_loss(policy_card *self, int index, int64_t now_ns)
{
    policy_worker *worker = &self->workers[index];
    worker->is_tainted = true; /* the host's context is beyond repair, and not ours to reset */
    if (now_ns - worker->ready_ns > LONG_LIFE_NS)
        self->losses_in_a_row = 0;
    worker->starts.due_ns = now_ns + back_off_ns(self->losses_in_a_row - 1);
    count_up(&self->losses_in_a_row);
}

void card_note_exit(policy_card *self, int index)
{
    policy_worker *worker = &self->workers[index];
    worker->state = LIFE_ABSENT;
    worker->in_process &= !worker->is_tainted;
}

int64_t card_budget_ns(const policy_card *self)
{
    return self->rules.restarts_per_minute < 0 ? NEVER_NS : self->budget_ns - BURST_NS;
}

int64_t card_restart_ns(const policy_card *self, int index)
{
    const policy_worker *worker = &self->workers[index];
    if (worker->state != LIFE_ABSENT || !card_wants(self, index))
        return NEVER_NS;
    return card_is_probe(self, index) ? worker->starts.due_ns
                                      : LARGER(worker->starts.due_ns, card_budget_ns(self));
}

void card_pay_for_restart(policy_card *self, int index, int64_t now_ns)
{
    if (!card_is_probe(self, index))
        self->budget_ns =
            LARGER(self->budget_ns, now_ns) + 60 * NS_PER_S / self->rules.restarts_per_minute;
    self->workers[index].on_cuda |= card_is_retiring(self, index);
}
