/* Carries out what the policy decides, and brings it the runners' news. */
#include "supervisor.h"

#include "descriptor.h"
#include "failure.h"
#include "handle.h"
#include "policy.h"
#include "preface.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

#define START_TIMEOUT_NS (60 * NS_PER_S) /* enough to compile one effect's PTX for a new card */
#define START_NS_PER_BYTE 10
#define CLOSE_TIMEOUT_NS (500 * NS_PER_MS)
#define LONGEST_REAP_INTERVAL_NS (100 * NS_PER_MS)

_Static_assert(CARD_WORKERS <= PYRA_MAX_WORKERS, "pyra_stats.worker_pids cannot grow");

typedef struct runner_link {
    runner_handle *handle; /* from its start until it is reaped */
    int socket;            /* -1 once it is stopped */
    int64_t stopped_ns;
    int pid;
} runner_link;

struct supervisor {
    policy decisions;
    runner_link links[RUNNER_COUNT];
    int64_t now_ns, reap_ns;
    int poller;
    char hardware[2][sizeof((pyra_stats *)0)->hardware]; /* the CPU, and the card */
    uint64_t device_used_bytes;
};

static void stop_runner(void *user, int index)
{
    supervisor *self = user;
    runner_link *link = &self->links[index];
    epoll_ctl(self->poller, EPOLL_CTL_DEL, link->socket, NULL);
    handle_stop(link->handle);
    *link = (runner_link){.handle = link->handle, .socket = -1, .stopped_ns = self->now_ns};
}

static pyra_status start_runner(void *user, int index, bool in_process, const runner_request *setup,
                                pyra_error *error)
{
    supervisor *self = user;
    runner_link *link = &self->links[index];
    if (!link->handle) {
        RETURN_IF_FAILED(
            handle_start(&link->handle, &link->socket, in_process, index == COVER, error));
        struct epoll_event interest = {.events = EPOLLIN, .data.u32 = (uint32_t)index};
        if (epoll_ctl(self->poller, EPOLL_CTL_ADD, link->socket, &interest) != 0) {
            const int code = errno;
            handle_stop(link->handle);
            handle_close(link->handle, monotonic_ns() + CLOSE_TIMEOUT_NS);
            link->handle = NULL;
            return FAIL_ERRNO(error, code, "cannot watch a worker's socket");
        }
    }
    handle_set_up(link->handle, setup, self->decisions.stream.work.workload);
    return PYRA_OK;
}

static void send_request(void *user, int index, const runner_request *request)
{
    const supervisor *self = user;
    handle_send(self->links[index].handle, request);
}

pyra_status supervisor_open(supervisor **opened, const pyra_config *config, const cuda_wait *wait,
                            const event_sink *events, pyra_error *error)
{
    supervisor *self = calloc(1, sizeof *self);
    if (!self)
        return FAIL_MEMORY(error, sizeof *self, "the supervisor");
    self->poller = above_standard_streams(epoll_create1(EPOLL_CLOEXEC));
    if (self->poller < 0) {
        const int code = errno;
        free(self);
        return FAIL_ERRNO(error, code, "cannot make an epoll descriptor");
    }
    const bool in_process = config->isolation == PYRA_ISOLATION_NONE;
    const int workers = config->no_standby ? 1 : 2;
    const card_rules rules = {.workers = config_has_workers(config) ? workers : 0,
                              .on_cuda = config->backend == PYRA_BACKEND_CUDA,
                              .in_process = in_process,
                              .seeks_cuda = wait != NULL,
                              .has_stand_in = wait && wait->in_worker,
                              .restarts_per_minute = config->restarts_per_minute,
                              .hang_timeout_ns = config->hang_timeout_ns};
    policy_init(&self->decisions, &rules,
                &(policy_actions){start_runner, send_request, stop_runner, self}, events);
    if (wait)
        card_note_cause(&self->decisions.card, PROBE, wait->cause);
    self->reap_ns = NEVER_NS;
    *opened = self;
    return PYRA_OK;
}

void supervisor_close(supervisor *self)
{
    if (!self)
        return;
    incidents_flush(&self->decisions.stream.incidents);
    for (int index = 0; index < RUNNER_COUNT; index++)
        if (self->links[index].handle && self->links[index].socket >= 0)
            handle_stop(self->links[index].handle);
    const int64_t until_ns = monotonic_ns() + CLOSE_TIMEOUT_NS;
    for (int index = 0; index < RUNNER_COUNT; index++)
        if (self->links[index].handle)
            handle_close(self->links[index].handle, until_ns);
    close(self->poller);
    free(self);
}

static inheritance inheritance_of(const supervisor *self, const frame_plan *plan)
{
    const size_t bytes = plan_kept_state_bytes(plan, &self->decisions.stream.work.workload->plan);
    if (bytes == 0)
        return INHERITS_NONE;
    return bytes == plan->buffer_bytes[BUFFER_STATE] ? INHERITS_ALL : INHERITS_PART;
}

pyra_status supervisor_set_up(supervisor *self, const workload *work, frame_slots *slots,
                              bool keeps_state, int64_t now_ns, pyra_error *error)
{
    if (work->memory.file >= 0)
        RETURN_IF_FAILED(preface_write(work, error));
    const stream_work next = {.workload = work,
                              .slots = slots,
                              .depth = work->depth,
                              .has_state = work->plan.has_state != 0,
                              .deadline_ns = work->config.deadline_ns,
                              .start_timeout_ns =
                                  START_TIMEOUT_NS * work->chain.step_count +
                                  START_NS_PER_BYTE * (int64_t)work->memory.shared_bytes};
    policy_set_up(&self->decisions, &next,
                  keeps_state ? inheritance_of(self, &work->plan) : INHERITS_NONE, now_ns);
    return PYRA_OK;
}

pyra_status supervisor_setup_status(const supervisor *self, pyra_error *error)
{
    const policy_setup *setup = &self->decisions.setup;
    if (setup->phase != PHASE_DONE)
        return PYRA_AGAIN;
    return setup->status == PYRA_OK ? PYRA_OK
                                    : FAIL(error, setup->status, "%s", setup->error.message);
}

void supervisor_submit(supervisor *self, frame_job *job, int64_t now_ns)
{
    policy_submit(&self->decisions, job, now_ns);
}

frame_job *supervisor_collect(supervisor *self)
{
    return stream_collect(&self->decisions.stream);
}

static void forewarn(const supervisor *self, const runner_request *request)
{
    const attempt_queue *queue = &self->decisions.stream.queues[self->decisions.card.active];
    if (queue->runner->state == RUNNER_READY && queue->count == 0 && !queue->runner->is_checking)
        life_send(queue->runner, request);
}

void supervisor_rouse(const supervisor *self)
{
    forewarn(self, &(runner_request){.kind = REQUEST_ROUSE});
}

void supervisor_preload(const supervisor *self, uint64_t frame_number, int input,
                        size_t filled_bytes)
{
    forewarn(self, &(runner_request){.kind = REQUEST_PRELOAD,
                                     .frame_number = frame_number,
                                     .input = input,
                                     .filled_bytes = filled_bytes});
}

bool supervisor_is_idle(const supervisor *self)
{
    const policy_stream *stream = &self->decisions.stream;
    const attempt_queue *queue = &stream->queues[0];
    return queue->runner->state == RUNNER_READY && queue->runner->in_process && queue->count == 0 &&
           queue->follows_caller && queue->is_in_step && queue->next_sequence == stream->next &&
           stream->collected == stream->next && !stream->has_lost_state;
}

static void read_answers(supervisor *self, int index)
{
    runner_link *link = &self->links[index];
    while (link->socket >= 0) {
        runner_answer answer;
        const pyra_status status = answer_receive(link->socket, &answer);
        if (status == PYRA_AGAIN)
            return;
        if (status == PYRA_END) {
            policy_hung_up(&self->decisions, index, self->now_ns);
            return;
        }
        if (status != PYRA_OK)
            answer = (runner_answer){.kind = ANSWER_FAILED,
                                     .status = status,
                                     .text = "the worker sent a message that makes no sense"};
        if (answer.kind == ANSWER_READY) {
            link->pid = handle_pid(link->handle);
            const bool on_cuda = self->decisions.stream.queues[index].runner->on_cuda;
            (void)snprintf(self->hardware[on_cuda], sizeof self->hardware[0], "%.319s",
                           answer.text);
        }
        if (answer.device_used_bytes > 0)
            self->device_used_bytes = answer.device_used_bytes;
        policy_answered(&self->decisions, index, &answer, self->now_ns);
    }
}

static bool is_stopped(const runner_link *link)
{
    return link->handle && link->socket < 0;
}

/* Polls, because a socket closes before the driver has let go of its process. */
static void reap_runners(supervisor *self)
{
    char how[128];
    for (int index = 0; index < RUNNER_COUNT; index++) {
        runner_link *link = &self->links[index];
        if (is_stopped(link) && handle_reap(link->handle, how, sizeof how)) {
            link->handle = NULL;
            policy_exited(&self->decisions, index, how);
        }
    }
}

static int64_t next_reap_ns(const supervisor *self)
{
    int64_t reap_ns = NEVER_NS;
    for (const runner_link *link = self->links; link < self->links + RUNNER_COUNT; link++) {
        const int64_t interval_ns = NS_PER_MS / 2 + (self->now_ns - link->stopped_ns) / 8;
        if (is_stopped(link))
            reap_ns =
                SMALLER(reap_ns, self->now_ns + SMALLER(interval_ns, LONGEST_REAP_INTERVAL_NS));
    }
    return reap_ns;
}

void supervisor_service(supervisor *self, int64_t now_ns)
{
    self->now_ns = now_ns;
    struct epoll_event ready[RUNNER_COUNT];
    const int count = epoll_wait(self->poller, ready, RUNNER_COUNT, 0);
    for (int i = 0; i < count; i++)
        read_answers(self, (int)ready[i].data.u32);
    reap_runners(self);
    policy_advance(&self->decisions, now_ns);
    self->reap_ns = next_reap_ns(self);
}

int supervisor_descriptor(const supervisor *self)
{
    return self->poller;
}

int64_t supervisor_wake_ns(const supervisor *self)
{
    return SMALLER(self->decisions.wake_ns, self->reap_ns);
}

pyra_health supervisor_health(const supervisor *self)
{
    return self->decisions.card.health;
}

bool supervisor_has_cuda(const supervisor *self)
{
    return self->decisions.card.rules.on_cuda && !self->decisions.card.is_seeking;
}

bool supervisor_has_open_case(const supervisor *self)
{
    return self->decisions.has_open_case;
}

void supervisor_report(const supervisor *self, pyra_stats *stats)
{
    const policy_card *card = &self->decisions.card;
    const bool on_cover = card->rules.workers == 0 || card->health == PYRA_HEALTH_DEGRADED;
    const bool on_cuda = card->rules.on_cuda && !on_cover;
    const bool in_worker = card->is_seeking ? card->workers[STAND_IN].state == RUNNER_READY
                                            : !on_cover && !card->workers[0].in_process;
    stats->backend = on_cuda ? PYRA_BACKEND_CUDA : PYRA_BACKEND_CPU;
    stats->isolation = in_worker ? PYRA_ISOLATION_PROCESS : PYRA_ISOLATION_NONE;
    stats->recoveries = self->decisions.stream.recoveries;
    stats->mismatches = self->decisions.stream.mismatches;
    stats->health = card->health;
    card_explain(card, stats->health_reason, sizeof stats->health_reason);
    (void)snprintf(stats->hardware, sizeof stats->hardware, "%s", self->hardware[on_cuda]);
    stats->device_used_bytes = self->device_used_bytes;
    stats->worker_count = 0;
    for (int i = 0; i < CARD_WORKERS; i++) {
        const int index = i ^ card->active;
        if (card->workers[index].state == RUNNER_READY && self->links[index].pid)
            stats->worker_pids[stats->worker_count++] = self->links[index].pid;
    }
}
