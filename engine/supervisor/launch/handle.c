#include "handle.h"

#include "clock.h"
#include "descriptor.h"
#include "failure.h"
#include "process.h"
#include "serve.h"
#include "thread.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>

enum { HOST_END, RUNNER_END };

struct runner_handle {
    int ends[2];
    bool in_process, is_cover;
    const workload *_Atomic work;
    pthread_t thread;
    pthread_mutex_t starting; /* held while the process starts */
    pthread_mutex_t stopping; /* held while the host's end is closed, or used by the keeper */
    /* Each side sets its own and then reads the other's, so at least one of them kills. */
    _Atomic pid_t pid; /* while the process runs */
    atomic_bool is_stopped;
    atomic_int holders; /* the thread may outlive its engine */
    runner_end end;
};

static void let_go(runner_handle *self)
{
    if (--self->holders == 0)
        free(self);
}

static void *serve_here(void *argument)
{
    runner_handle *self = argument;
    serve(&(serve_options){
        .socket = self->ends[RUNNER_END], .is_cover = self->is_cover, .work = &self->work});
    hang_up(self->ends[RUNNER_END]);
    let_go(self);
    return NULL;
}

static void *keep_process(void *argument)
{
    runner_handle *self = argument;
    pid_t pid = 0;
    pyra_error error;
    pthread_mutex_lock(&self->starting);
    const pyra_status status = process_start(self->ends[RUNNER_END], &pid, &error);
    if (status != PYRA_OK)
        answer_send_failure(self->ends[RUNNER_END], status, &error);
    close(self->ends[RUNNER_END]);
    self->pid = status == PYRA_OK ? pid : 0;
    pthread_mutex_unlock(&self->starting);
    if (status == PYRA_OK) {
        if (self->is_stopped)
            process_kill(pid);
        self->end.was_killed = process_await(pid, self->end.how, sizeof self->end.how);
        self->pid = 0;
    }
    /* A child that the host forked during the start holds the worker's end, and hides its death. */
    pthread_mutex_lock(&self->stopping);
    if (!self->is_stopped)
        shutdown(self->ends[HOST_END], SHUT_RD);
    pthread_mutex_unlock(&self->stopping);
    let_go(self);
    return NULL;
}

static pyra_status make_sockets(int ends[2], pyra_error *error)
{
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL_ERRNO(error, errno, "cannot make a socket pair");
    for (int end = 0; end < 2; end++) {
        ends[end] = above_standard_streams(ends[end]);
        if (ends[end] < 0)
            return FAIL_ERRNO(error, errno, "cannot make a socket pair");
    }
    return PYRA_OK;
}

pyra_status handle_start(runner_handle **started, int *socket, bool in_process, bool is_cover,
                         pyra_error *error)
{
    runner_handle *self = malloc(sizeof *self);
    if (!self)
        return FAIL_MEMORY(error, sizeof *self, "a runner");
    *self = (runner_handle){.ends = {-1, -1},
                            .in_process = in_process,
                            .is_cover = is_cover,
                            .starting = PTHREAD_MUTEX_INITIALIZER,
                            .stopping = PTHREAD_MUTEX_INITIALIZER,
                            .holders = 2,
                            .end.how = "the back end's thread ended"};
    const char *name = is_cover ? "pyra-cpu" : in_process ? "pyra-cuda" : "pyra-keeper";
    pyra_status status = make_sockets(self->ends, error);
    if (status == PYRA_OK)
        status =
            thread_start(&self->thread, name, in_process ? serve_here : keep_process, self, error);
    if (status == PYRA_OK) {
        *started = self;
        *socket = self->ends[HOST_END];
    } else {
        close_descriptor(self->ends[HOST_END]);
        close_descriptor(self->ends[RUNNER_END]);
        free(self);
    }
    return status;
}

pid_t handle_pid(runner_handle *self)
{
    pthread_mutex_lock(&self->starting);
    pthread_mutex_unlock(&self->starting);
    return self->pid;
}

void send_or_hang_up(int socket, const runner_request *request, const frame_files *files)
{
    if (!request_send(socket, request, files))
        shutdown(socket, SHUT_RDWR);
}

pyra_status handle_add_runner(const runner_handle *self, int *socket, pyra_error *error)
{
    int ends[2] = {-1, -1};
    pyra_status status = make_sockets(ends, error);
    /* That a worker has died shows as a hang-up, and is no fault of this runner's. */
    if (status == PYRA_OK &&
        !request_send(self->ends[HOST_END], &(runner_request){.kind = REQUEST_ADD_RUNNER},
                      &(frame_files){1, {ends[RUNNER_END]}}) &&
        errno != EPIPE && errno != ECONNRESET)
        status = FAIL_ERRNO(error, errno, "cannot pass a socket to the worker");
    close_descriptor(ends[RUNNER_END]);
    if (status == PYRA_OK)
        *socket = ends[HOST_END];
    else
        close_descriptor(ends[HOST_END]);
    return status;
}

void handle_set_up(runner_handle *self, int socket, const runner_request *setup,
                   const workload *work)
{
    self->work = work;
    const frame_files files = frame_memory_files(&work->memory);
    send_or_hang_up(socket, setup, self->in_process ? NULL : &files);
}

void handle_stop(runner_handle *self)
{
    self->is_stopped = true;
    const pid_t pid = self->pid;
    if (pid) {
        self->end.was_suspended = process_is_suspended(pid);
        process_kill(pid);
    }
    pthread_mutex_lock(&self->stopping);
    hang_up(self->ends[HOST_END]);
    pthread_mutex_unlock(&self->stopping);
}

bool handle_reap(runner_handle *self, runner_end *end)
{
    if (pthread_tryjoin_np(self->thread, NULL) != 0)
        return false;
    *end = self->end;
    let_go(self);
    return true;
}

void handle_close(runner_handle *self, int64_t until_ns)
{
    if (!self)
        return;
    while (!self->in_process && self->holders > 1 && monotonic_ns() < until_ns)
        nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
    if (self->in_process || self->holders == 1)
        pthread_join(self->thread, NULL);
    else
        pthread_detach(self->thread);
    let_go(self);
}
