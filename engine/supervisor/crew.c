#include "crew.h"

#include "descriptor.h"
#include "failure.h"
#include "policy.h"
#include "resources.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>

#define LONGEST_REAP_INTERVAL_NS (100 * NS_PER_MS)
#define NEWS_AT_ONCE 256 /* of sockets; the rest stay readable */

static supervisor *supervisor_of(policy_stream *stream)
{
    return (supervisor *)stream;
}

static crew_post *post_of(supervisor *member, int index)
{
    return index == COVER ? &member->cover : &member->crew->workers[index];
}

/* Whether the runner is one of several in its worker, with a socket of its own. */
static bool is_tenant(const crew *self, int index)
{
    return self->card.rules.is_shared && index != COVER;
}

static pyra_status watch(const crew *self, runner_link *link, int socket, pyra_error *error)
{
    struct epoll_event interest = {.events = EPOLLIN, .data.ptr = link};
    if (epoll_ctl(self->poller, EPOLL_CTL_ADD, socket, &interest) != 0)
        return FAIL_ERRNO(error, errno, "cannot watch a worker's socket");
    link->socket = socket;
    return PYRA_OK;
}

static void unwatch(const crew *self, runner_link *link)
{
    if (link->socket < 0)
        return;
    epoll_ctl(self->poller, EPOLL_CTL_DEL, link->socket, NULL);
    if (link->owner && is_tenant(self, link->index))
        hang_up(link->socket);
    link->socket = -1;
}

static bool is_stopped(const crew_post *post)
{
    return post->handle && post->stopped_ns != NEVER_NS;
}

static void stop_post(const crew *self, crew_post *post)
{
    if (!post->handle || is_stopped(post))
        return;
    handle_stop(post->handle);
    *post = (crew_post){.handle = post->handle, .stopped_ns = self->now_ns};
}

static void stop_worker(void *user, int index)
{
    crew *self = user;
    FOR_EACH_STREAM (stream, &self->card)
        unwatch(self, &supervisor_of(stream)->links[index]);
    unwatch(self, &self->links[index]);
    stop_post(self, &self->workers[index]);
}

static void dismiss_runner(void *user, int index)
{
    supervisor *member = user;
    if (index == COVER) {
        unwatch(member->crew, &member->links[COVER]);
        stop_post(member->crew, &member->cover);
    } else { /* it hangs up in turn once it has let go of everything */
        shutdown(member->links[index].socket, SHUT_WR);
    }
}

static void abort_start(crew_post *post)
{
    handle_stop(post->handle);
    handle_close(post->handle, monotonic_ns() + CLOSE_TIMEOUT_NS);
    post->handle = NULL;
}

static pyra_status start_post(supervisor *member, int index, bool in_process, pyra_error *error)
{
    crew *self = member->crew;
    crew_post *post = post_of(member, index);
    int socket = -1;
    *post = (crew_post){.stopped_ns = NEVER_NS};
    RETURN_IF_FAILED(handle_start(&post->handle, &socket, in_process, index == COVER, error));
    const pyra_status status = watch(
        self, is_tenant(self, index) ? &self->links[index] : &member->links[index], socket, error);
    if (status != PYRA_OK)
        abort_start(post);
    return status;
}

static pyra_status start_tenant(supervisor *member, int index, pyra_error *error)
{
    int socket = -1;
    RETURN_IF_FAILED(handle_add_runner(post_of(member, index)->handle, &socket, error));
    const pyra_status status = watch(member->crew, &member->links[index], socket, error);
    if (status != PYRA_OK)
        hang_up(socket);
    return status;
}

static pyra_status start_runner(void *user, int index, bool in_process, const runner_request *setup,
                                pyra_error *error)
{
    supervisor *member = user;
    crew_post *post = post_of(member, index);
    const runner_link *link = &member->links[index];
    const bool is_first = !post->handle;
    if (is_first)
        RETURN_IF_FAILED(start_post(member, index, in_process, error));
    const pyra_status status = link->socket < 0 ? start_tenant(member, index, error) : PYRA_OK;
    if (status == PYRA_OK) {
        handle_set_up(post->handle, link->socket, setup, member->stream.work.workload);
    } else if (is_first) {
        unwatch(member->crew, &member->crew->links[index]);
        abort_start(post);
    }
    return status;
}

static void send_request(void *user, int index, const runner_request *request)
{
    const supervisor *member = user;
    const int file = request->source.origin == STATE_IN_VAULT
                         ? vaults_find(&member->vaults, request->vault)
                         : -1;
    send_or_hang_up(member->links[index].socket, request, &(frame_files){file >= 0, {file}});
}

pyra_status crew_open(crew **opened, const pyra_config *config, bool is_shared,
                      const cuda_wait *wait, pyra_error *error)
{
    crew *self = calloc(1, sizeof *self);
    if (!self)
        return FAIL_MEMORY(error, sizeof *self, "the workers' supervisor");
    self->poller = above_standard_streams(epoll_create1(EPOLL_CLOEXEC));
    if (self->poller < 0) {
        const int code = errno;
        free(self);
        return FAIL_ERRNO(error, code, "cannot make an epoll descriptor");
    }
    const int workers = config->no_standby ? 1 : 2;
    const card_rules rules = {.workers = config_has_workers(config) ? workers : 0,
                              .on_cuda = config->backend == PYRA_BACKEND_CUDA,
                              .in_process = config->isolation == PYRA_ISOLATION_NONE,
                              .seeks_cuda = wait != NULL,
                              .has_stand_in = wait && wait->in_worker,
                              .is_shared = is_shared,
                              .cores = is_shared ? usable_cores() : 1,
                              .restarts_per_minute = config->restarts_per_minute,
                              .hang_timeout_ns = config->hang_timeout_ns};
    card_init(&self->card, &rules,
              &(policy_actions){start_runner, send_request, dismiss_runner, stop_worker, self});
    for (int index = 0; index < CARD_WORKERS; index++)
        self->links[index] = (runner_link){.index = index, .socket = -1};
    self->reap_ns = NEVER_NS;
    *opened = self;
    return PYRA_OK;
}

static void free_member(supervisor *member)
{
    vaults_close(&member->vaults);
    stream_remove(&member->stream);
    free(member);
}

void crew_close(crew *self)
{
    FOR_EACH_STREAM (stream, &self->card) {
        incidents_flush(&stream->incidents);
        dismiss_runner(supervisor_of(stream), COVER);
    }
    for (int index = 0; index < CARD_WORKERS; index++)
        stop_worker(self, index);
    const int64_t until_ns = monotonic_ns() + CLOSE_TIMEOUT_NS;
    for (int index = 0; index < CARD_WORKERS; index++)
        handle_close(self->workers[index].handle, until_ns);
    while (self->card.streams) {
        supervisor *member = supervisor_of(self->card.streams);
        handle_close(member->cover.handle, until_ns);
        free_member(member);
    }
    close(self->poller);
    free(self);
}

/* PYRA_OK, PYRA_AGAIN or PYRA_END. */
static pyra_status next_answer(const runner_link *link, runner_answer *answer, int *file)
{
    const pyra_status status =
        link->socket < 0 ? PYRA_AGAIN : answer_receive(link->socket, answer, file);
    if (status >= 0)
        return status;
    *answer = (runner_answer){.kind = ANSWER_FAILED,
                              .status = status,
                              .text = "the worker sent a message that makes no sense"};
    return PYRA_OK;
}

/* It speaks only to say why it cannot start. */
static void hear_worker(crew *self, int index)
{
    runner_answer answer;
    int file = -1;
    const pyra_status status = next_answer(&self->links[index], &answer, &file);
    close_descriptor(file);
    if (status == PYRA_AGAIN)
        return;
    self->has_hung_up[index] = status == PYRA_END;
    policy_worker_failed(&self->card, index, status == PYRA_OK ? answer.text : NULL, self->now_ns);
}

static void note_hang_up(crew *self, runner_link *link)
{
    policy_stream *stream = &link->owner->stream;
    if (link->index != COVER)
        hear_worker(self, link->index);
    if (link->socket < 0)
        return;
    if (stream->runners[link->index].state == LIFE_STOPPING) {
        unwatch(self, link);
        policy_runner_exited(stream, link->index, "", self->now_ns);
        return;
    }
    if (link->index != COVER)
        self->has_hung_up[link->index] = true;
    policy_hung_up(stream, link->index, self->now_ns);
}

static void hear_runner(crew *self, runner_link *link)
{
    supervisor *member = link->owner;
    runner_answer answer;
    int file = -1;
    pyra_status status = next_answer(link, &answer, &file);
    for (; status == PYRA_OK; status = next_answer(link, &answer, &file)) {
        if (answer.kind == ANSWER_READY) {
            crew_post *post = post_of(member, link->index);
            post->pid = handle_pid(post->handle);
            (void)snprintf(member->hardware[card_runs_on_cuda(&self->card, link->index)],
                           sizeof member->hardware[0], "%.319s", answer.text);
        }
        if (answer.device_used_bytes > 0)
            self->device_used_bytes = answer.device_used_bytes;
        if (file >= 0)
            answer.state.vault = vaults_add(&member->vaults, file);
        policy_answered(&member->stream, link->index, &answer, self->now_ns);
    }
    if (status == PYRA_END)
        note_hang_up(self, link);
}

/* Polls, because a socket closes before the driver has let go of its process. */
static bool reap(crew_post *post, runner_end *end)
{
    if (!is_stopped(post) || !handle_reap(post->handle, end))
        return false;
    post->handle = NULL;
    return true;
}

static void reap_all(crew *self)
{
    runner_end end;
    for (int index = 0; index < CARD_WORKERS; index++) {
        if (!reap(&self->workers[index], &end))
            continue;
        const bool was_from_outside =
            end.was_suspended || (end.was_killed && self->has_hung_up[index]);
        self->has_hung_up[index] = false;
        policy_worker_exited(&self->card, index, end.how, was_from_outside, self->now_ns);
    }
    for (policy_stream *stream = self->card.streams, *next = NULL; stream; stream = next) {
        supervisor *member = supervisor_of(stream);
        next = stream->neighbour;
        if (reap(&member->cover, &end))
            policy_runner_exited(stream, COVER, end.how, self->now_ns);
        if (member->is_closed && policy_has_left(stream) && vaults_are_closed(&member->vaults))
            free_member(member);
    }
}

static void plan_reaping(crew *self, const crew_post *post)
{
    if (!is_stopped(post))
        return;
    const int64_t interval_ns = NS_PER_MS / 2 + (self->now_ns - post->stopped_ns) / 8;
    self->reap_ns =
        SMALLER(self->reap_ns, self->now_ns + SMALLER(interval_ns, LONGEST_REAP_INTERVAL_NS));
}

void crew_service(crew *self, int64_t now_ns)
{
    self->now_ns = now_ns;
    struct epoll_event ready[NEWS_AT_ONCE];
    const int count = epoll_wait(self->poller, ready, NEWS_AT_ONCE, 0);
    for (int i = 0; i < count; i++)
        if (((runner_link *)ready[i].data.ptr)->owner)
            hear_runner(self, ready[i].data.ptr);
    for (int i = 0; i < count; i++) /* after its runners' last words */
        if (!((runner_link *)ready[i].data.ptr)->owner)
            hear_worker(self, ((runner_link *)ready[i].data.ptr)->index);
    reap_all(self);
    policy_advance(&self->card, now_ns);
    self->reap_ns = NEVER_NS;
    for (int index = 0; index < CARD_WORKERS; index++)
        plan_reaping(self, &self->workers[index]);
    FOR_EACH_STREAM (stream, &self->card) {
        supervisor *member = supervisor_of(stream);
        plan_reaping(self, &member->cover);
        vaults_sweep(&member->vaults, &stream->heritage);
        if (member->is_closed && policy_has_left(stream))
            self->reap_ns = SMALLER(self->reap_ns, now_ns + NS_PER_MS);
    }
}

bool crew_dispatch(crew *self, int64_t now_ns)
{
    if (!self->has_new_jobs)
        return false;
    self->has_new_jobs = false;
    policy_dispatch(&self->card, now_ns);
    return true;
}

int64_t crew_wake_ns(const crew *self)
{
    return SMALLER(self->card.wake_ns, self->reap_ns);
}
