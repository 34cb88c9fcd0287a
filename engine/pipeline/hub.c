#include "hub.h"

#include "failure.h"

#include <stdlib.h>

pyra_status hub_open(hub **opened, const pyra_config *config, bool is_shared, const cuda_wait *wait,
                     loop_turn turn, pyra_error *error)
{
    hub *self = malloc(sizeof *self);
    if (!self)
        return FAIL_MEMORY(error, sizeof *self, "the event loop");
    *self = (hub){
        .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP, .wake_ns = NEVER_NS, .alarm_ns = NEVER_NS};
    pyra_status status = crew_open(&self->crew, config, is_shared, wait, error);
    if (status == PYRA_OK)
        status = loop_start(&self->loop, self->crew->poller, turn, self, error);
    if (status == PYRA_OK) {
        *opened = self;
        return PYRA_OK;
    }
    if (self->crew)
        crew_close(self->crew);
    free(self);
    return status;
}

void hub_stop(hub *self)
{
    pthread_mutex_lock(&self->lock);
    self->is_closing = true;
    loop_set_alarm(&self->loop, 1);
    pthread_mutex_unlock(&self->lock);
    loop_join(&self->loop);
    crew_close(self->crew);
}

void hub_close(hub *self)
{
    if (!self->is_closing)
        hub_stop(self);
    free(self);
}

void hub_set_alarm(hub *self)
{
    const int64_t crew_ns = crew_wake_ns(self->crew), wake_ns = SMALLER(self->wake_ns, crew_ns);
    /* Waking too early now and then costs less than a system call at every change. */
    if (wake_ns < self->alarm_ns) {
        self->alarm_ns = wake_ns;
        loop_set_alarm(&self->loop, wake_ns);
    }
}
