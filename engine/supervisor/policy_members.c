/* The life of members: the watchdog, restarts and their budget, and health. */
#include "policy_parts.h"

#include <stdio.h>

#define HANG_FACTOR 10 /* times the usual */
#define LAST_WORDS_NS (700 * NS_PER_MS)
#define CHECK_INTERVAL_NS (5 * NS_PER_S)
#define FIRST_BACK_OFF_NS (50 * NS_PER_MS)
#define LONGEST_BACK_OFF_NS (30 * NS_PER_S)
#define BURST_NS (10 * NS_PER_S) /* the budget holds this long's worth of restarts */
#define LONG_LIFE_NS (60 * NS_PER_S)
#define DEGRADED_AFTER_LOSSES 4
#define DEGRADED_AFTER_NS (5 * NS_PER_S)

static int64_t back_off_ns(int failures)
{
    return failures <= 0
               ? 0
               : SMALLER(FIRST_BACK_OFF_NS << SMALLER(failures - 1, 16), LONGEST_BACK_OFF_NS);
}

static void count_up(int *counter)
{
    *counter = SMALLER(*counter + 1, 1000);
}

static int64_t budget_allows_ns(const policy *self)
{
    return self->rules.restarts_per_minute < 0 ? NEVER_NS : self->budget_ns - BURST_NS;
}

static void note_start_failure(policy *self, int index, pyra_status status, const char *cause,
                               int64_t now_ns)
{
    member *runner = &self->members[index];
    (void)snprintf(self->cause, sizeof self->cause, "%.447s", cause);
    if (fails_setup(self, index, status, cause))
        return;
    count_up(&runner->start_failures);
    runner->restart_ns = now_ns + back_off_ns(runner->start_failures);
}

void start_member(policy *self, int index, int64_t now_ns)
{
    member *runner = &self->members[index];
    pyra_error error;
    const pyra_status status =
        self->actions.start(self->actions.user, index, runner->in_process, &error);
    runner->is_in_step = runner->is_checking = runner->follows_caller = false;
    runner->since_ns = now_ns;
    if (status == PYRA_OK)
        runner->state = MEMBER_STARTING;
    else
        note_start_failure(self, index, status, error.message, now_ns);
}

void record_incident(policy *self, int index, const char *cause, int64_t now_ns)
{
    const member *runner = &self->members[index];
    const attempt *blamed = &runner->attempts[0];
    incident added = {.member = index, .resumed_ns = now_ns, .awaits_exit = !cause};
    if (runner->attempt_count > 0 && blamed->sequence <= self->oldest) {
        added.frame_number = blamed->frame_number;
        added.tag = blamed->tag;
        added.began_ns = runner->since_ns;
        added.resumed_ns = blamed->settled_ns;
        added.awaits_frame = blamed->sequence == self->oldest;
    }
    if (added.awaits_frame)
        count_up(index == COVER ? &self->cover_strikes : &self->strikes);
    (void)snprintf(added.cause, sizeof added.cause, "%s", cause ? cause : "the worker died");
    (void)snprintf(self->cause, sizeof self->cause, "%s", added.cause);
    incidents_add(&self->incidents, &added);
}

void lose_member(policy *self, int index, pyra_status status, const char *cause, int64_t now_ns)
{
    member *runner = &self->members[index];
    const member_state state = runner->state;
    if (state != MEMBER_STARTING && state != MEMBER_READY)
        return;
    runner->state = MEMBER_STOPPING;
    runner->is_checking = false;
    runner->hung_ns = 0;
    discard_attempts(runner);
    self->actions.stop(self->actions.user, index);
    if (state == MEMBER_STARTING) {
        note_start_failure(self, index, status, cause ? cause : "the worker died while starting",
                           now_ns);
        return;
    }
    self->recoveries++;
    if (index != COVER) {
        /* The host's context is beyond repair, and not ours to reset. */
        runner->is_tainted = true;
        if (now_ns - runner->ready_ns > LONG_LIFE_NS)
            self->losses_in_a_row = 0;
        runner->restart_ns = now_ns + back_off_ns(self->losses_in_a_row - 1);
        count_up(&self->losses_in_a_row);
    }
    record_incident(self, index, cause, now_ns);
}

void policy_exited(policy *self, int index, const char *how)
{
    member *runner = &self->members[index];
    for (int i = 0; i < runner->attempt_count; i++)
        release_attempt(&runner->attempts[i]);
    runner->attempt_count = 0;
    runner->state = MEMBER_ABSENT;
    runner->in_process &= !runner->is_tainted;
    incidents_member_exited(&self->incidents, index, how);
}

void lose_hung_member(policy *self, int index, int64_t now_ns)
{
    char cause[64];
    (void)snprintf(cause, sizeof cause, "the worker hung for %.0f ms",
                   (double)self->members[index].hung_ns / 1e6);
    count_up(&self->hangs_in_a_row);
    lose_member(self, index, PYRA_ERROR_DEVICE, cause, now_ns);
}

/* A driver can take longer than the hang timeout to report a fault. The report is worth waiting for
 * while frames flow without this worker. A thread cannot be hurried in any case. */
static bool can_await_last_words(const policy *self, int index)
{
    const member *runner = &self->members[index];
    const bool is_spared = self->members[1 - index].state == MEMBER_READY &&
                           self->members[1 - index].hung_ns == 0 && !self->oldest_is_overdue;
    return self->rules.on_cuda && self->phase == SETUP_DONE && runner->attempt_count > 0 &&
           runner->attempts[0].settled_ns != NEVER_NS && (is_spared || runner->in_process);
}

static void watch_for_hang(policy *self, int index, int64_t now_ns)
{
    member *runner = &self->members[index];
    /* Workers that hang one after another may only be slower than they were. */
    const int64_t limit_ns =
        LARGER(self->rules.hang_timeout_ns, HANG_FACTOR * self->worker_usual_ns)
        << SMALLER(self->hangs_in_a_row / 2, 6);
    if (!runner->is_checking && self->phase == SETUP_DONE &&
        is_due(self, runner->check_ns + CHECK_INTERVAL_NS, now_ns)) {
        runner->is_checking = true;
        runner->check_ns = now_ns;
        self->actions.send(self->actions.user, index, &(request){.kind = REQUEST_CHECK});
    }
    /* A check waits behind frames, so it is timed only from the last of them. */
    const int64_t since_ns =
        runner->attempt_count > 0 ? runner->since_ns : LARGER(runner->since_ns, runner->check_ns);
    /* In the host's context, checks and queueing wait for the host's own work, however long. */
    const bool is_timed = runner->attempt_count > 0 ? !runner->attempts[0].is_untimed
                                                    : runner->is_checking && !runner->in_process;
    if (is_timed && runner->hung_ns == 0 && is_due(self, since_ns + limit_ns, now_ns))
        runner->hung_ns = limit_ns;
    if (runner->hung_ns > 0 && (!can_await_last_words(self, index) ||
                                is_due(self, since_ns + runner->hung_ns + LAST_WORDS_NS, now_ns)))
        lose_hung_member(self, index, now_ns);
}

static void restart_when_allowed(policy *self, int index, int64_t now_ns)
{
    const member *runner = &self->members[index];
    while (runner->state == MEMBER_ABSENT && is_due(self, runner->restart_ns, now_ns)) {
        if (index != COVER) {
            if (!is_due(self, budget_allows_ns(self), now_ns))
                return;
            self->budget_ns =
                LARGER(self->budget_ns, now_ns) + 60 * NS_PER_S / self->rules.restarts_per_minute;
        }
        start_member(self, index, now_ns);
    }
}

void watch_members(policy *self, int64_t now_ns)
{
    for (int index = 0; index < MEMBER_COUNT; index++) {
        const member *runner = &self->members[index];
        if (runner->is_wanted && self->phase == SETUP_DONE && self->setup_status == PYRA_OK)
            restart_when_allowed(self, index, now_ns);
        if (index == COVER)
            continue;
        if (runner->state == MEMBER_STARTING &&
            is_due(self, runner->since_ns + self->work.start_timeout_ns, now_ns))
            lose_member(self, index, PYRA_ERROR_BACKEND, "the worker hung while starting", now_ns);
        if (runner->state == MEMBER_READY)
            watch_for_hang(self, index, now_ns);
    }
}

static int count_workers(const policy *self, member_state state)
{
    return (self->rules.workers > 0 && self->members[0].state == state) +
           (self->rules.workers > 1 && self->members[1].state == state);
}

static pyra_health assess_health(policy *self, int64_t now_ns)
{
    const int workers = self->rules.workers;
    const int ready = count_workers(self, MEMBER_READY);
    int failing = 0;
    for (int index = 0; index < workers; index++)
        failing += self->members[index].start_failures > 0;
    if (ready > 0 || workers == 0) {
        self->had_worker_ns = NEVER_NS;
        /* A standby that cannot be had is not on its way, and frames do not need it. */
        return ready + failing == workers || self->rules.restarts_per_minute < 0
                   ? PYRA_HEALTH_RUNNING
                   : PYRA_HEALTH_RECOVERING;
    }
    self->had_worker_ns = SMALLER(self->had_worker_ns, now_ns);
    const bool over_budget =
        count_workers(self, MEMBER_STARTING) == 0 && budget_allows_ns(self) > now_ns;
    return self->health == PYRA_HEALTH_DEGRADED || over_budget || failing == workers ||
                   self->losses_in_a_row >= DEGRADED_AFTER_LOSSES ||
                   is_due(self, self->had_worker_ns + DEGRADED_AFTER_NS, now_ns)
               ? PYRA_HEALTH_DEGRADED
               : PYRA_HEALTH_RECOVERING;
}

void policy_explain(const policy *self, char *reason, size_t reason_bytes)
{
    const char *state = NULL;
    if (self->health == PYRA_HEALTH_DEGRADED)
        state = "no worker is available, so frames run on the CPU";
    else if (self->health == PYRA_HEALTH_RECOVERING)
        state = "a worker is being replaced";
    else if (self->phase == SETUP_DONE && count_workers(self, MEMBER_READY) < self->rules.workers)
        state = "there is no standby";
    reason[0] = '\0';
    if (state)
        (void)snprintf(reason, reason_bytes, "%s (%s)", state, self->cause);
}

void update_health(policy *self, int64_t now_ns)
{
    const pyra_health health = assess_health(self, now_ns);
    if (health == self->health)
        return;
    self->health = health;
    char reason[CAUSE_BYTES + 64];
    policy_explain(self, reason, sizeof reason);
    emit_event(&self->incidents.events, (pyra_event){.kind = PYRA_EVENT_HEALTH, .health = health},
               "%s%s%s", pyra_health_name(health), reason[0] ? ": " : "", reason);
}

const char *pyra_health_name(pyra_health health)
{
    static const char *const names[] = {"running", "recovering", "degraded"};
    return (size_t)health < COUNT_OF(names) ? names[health] : "unknown";
}
