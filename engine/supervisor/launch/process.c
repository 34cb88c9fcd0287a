#include "process.h"

#include "failure.h"
#include "home.h"
#include "protocol.h"
#include "thread.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int arrange_descriptors(posix_spawn_file_actions_t *files, int socket)
{
    int code = posix_spawn_file_actions_adddup2(files, socket, WORKER_SOCKET);
    if (code == 0)
        code = posix_spawn_file_actions_addopen(files, STDIN_FILENO, "/dev/null", O_RDWR, 0);
    if (code == 0)
        code = posix_spawn_file_actions_adddup2(files, STDIN_FILENO, STDOUT_FILENO);
    return code ? code : posix_spawn_file_actions_addclosefrom_np(files, WORKER_SOCKET + 1);
}

/* In a group of its own, Ctrl-C leaves it to finish the frames in flight. */
static void arrange_signals(posix_spawnattr_t *attributes)
{
    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_setsigdefault(attributes, &all);
    posix_spawnattr_setsigmask(attributes, &none);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK |
                                             POSIX_SPAWN_SETPGROUP);
}

pyra_status process_start(int socket, pid_t *pid, pyra_error *error)
{
    char home[PATH_MAX], program[PATH_MAX + sizeof WORKER_NAME];
    RETURN_IF_FAILED(home_find(WORKER_NAME, home, error));
    (void)snprintf(program, sizeof program, "%s/" WORKER_NAME, home);
    char name[] = WORKER_NAME, host[16];
    (void)snprintf(host, sizeof host, "%d", getpid());
    char *const arguments[] = {name, host, NULL};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&files);
    posix_spawnattr_init(&attributes);
    arrange_signals(&attributes);
    int code = arrange_descriptors(&files, socket);
    if (code == 0)
        code = posix_spawn(pid, program, &files, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return code ? FAIL_ERRNO(error, code, "cannot start %s%s", program, limits_behind(code))
                : PYRA_OK;
}

void process_kill(pid_t pid)
{
    /* Once the host has reaped it, the number may be another process's. */
    siginfo_t ending = {0};
    if (waitid(P_PID, (id_t)pid, &ending, WEXITED | WNOHANG | WNOWAIT) != 0 || ending.si_pid != 0)
        return;
    if (kill(pid, SIGKILL) != 0)
        kill(pid, SIGCONT);
}

bool process_is_suspended(pid_t pid)
{
    siginfo_t change = {0};
    return waitid(P_PID, (id_t)pid, &change, WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
           change.si_pid != 0;
}

bool process_await(pid_t pid, char *how, size_t how_bytes)
{
    int status = 0;
    if (TEMP_FAILURE_RETRY(waitpid(pid, &status, 0)) < 0)
        (void)snprintf(how, how_bytes, "the worker died");
    else if (WIFSIGNALED(status))
        (void)snprintf(how, how_bytes, "the worker died of signal %d (%s)", WTERMSIG(status),
                       sigdescr_np(WTERMSIG(status)) ? sigdescr_np(WTERMSIG(status)) : "unnamed");
    else
        (void)snprintf(how, how_bytes, "the worker exited with status %d", WEXITSTATUS(status));
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
}
