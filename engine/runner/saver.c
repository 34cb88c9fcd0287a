#include "saver.h"

#include "clock.h"
#include "protocol.h"
#include "thread.h"

static void answer(int socket, bool is_whole, int64_t elapsed_ns)
{
    answer_send(
        socket,
        (runner_answer){.kind = ANSWER_SAVED, .elapsed_ns = elapsed_ns, .state.is_saved = is_whole},
        NULL);
}

static void *take_checkpoints(void *argument)
{
    state_saver *self = argument;
    pthread_mutex_lock(&self->lock);
    while (self->has_order || !self->is_closing) {
        if (!self->has_order) {
            pthread_cond_wait(&self->changed, &self->lock);
            continue;
        }
        const checkpoint_order order = self->order;
        self->has_order = false;
        pthread_mutex_unlock(&self->lock);
        const int64_t began_ns = monotonic_ns();
        const bool is_whole = self->hardware->save(self->hardware, &order);
        answer(self->socket, is_whole, monotonic_ns() - began_ns);
        pthread_mutex_lock(&self->lock);
    }
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

void saver_order(state_saver *self, backend *hardware, int socket, checkpoint_order order)
{
    if (!self->hardware) {
        *self = (state_saver){hardware, socket, .lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER};
        if (!hardware->save ||
            thread_start(&self->thread, "pyra-save", take_checkpoints, self, NULL) != PYRA_OK) {
            self->hardware = NULL;
            answer(socket, false, 0);
            return;
        }
    }
    pthread_mutex_lock(&self->lock);
    self->order = order;
    self->order.is_called_off = &self->is_called_off;
    self->has_order = true;
    pthread_mutex_unlock(&self->lock);
    pthread_cond_signal(&self->changed);
}

void saver_stop(state_saver *self)
{
    if (!self->hardware)
        return;
    self->is_called_off = true;
    pthread_mutex_lock(&self->lock);
    self->is_closing = true;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
    pthread_join(self->thread, NULL);
    self->hardware = NULL;
}
