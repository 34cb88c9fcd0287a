/* Taking up a workload, at open and at each reconfiguration. Running workers keep their process,
 * and with it their context. */
#include "failure.h"
#include "policy_parts.h"

void policy_set_up(policy *self, const policy_work *work, int64_t now_ns)
{
    self->next_work = *work;
    self->phase = SETUP_QUIETING;
    self->setup_status = PYRA_OK;
    self->first_member = NOBODY;
    self->wake_ns = SMALLER(self->wake_ns, now_ns);
}

/* A dying process has a mapping of its own, so it need not be waited for. */
static bool is_quiet(const policy *self)
{
    for (int index = 0; index < MEMBER_COUNT; index++) {
        const member *runner = &self->members[index];
        if (runner->state == MEMBER_STARTING ||
            (runner->state == MEMBER_READY && (runner->attempt_count > 0 || runner->is_checking)) ||
            (runner->state == MEMBER_STOPPING && runner->in_process))
            return false;
    }
    return true;
}

bool fails_setup(policy *self, int index, pyra_status status, const char *cause)
{
    if (self->phase == SETUP_DONE || self->phase == SETUP_QUIETING)
        return false;
    /* After open, a worker that fails for any reason but the plan is an ordinary loss. */
    const bool blames_plan = status == PYRA_ERROR_MEMORY || status == PYRA_ERROR_LIMIT ||
                             status == PYRA_ERROR_PLUGIN || status == PYRA_ERROR_BACKEND;
    const bool is_vital =
        index == COVER || (index == self->first_member && (!self->has_opened || blames_plan));
    if (!is_vital || self->next_work.must_succeed)
        return false;
    const bool is_about_size = status == PYRA_ERROR_MEMORY || status == PYRA_ERROR_LIMIT;
    self->setup_status =
        FAIL(&self->setup_error, is_about_size || index == COVER ? status : PYRA_ERROR_BACKEND,
             "%s", cause);
    return true;
}

static void begin_with_first(policy *self, int64_t now_ns)
{
    self->work = self->next_work;
    self->phase = SETUP_FIRST;
    self->worker_usual_ns = self->cover_usual_ns = 0;
    if (self->members[self->active].state == MEMBER_READY ||
        (!self->has_opened && self->rules.workers > 0))
        self->first_member = self->active;
    else if (self->members[1 - self->active].state == MEMBER_READY)
        self->first_member = 1 - self->active;
    if (self->first_member != NOBODY)
        start_member(self, self->first_member, now_ns);
}

/* Workers that are missing come back as the budget allows, and get the new workload then. */
static void go_on_with_others(policy *self, int64_t now_ns)
{
    self->phase = SETUP_OTHERS;
    for (int index = 0; index < MEMBER_COUNT && self->setup_status == PYRA_OK; index++) {
        const member *runner = &self->members[index];
        if (runner->is_wanted && index != self->first_member &&
            (runner->state == MEMBER_READY || !self->has_opened || index == COVER))
            start_member(self, index, now_ns);
    }
}

static void conclude(policy *self)
{
    self->phase = SETUP_DONE;
    if (self->setup_status != PYRA_OK)
        return;
    self->has_opened = true;
    for (int index = 0; index < MEMBER_COUNT; index++) {
        member *runner = &self->members[index];
        for (int i = 0; i < runner->attempt_count; i++)
            if (runner->attempts[i].slots != self->work.slots)
                runner->attempts[i].slots = NULL;
    }
}

void advance_setup(policy *self, int64_t now_ns)
{
    if (self->phase == SETUP_QUIETING && is_quiet(self))
        begin_with_first(self, now_ns);
    if (self->phase == SETUP_FIRST && is_quiet(self))
        go_on_with_others(self, now_ns);
    if (self->phase == SETUP_OTHERS && is_quiet(self))
        conclude(self);
}
