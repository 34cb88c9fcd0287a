/* A thread that takes checkpoints beside a runner's jobs, and answers for each. */
#ifndef ENGINE_RUNNER_SAVER_H
#define ENGINE_RUNNER_SAVER_H

#include "backend.h"

#include <pthread.h>

/* It starts as zeros, and does not move. */
typedef struct state_saver {
    backend *hardware; /* NULL until the thread runs */
    int socket;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    checkpoint_order order;
    bool has_order, is_closing;
    atomic_bool is_called_off;
} state_saver;

/* One at a time. The first starts the thread; if it cannot, the answer is that nothing was saved.
 */
void saver_order(state_saver *self, backend *hardware, int socket, checkpoint_order order);

/* Calls off what is under way, and waits for its answer to be sent. It may be used again. */
void saver_stop(state_saver *self);

#endif
