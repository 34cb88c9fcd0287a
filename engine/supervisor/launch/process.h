/* Worker processes, in a host that may reap any child or ignore them all. */
#ifndef ENGINE_SUPERVISOR_LAUNCH_PROCESS_H
#define ENGINE_SUPERVISOR_LAUNCH_PROCESS_H

#include <pyrapipe/image.h>

#include <stdbool.h>
#include <sys/types.h>

/* The worker gets `socket` and standard error, and dies when the calling thread ends. This waits
 * for the file system, however long it takes. */
pyra_status process_start(int socket, pid_t *pid, pyra_error *error);

/* A host that has lost the right to that only wakes the worker, which ends itself at a hang-up. */
void process_kill(pid_t pid);

bool process_is_suspended(pid_t pid);

/* Waits for its end, and says in words how that came. True for SIGKILL. */
bool process_await(pid_t pid, char *how, size_t how_bytes);

#endif
