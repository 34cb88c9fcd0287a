#include "life.h"

#define FIRST_BACK_OFF_NS (50 * NS_PER_MS)
#define LONGEST_BACK_OFF_NS (30 * NS_PER_S)

int64_t back_off_ns(int failures)
{
    return failures <= 0
               ? 0
               : SMALLER(FIRST_BACK_OFF_NS << SMALLER(failures - 1, 16), LONGEST_BACK_OFF_NS);
}

void back_off(start_record *starts, int64_t now_ns)
{
    count_up(&starts->failures);
    starts->due_ns = now_ns + back_off_ns(starts->failures);
}

void life_note_start(policy_runner *self, int64_t now_ns)
{
    self->state = LIFE_STARTING;
    self->since_ns = self->heard_ns = now_ns;
}

void life_note_ready(policy_runner *self, int64_t now_ns)
{
    self->state = LIFE_READY;
    self->has_served = true;
    self->is_expected = self->has_faulted = self->has_worked = self->is_shed = false;
    self->check_ns = now_ns;
    self->starts = (start_record){0};
}

void life_send(const policy_runner *self, const runner_request *request)
{
    self->actions.send(self->actions.user, self->index, request);
}

void life_note_stop(policy_runner *self, int64_t now_ns)
{
    self->state = LIFE_STOPPING;
    self->has_served = self->is_expected = self->is_checking = false;
    self->since_ns = now_ns;
    self->hung_ns = 0;
}

void life_dismiss(policy_runner *self, int64_t now_ns)
{
    life_note_stop(self, now_ns);
    self->actions.dismiss(self->actions.user, self->index);
}
