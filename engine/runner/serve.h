/* A runner puts a back end behind a socket. The same loop is a thread of the host or of a worker
 * process, so the supervisor treats the two alike. */
#ifndef ENGINE_RUNNER_SERVE_H
#define ENGINE_RUNNER_SERVE_H

#include "workload.h"

#include <stdatomic.h>

typedef struct serve_options {
    int socket;     /* stays the caller's */
    bool is_cover;  /* the host's own CPU */
    bool is_tenant; /* one of several in its process */
    /* Where a thread finds the workload of a setup. NULL in a process, which reads the preface of
     * the file that comes with the request, and which drills may kill. */
    const workload *_Atomic const *work;
    atomic_bool *is_setting_up;     /* kept up for a heartbeat; may be NULL */
    void (*add_runner)(int socket); /* which it takes over; NULL where there can be no other */
} serve_options;

/* Returns when the supervisor hangs up or after a failure, having let go of the workload. */
void serve(const serve_options *options);

#endif
