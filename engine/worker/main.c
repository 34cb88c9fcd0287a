/* pyrapipe-worker: runners in a process of their own, so that a device fault dies with it. */
#include "protocol.h"
#include "serve.h"
#include "tenants.h"
#include "thread.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

static long host;
static atomic_bool is_setting_up;

/* A host that has dropped its privileges cannot kill the worker, nor can its death. So the worker
 * ends itself, when the host hangs up or is no longer its parent: a child of the host may keep the
 * socket open. SIGCONT needs no privilege within a session, and lets a stopped worker get here. */
static int watch_host(void)
{
    struct pollfd socket = {WORKER_SOCKET, POLLRDHUP, 0};
    while (getppid() == host && poll(&socket, 1, WORKER_HEARTBEAT_MS) <= 0) {
        if (is_setting_up)
            answer_send(WORKER_SOCKET, (runner_answer){.kind = ANSWER_ALIVE}, NULL);
        tenants_beat();
    }
    return raise(SIGKILL);
}

/* Not on the main thread, whose stack is only as large as the host's ulimit -s. */
static void *serve_host(void *unused)
{
    (void)unused;
    prctl(PR_SET_PDEATHSIG, SIGCONT); /* each thread has its own */
    serve(&(serve_options){
        .socket = WORKER_SOCKET, .is_setting_up = &is_setting_up, .add_runner = tenants_add});
    exit(0);
}

int main(int argc, char **argv)
{
    struct stat socket;
    if (argc != 2 || fstat(WORKER_SOCKET, &socket) != 0 || !S_ISSOCK(socket.st_mode)) {
        (void)fputs(WORKER_NAME " is started by libpyrapipe, and is of no use alone\n", stderr);
        return 2;
    }
    host = strtol(argv[1], NULL, 10);
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* at once, where it is allowed */
    pthread_t server;
    pyra_error error;
    const pyra_status status = thread_start(&server, "pyra-serve", serve_host, NULL, &error);
    if (status != PYRA_OK) {
        answer_send_failure(WORKER_SOCKET, status, &error);
        return 1;
    }
    pthread_detach(server);
    return watch_host();
}
