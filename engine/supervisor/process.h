/* Worker processes, in a host that may reap any child or ignore them all. */
#ifndef ENGINE_SUPERVISOR_PROCESS_H
#define ENGINE_SUPERVISOR_PROCESS_H

#include <pyrapipe/image.h>

#include <stdbool.h>
#include <sys/types.h>

#define WORKER_NAME "pyrapipe-worker"
#define WORKER_SOCKET 3

/* The worker gets `socket` and standard error, and dies when the calling thread ends. */
pyra_status process_start(const char *program, int socket, pid_t *pid, pyra_error *error);

void process_kill(pid_t pid);

/* Whether it has ended, and then how, in words. It never waits. */
bool process_reap(pid_t pid, char *how, size_t how_bytes);

/* Leaves a killed process, which the driver has not yet let go of, to a thread that waits. */
void process_abandon(pid_t pid);

#endif
