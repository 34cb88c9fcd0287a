/* pyrapipe-worker: one runner in a process of its own, so that a device fault dies with it. */
#include "preface.h"
#include "process.h"
#include "serve.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static pyra_status adopt_from_file(void *user, int file, const workload **work, pyra_error *error)
{
    adopted_workload *adopted = user;
    preface_abandon(adopted);
    *work = &adopted->work;
    return preface_adopt(adopted, file, error);
}

int main(int argc, char **argv)
{
    struct stat socket;
    if (argc != 2 || fstat(WORKER_SOCKET, &socket) != 0 || !S_ISSOCK(socket.st_mode)) {
        (void)fputs(WORKER_NAME " is started by libpyrapipe, and is of no use alone\n", stderr);
        return 2;
    }
    /* The signal reaches a worker that is stuck or stopped. The host may have died before it. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != strtol(argv[1], NULL, 10))
        return 1;

    static adopted_workload adopted;
    serve(&(serve_options){
        .socket = WORKER_SOCKET, .is_process = true, .adopt = adopt_from_file, .user = &adopted});
    preface_abandon(&adopted);
    return 0;
}
