/* The host's end of a worker or a cover. Each has a thread, which either serves requests itself, or
 * starts a worker process and waits for its end. So no caller waits for a process to start, and a
 * worker, which dies with the thread that started it, does not depend on any caller's. */
#ifndef ENGINE_SUPERVISOR_LAUNCH_HANDLE_H
#define ENGINE_SUPERVISOR_LAUNCH_HANDLE_H

#include "protocol.h"
#include "workload.h"

#include <sys/types.h>

typedef struct runner_handle runner_handle;

typedef struct runner_end {
    char how[128];
    bool was_killed;    /* by SIGKILL, from whomever */
    bool was_suspended; /* by a signal, when it was given up */
} runner_end;

/* Its answers come on `*socket`, until handle_stop. A process that cannot start answers so. */
pyra_status handle_start(runner_handle **started, int *socket, bool in_process, bool is_cover,
                         pyra_error *error);

/* Has a process serve one more runner, on a socket that the caller must hang up. */
pyra_status handle_add_runner(const runner_handle *self, int *socket, pyra_error *error);

/* 0 for a thread. Ask once it has said that it is ready, or this waits for its start. */
pid_t handle_pid(runner_handle *self);

/* A message that cannot be sent ends the conversation, which shows as a hang-up. */
void handle_set_up(runner_handle *self, int socket, const runner_request *setup,
                   const workload *work);
void send_or_hang_up(int socket, const runner_request *request, const frame_files *files);

/* Hangs up, and kills a process. A thread ends when its back end lets it. */
void handle_stop(runner_handle *self);

/* Whether a stopped runner has ended, and then how; if so, the handle is freed. It never waits. */
bool handle_reap(runner_handle *self, runner_end *end);

/* Frees a stopped runner's handle. It waits for a thread to its end, and for a process, which the
 * driver may be slow to let go of, until the time is up. NULL is fine. */
void handle_close(runner_handle *self, int64_t until_ns);

#endif
