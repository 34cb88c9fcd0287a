/* CUDA as a host application would use it beside the engine, loaded at run time so that the tests
 * build and start anywhere. Every call returns 0 for success. */
#ifndef TESTS_SUPERVISOR_DRIVER_H
#define TESTS_SUPERVISOR_DRIVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct host_driver {
    int (*free_and_total)(size_t *free_bytes, size_t *total_bytes);
    int (*allocate)(uint64_t *device, size_t bytes);
    int (*release)(uint64_t device);
    int (*allocate_pinned)(void **host, size_t bytes);
    int (*create_stream)(void **stream, unsigned flags);
    int (*upload)(uint64_t device, const void *host, size_t bytes, void *stream);
    int (*download)(void *host, uint64_t device, size_t bytes, void *stream);
    int (*copy)(uint64_t to, uint64_t from, size_t bytes, void *stream);
    int (*query)(void *stream); /* 0 once it has drained */
    int (*synchronize)(void);

    int (*launch)(void *function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                  unsigned, void *stream, void **arguments, void **extra);
    void *hold;
} host_driver;

/* Makes the primary context of card 0 this thread's. False where there is none. */
bool host_driver_open(host_driver *driver);

/* Queues a kernel of one thread that ends when the word at `gate` is not 0, or after five seconds.
 */
int host_driver_hold(const host_driver *driver, uint64_t gate, void *stream);

#endif
