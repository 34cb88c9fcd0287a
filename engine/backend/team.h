/* Threads that share the tasks of one computation. */
#ifndef ENGINE_BACKEND_TEAM_H
#define ENGINE_BACKEND_TEAM_H

#include <pyrapipe/image.h>

typedef struct team team;

/* `thread` is below the team's size, and no two tasks run on the same at once. */
typedef void (*team_task)(void *user, int task, int thread);

/* The caller of team_run is thread 0, so a team of one has no thread. */
pyra_status team_open(int size, team **opened, pyra_error *error);
void team_close(team *self);

/* Starts tasks 0 to count - 1 in order, and returns when all have ended. Denormal floats count as
 * zero in them, as on the GPU, because they are many times slower. */
void team_run(team *self, team_task task, void *user, int count);

/* Until then, the threads poll for the next run. Waking them all can take longer than a short run.
 */
void team_stay_awake(team *self, int64_t until_ns);

/* For a task: waits until the first `count` tasks have ended. Every task from `count` on must wait
 * for at least as many. */
void team_await(team *self, int count);

#endif
