#include "porter.h"

#include "clock.h"
#include "thread.h"

#include <sched.h>
#include <stdlib.h>

/* It polls, because a wait in the driver could not be ended by close. */
#define EAGER_NS 500000
#define LONGEST_NAP_NS 500000

struct porter {
    const cuda_device *device;
    const berth_events *events;
    device_offer offer;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    bool is_closing;
    uint64_t awaited[]; /* by berth, a frame's number or 0 */
};

static int first_awaited(const porter *self)
{
    int first = 0;
    for (int berth = 1; berth <= self->offer.berths; berth++)
        if (self->awaited[berth] && (!first || self->awaited[berth] < self->awaited[first]))
            first = berth;
    return first;
}

/* An error counts as an arrival: the frame will meet it again, where it can be reported. */
static bool look(const porter *self, int berth, int64_t waited_ns)
{
    if (self->device->cuEventQuery(self->events[berth].ready) != CUDA_ERROR_NOT_READY)
        return true;
    if (waited_ns < EAGER_NS)
        sched_yield();
    else
        nanosleep(&(struct timespec){.tv_nsec = SMALLER(waited_ns / 16, LONGEST_NAP_NS)}, NULL);
    return false;
}

static void *watch_berths(void *argument)
{
    porter *self = argument;
    const bool has_context = cuda_device_enter(self->device, NULL) == PYRA_OK;
    pthread_mutex_lock(&self->lock);
    for (int64_t since_ns = monotonic_ns(); !self->is_closing;) {
        const int berth = first_awaited(self);
        if (!berth) {
            pthread_cond_wait(&self->changed, &self->lock);
            since_ns = monotonic_ns();
            continue;
        }
        const uint64_t number = self->awaited[berth];
        pthread_mutex_unlock(&self->lock);
        const bool has_arrived = look(self, berth, monotonic_ns() - since_ns);
        if (has_arrived) {
            self->offer.on_arrival(self->offer.user, number);
            since_ns = monotonic_ns();
        }
        pthread_mutex_lock(&self->lock);
        if (has_arrived && self->awaited[berth] == number)
            self->awaited[berth] = 0;
    }
    pthread_mutex_unlock(&self->lock);
    if (has_context)
        cuda_device_leave(self->device, PYRA_OK);
    return NULL;
}

pyra_status porter_open(porter **opened, const cuda_device *device, const berth_events *events,
                        const device_offer *offer, pyra_error *error)
{
    const size_t bytes = sizeof(porter) + (size_t)(1 + offer->berths) * sizeof(uint64_t);
    porter *self = calloc(1, bytes);
    if (!self)
        return FAIL_MEMORY(error, bytes, "the queue on the device");
    *self = (porter){.device = device,
                     .events = events,
                     .offer = *offer,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .changed = PTHREAD_COND_INITIALIZER};
    const pyra_status status =
        thread_start(&self->thread, "pyra-porter", watch_berths, self, error);
    if (status == PYRA_OK)
        *opened = self;
    else
        free(self);
    return status;
}

void porter_close(porter *self)
{
    if (!self)
        return;
    pthread_mutex_lock(&self->lock);
    self->is_closing = true;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->thread, NULL);
    free(self);
}

void porter_watch(porter *self, int berth, uint64_t frame_number)
{
    pthread_mutex_lock(&self->lock);
    self->awaited[berth] = frame_number;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_signal(&self->changed);
}
