#include "runner.h"

#include "clock.h"
#include "descriptor.h"
#include "failure.h"
#include "process.h"
#include "thread.h"

#include <errno.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

static pyra_status adopt_in_place(void *user, int file, const workload **work, pyra_error *error)
{
    (void)file, (void)error;
    const runner_handle *runner = user;
    *work = runner->work;
    return PYRA_OK;
}

/* A child that the host has forked may hold a copy, so closing alone would not be noticed. */
static void hang_up(int socket)
{
    shutdown(socket, SHUT_RDWR);
    close(socket);
}

static void *serve_on_thread(void *argument)
{
    const serve_options *options = argument;
    serve(options);
    hang_up(options->socket);
    return NULL;
}

static pyra_status make_sockets(int ends[2], pyra_error *error)
{
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL_ERRNO(error, errno, "cannot make a socket pair");
    for (int end = 0; end < 2; end++) {
        ends[end] = above_standard_streams(ends[end]);
        if (ends[end] < 0) {
            const int code = errno;
            close(ends[1 - end]);
            return FAIL_ERRNO(error, code, "cannot make a socket pair");
        }
    }
    return PYRA_OK;
}

pyra_status runner_start(runner_handle *runner, const char *program, bool is_cover,
                         pyra_error *error)
{
    int ends[2];
    RETURN_IF_FAILED(make_sockets(ends, error));
    runner->pid = 0;
    runner->options = (serve_options){
        .socket = ends[1], .is_cover = is_cover, .adopt = adopt_in_place, .user = runner};
    const pyra_status status =
        program ? process_start(program, ends[1], &runner->pid, error)
                : thread_start(&runner->thread, is_cover ? "pyra-cpu" : "pyra-cuda",
                               serve_on_thread, &runner->options, error);
    if (program || status != PYRA_OK)
        close(ends[1]);
    if (status != PYRA_OK) {
        close(ends[0]);
        return status;
    }
    runner->socket = ends[0];
    runner->life = RUNNER_ALIVE;
    return PYRA_OK;
}

static void send_or_end(const runner_handle *runner, const request *message, int file)
{
    if (!request_send(runner->socket, message, file))
        shutdown(runner->socket, SHUT_RDWR);
}

void runner_set_up(runner_handle *runner, const workload *work)
{
    runner->work = work;
    send_or_end(runner, &(request){.kind = REQUEST_SETUP}, runner->pid ? work->memory.file : -1);
}

void runner_send(const runner_handle *runner, const request *message)
{
    send_or_end(runner, message, -1);
}

void runner_stop(runner_handle *runner)
{
    if (runner->pid)
        process_kill(runner->pid);
    hang_up(runner->socket);
    runner->life = RUNNER_STOPPED;
}

bool runner_reap(runner_handle *runner, char *how, size_t how_bytes)
{
    if (runner->pid ? !process_reap(runner->pid, how, how_bytes)
                    : pthread_tryjoin_np(runner->thread, NULL) != 0)
        return false;
    if (!runner->pid)
        (void)snprintf(how, how_bytes, "the back end's thread ended");
    runner->life = RUNNER_NONE;
    return true;
}

void runner_await(runner_handle *runner, int64_t until_ns)
{
    char how[128];
    if (!runner->pid)
        pthread_join(runner->thread, NULL);
    while (runner->pid && !process_reap(runner->pid, how, sizeof how)) {
        if (monotonic_ns() >= until_ns) {
            process_abandon(runner->pid);
            break;
        }
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    }
    runner->life = RUNNER_NONE;
}
