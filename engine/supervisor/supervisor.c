#include "supervisor.h"

#include "failure.h"
#include "health.h"
#include "policy.h"
#include "preface.h"
#include "setup.h"

#include <stdio.h>
#include <stdlib.h>

#define START_TIMEOUT_NS (60 * NS_PER_S) /* enough to compile one effect's PTX for a new card */
#define START_NS_PER_BYTE 10

_Static_assert(CARD_WORKERS <= PYRA_MAX_WORKERS, "pyra_stats.worker_pids cannot grow");

pyra_status supervisor_open(supervisor **opened, crew *team, const cuda_wait *wait,
                            const event_sink *events, int64_t now_ns, pyra_error *error)
{
    supervisor *self = calloc(1, sizeof *self);
    if (!self)
        return FAIL_MEMORY(error, sizeof *self, "the supervisor");
    self->crew = team;
    for (int index = 0; index < RUNNER_COUNT; index++)
        self->links[index] = (runner_link){.owner = self, .index = index, .socket = -1};
    stream_init(&self->stream, &team->card, self, events);
    if (wait)
        setup_note_wait(&self->stream, wait->cause, now_ns);
    *opened = self;
    return PYRA_OK;
}

void supervisor_leave(supervisor *self, int64_t now_ns)
{
    self->crew->now_ns = now_ns;
    policy_leave(&self->stream, now_ns);
}

bool supervisor_evict(supervisor *self, int64_t now_ns)
{
    self->crew->now_ns = now_ns;
    return policy_evict(&self->stream, now_ns);
}

bool supervisor_has_cover(const supervisor *self)
{
    return self->stream.runners[COVER].state != LIFE_ABSENT;
}

bool supervisor_has_left(const supervisor *self)
{
    return policy_has_left(&self->stream);
}

void supervisor_close(supervisor *self)
{
    self->is_closed = true;
}

static inheritance inheritance_of(const supervisor *self, const frame_plan *plan)
{
    const size_t bytes = plan_kept_state_bytes(plan, &self->stream.work.workload->plan);
    if (bytes == 0)
        return INHERITS_NONE;
    return bytes == plan->buffer_bytes[BUFFER_STATE] ? INHERITS_ALL : INHERITS_PART;
}

pyra_status supervisor_set_up(supervisor *self, const workload *work, frame_slots *slots,
                              bool keeps_state, int64_t now_ns, pyra_error *error)
{
    if (work->memory.file >= 0)
        RETURN_IF_FAILED(preface_write(work, error));
    const stream_work next = {
        .workload = work,
        .slots = slots,
        .depth = work->depth,
        .threads = work->config.threads ? work->config.threads : self->crew->card.rules.cores,
        .has_state = work->plan.has_state != 0,
        .deadline_ns = work->config.deadline_ns,
        .period_ns =
            work->config.rate_num ? NS_PER_S * work->config.rate_den / work->config.rate_num : 0,
        .has_lent_outputs = work->memory.counts.lent_outputs > 0,
        .host_cells = work->memory.counts.host_cells,
        .rungs = work->ladder.count,
        .start_timeout_ns = START_TIMEOUT_NS * work->chain.step_count +
                            START_NS_PER_BYTE * (int64_t)work->memory.shared_bytes};
    self->crew->now_ns = now_ns;
    policy_set_up(&self->stream, &next,
                  keeps_state ? inheritance_of(self, &work->plan) : INHERITS_NONE, now_ns);
    return PYRA_OK;
}

pyra_status supervisor_setup_status(const supervisor *self, pyra_error *error)
{
    const stream_setup *setup = &self->stream.setup;
    if (setup->phase != PHASE_DONE)
        return PYRA_AGAIN;
    return setup->status == PYRA_OK ? PYRA_OK
                                    : FAIL(error, setup->status, "%s", setup->error.message);
}

void supervisor_submit(supervisor *self, frame_job *job, int64_t now_ns)
{
    stream_add(&self->stream, job, now_ns);
    self->crew->has_new_jobs = true;
}

frame_job *supervisor_collect(supervisor *self)
{
    return stream_collect(&self->stream);
}

void supervisor_rouse(supervisor *self)
{
    stream_forewarn(&self->stream, &(runner_request){.kind = REQUEST_ROUSE});
}

void supervisor_preload(supervisor *self, uint64_t frame_number, int input, size_t filled_bytes)
{
    stream_forewarn(&self->stream, &(runner_request){.kind = REQUEST_PRELOAD,
                                                     .frame_number = frame_number,
                                                     .input = input,
                                                     .filled_bytes = filled_bytes});
}

bool supervisor_is_idle(const supervisor *self)
{
    const policy_stream *stream = &self->stream;
    const attempt_queue *queue = &stream->queues[0];
    return stream->runners[0].state == LIFE_READY && card_runs_in_host(stream->card, 0) &&
           queue->count == 0 && queue->follows_caller && queue->is_in_step &&
           queue->next_sequence == stream->next && stream->collected == stream->next &&
           !stream->has_lost_state;
}

pyra_health supervisor_health(const supervisor *self)
{
    return self->stream.health;
}

bool supervisor_has_cuda(const supervisor *self)
{
    return self->crew->card.rules.on_cuda && !self->crew->card.is_seeking;
}

const char *supervisor_cuda_failure(const supervisor *self)
{
    return self->crew->card.is_seeking ? self->stream.cause : NULL;
}

bool supervisor_has_open_case(const supervisor *self)
{
    return self->stream.has_open_case;
}

void supervisor_report(const supervisor *self, pyra_stats *stats)
{
    const policy_stream *stream = &self->stream;
    const policy_card *card = stream->card;
    const bool on_cover = card->rules.workers == 0 || stream->health == PYRA_HEALTH_DEGRADED;
    const bool on_cuda = card->rules.on_cuda && !on_cover;
    const bool in_worker = card->is_seeking ? stream->runners[STAND_IN].state == LIFE_READY
                                            : !on_cover && !card->workers[0].in_process;
    stats->backend = on_cuda ? PYRA_BACKEND_CUDA : PYRA_BACKEND_CPU;
    stats->isolation = in_worker ? PYRA_ISOLATION_PROCESS : PYRA_ISOLATION_NONE;
    stats->recoveries = stream->recoveries;
    stats->checkpoints = stream->heritage.checkpoints;
    stats->mismatches = stream->mismatches;
    stats->health = stream->health;
    health_explain(stream, stats->health_reason, sizeof stats->health_reason);
    (void)snprintf(stats->hardware, sizeof stats->hardware, "%s", self->hardware[on_cuda]);
    stats->device_used_bytes = self->crew->device_used_bytes;
    stats->worker_count = 0;
    for (int i = 0; i < CARD_WORKERS; i++) {
        const int index = i ^ stream_home(stream), pid = self->crew->workers[index].pid;
        if (stream->runners[index].state == LIFE_READY && pid)
            stats->worker_pids[stats->worker_count++] = pid;
    }
}
