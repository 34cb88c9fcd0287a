#include "flow.h"

#include "sizes.h"

#include <inttypes.h>
#include <string.h>

#define MOST_EARLIER_DELAY_NS (INT64_MAX / 4) /* so that no sum overflows */

void flow_init(flow *self, const pyra_config *config, const event_sink *events)
{
    memset(self, 0, sizeof *self);
    self->config = *config;
    self->events = *events;
    self->ticks = (tick_grid){.rate_num = config->rate_num, .rate_den = config->rate_den};
}

void flow_use(flow *self, frame_slots *slots, int queue_frames, int depth)
{
    self->slots = slots;
    self->queue_frames = queue_frames;
    self->depth = depth;
    self->last.output = NO_SLOT;
}

static bool is_paced(const flow *self)
{
    return self->ticks.rate_num > 0;
}

static bool has_begun(const flow *self)
{
    return flow_next_number(self) > 1;
}

static bool is_repeat(const frame_job *job)
{
    return job->flags & PYRA_FRAME_REPEATED;
}

static bool keeps_fresh(const flow *self)
{
    return self->config.timing == PYRA_TIMING_LIVE && self->config.overrun != PYRA_OVERRUN_BLOCK &&
           is_paced(self) && !self->is_finished;
}

/* A result has been counted and is never dropped. So once results have stood, a frame starts only
 * when the one before has been received, and those that wait give way without being computed. */
static bool follows_consumer(const flow *self)
{
    return self->ready_backlog.was_cut && keeps_fresh(self);
}

static bool has_output_room(const flow *self)
{
    if (follows_consumer(self) && self->running.count + self->ready.count > 0)
        return false;
    return self->running.count + self->ready.count + self->lent_outputs < self->queue_frames;
}

static bool can_start(const flow *self)
{
    const frame_job *next = queue_front(&self->waiting);
    /* One that is only queued goes fastest where none is ahead of it. */
    const int depth = next && next->route.mode == DEVICE_QUEUED ? 1 : self->depth;
    /* Frames that keep their inputs must leave one that can give way to a newer frame. */
    const int started = self->jobs + self->kept_inputs;
    if (next && next->route.berth && self->config.overrun == PYRA_OVERRUN_DROP_OLDEST &&
        started > 0 && started + 1 >= self->queue_frames)
        return false;
    return self->jobs < depth && has_output_room(self) && !(next && next->is_on_its_way);
}

bool flow_pause(flow *self)
{
    const int held = self->lent_inputs + self->kept_inputs + self->lent_outputs;
    if (self->waiting.count + self->running.count + held > 0)
        return false;
    /* Repeats never stop coming, so they cannot be waited out. */
    while (self->ready.count > 0 && is_repeat(queue_front(&self->ready))) {
        slot_release(&self->slots->outputs, queue_pop(&self->ready).output);
        self->statistics.counts.repeated--;
    }
    self->is_paused = self->ready.count == 0;
    return self->is_paused;
}

void flow_resume(flow *self)
{
    self->is_paused = false;
}

void flow_forget_last(flow *self)
{
    slot_release(&self->slots->outputs, self->last.output);
    self->last.output = NO_SLOT;
}

/* From when the next frame to be acquired may push another out of a full queue. */
static int64_t overrun_ns(const flow *self)
{
    if (self->config.overrun == PYRA_OVERRUN_BLOCK)
        return NEVER_NS;
    if (self->config.timing == PYRA_TIMING_LIVE)
        return INT64_MIN;
    if (!is_paced(self) || !has_begun(self))
        return NEVER_NS;
    return tick_time_ns(&self->ticks, flow_next_number(self) - 1 + (uint64_t)self->lent_inputs);
}

static int submitted_inputs(const flow *self)
{
    return self->waiting.count + self->jobs + self->kept_inputs;
}

static bool inputs_are_full(const flow *self)
{
    return self->lent_inputs + submitted_inputs(self) >= self->queue_frames;
}

static int free_input(const flow *self)
{
    const slot_pool *inputs = &self->slots->inputs;
    const int slot = slot_find(inputs, self->slots->next_input, inputs->count);
    return slot == NO_SLOT ? slot_find(inputs, 0, self->slots->next_input) : slot;
}

pyra_status flow_acquire_status(const flow *self, int64_t now_ns)
{
    if (self->is_finished)
        return PYRA_END;
    if (inputs_are_full(self) && overrun_ns(self) > now_ns)
        return PYRA_AGAIN;
    return free_input(self) == NO_SLOT ? PYRA_AGAIN : PYRA_OK;
}

int flow_acquire(flow *self)
{
    self->lent_inputs++;
    const int slot = slot_hold(&self->slots->inputs, free_input(self));
    self->slots->next_input = self->slots->take_turns ? slot + 1 : 0;
    return slot;
}

void flow_release_input(flow *self, int slot)
{
    self->lent_inputs--;
    slot_release(&self->slots->inputs, slot);
}

static uint64_t count_in(flow *self, int64_t now_ns)
{
    if (!has_begun(self))
        self->ticks.origin_ns = now_ns;
    return ++self->statistics.counts.frames_in;
}

static pyra_event event_about(pyra_event_kind kind, const frame_job *job)
{
    return (pyra_event){.kind = kind, .frame_number = job->number, .tag = job->tag};
}

static void drop(flow *self, frame_job job, const char *reason)
{
    slot_release(&self->slots->inputs, job.input);
    self->statistics.counts.dropped++;
    emit_event(&self->events, event_about(PYRA_EVENT_DROPPED, &job),
               "frame %" PRIu64 " was dropped: %s", job.number, reason);
}

static uint64_t last_tick(const flow *self, int64_t now_ns)
{
    return first_tick_from(&self->ticks, now_ns + 1) - 1;
}

void flow_submit(flow *self, frame_job job, int64_t now_ns)
{
    self->lent_inputs--;
    job.number = count_in(self, now_ns);
    job.due_ns = self->submitted_ns = now_ns;
    job.arrival_ns = now_ns - SMALLER(LARGER(job.delay_ns, 0), MOST_EARLIER_DELAY_NS);
    if (submitted_inputs(self) < self->queue_frames) {
        queue_push(&self->waiting, &job);
        return;
    }
    frame_job dropped = job;
    if (self->config.overrun == PYRA_OVERRUN_DROP_OLDEST && self->waiting.count > 0) {
        dropped = queue_pop(&self->waiting);
        queue_push(&self->waiting, &job);
    }
    drop(self, dropped, "the queue is full");
}

void flow_note_arrival(flow *self, uint64_t number)
{
    for (int i = 0; i < self->waiting.count; i++)
        if (queue_at(&self->waiting, i)->number == number)
            queue_at(&self->waiting, i)->is_on_its_way = false;
}

void flow_release_berth(flow *self, const frame_job *received)
{
    self->kept_inputs--;
    slot_release(&self->slots->inputs, received->input);
}

void flow_skip(flow *self, int64_t now_ns)
{
    count_in(self, now_ns);
    self->statistics.counts.failed++;
}

void flow_finish(flow *self, pyra_finish_mode mode)
{
    self->is_finished = true;
    self->is_hurried |= mode == PYRA_FINISH_NOW;
}

static void deliver(flow *self, frame_job *job, int64_t now_ns)
{
    const int64_t deadline_ns = self->config.deadline_ns;
    job->ready_ns = now_ns;
    job->latency_ns = now_ns - job->due_ns;
    if (deadline_ns > 0 && job->latency_ns > deadline_ns && !is_repeat(job))
        job->flags |= PYRA_FRAME_LATE;
    queue_push(&self->ready, job);
    if (statistics_deliver(&self->statistics, job->flags, job->latency_ns, job->compute_ns, now_ns))
        emit_event(&self->events, event_about(PYRA_EVENT_BEHIND, job),
                   "not keeping up: frame %" PRIu64 " took %.1f ms, %.1f of them to compute, and "
                   "the deadline is %.1f ms",
                   job->number, (double)job->latency_ns / 1e6, (double)job->compute_ns / 1e6,
                   (double)deadline_ns / 1e6);
}

/* A repeat keeps its place behind frames that are still running, and shows the last of them. */
static void deliver_repeats(flow *self, int64_t now_ns)
{
    while (self->running.count > 0 && is_repeat(queue_front(&self->running))) {
        frame_job repeat = self->last;
        repeat.due_ns = queue_pop(&self->running).due_ns;
        if (slot_hold(&self->slots->outputs, repeat.output) == NO_SLOT)
            continue;
        repeat.flags &= PYRA_FRAME_ON_CPU | PYRA_FRAME_VERIFIED | PYRA_FRAME_REDUCED;
        repeat.flags |= PYRA_FRAME_REPEATED;
        repeat.compute_ns = 0;
        deliver(self, &repeat, now_ns);
    }
}

void flow_complete(flow *self, int64_t now_ns)
{
    frame_job job = queue_pop(&self->running);
    self->jobs--;
    if (job.route.berth)
        self->kept_inputs++;
    else
        slot_release(&self->slots->inputs, job.input);
    if (job.failure) {
        queue_push(&self->ready, &job);
        self->statistics.counts.failed++;
        emit_event(&self->events, event_about(PYRA_EVENT_FAILED, &job),
                   "frame %" PRIu64 " failed: %s", job.number, job.failure);
    } else {
        deliver(self, &job, now_ns);
        self->latency_ns = job.latency_ns;
    }
    if (job.route.berth) { /* its result is in a buffer that the caller will soon refill */
        flow_forget_last(self);
    } else if (!job.failure && self->config.underrun == PYRA_UNDERRUN_REPEAT) {
        flow_forget_last(self);
        slot_hold(&self->slots->outputs, job.output);
        self->last = job;
    }
    deliver_repeats(self, now_ns);
}

static uint64_t tick_of(const flow *self, const frame_job *job)
{
    if (self->config.timing == PYRA_TIMING_RECORDED)
        return job->number - 1;
    const uint64_t earliest = first_tick_from(&self->ticks, job->due_ns);
    return LARGER(earliest, self->next_tick);
}

static bool expects_frames(const flow *self)
{
    return is_paced(self) && has_begun(self) && !self->is_hurried &&
           (!self->is_finished || self->waiting.count > 0);
}

static bool can_repeat(const flow *self)
{
    return self->config.underrun == PYRA_UNDERRUN_REPEAT && !self->is_paused &&
           (self->jobs > 0 || self->last.output != NO_SLOT);
}

static void pass_empty_ticks(flow *self, int64_t now_ns)
{
    uint64_t end = last_tick(self, now_ns) + 1;
    if (self->waiting.count > 0) {
        const uint64_t taken = tick_of(self, queue_front(&self->waiting));
        end = SMALLER(end, taken);
    }
    if (end <= self->next_tick)
        return;
    /* A repeat that is already late would only make the next frame later. */
    const uint64_t punctual = first_tick_from(&self->ticks, now_ns - self->config.deadline_ns);
    uint64_t tick = LARGER(self->next_tick, SMALLER(punctual, end - 1));
    if (follows_consumer(self)) /* so would one in a gap that is only jitter */
        tick = LARGER(tick, first_tick_from(&self->ticks, self->submitted_ns) + 2);
    for (; tick < end && can_repeat(self) && has_output_room(self); tick++)
        queue_push(&self->running, &(frame_job){.due_ns = tick_time_ns(&self->ticks, tick),
                                                .flags = PYRA_FRAME_REPEATED});
    self->statistics.counts.empty_ticks += end - self->next_tick;
    self->next_tick = end;
    deliver_repeats(self, now_ns);
}

/* The waiting frames that have seen a tick go by, or see one now. */
static int count_startable(flow *self, int64_t now_ns)
{
    const int64_t tick_ns = tick_time_ns(&self->ticks, last_tick(self, now_ns));
    int count = 0;
    while (count < self->waiting.count && queue_at(&self->waiting, count)->due_ns <= tick_ns)
        count++;
    return count;
}

/* Leaves one of them, which the overrun policy chooses. */
static void cut_waiting(flow *self, int64_t now_ns)
{
    for (int count = count_startable(self, now_ns); count > 1; count--) {
        frame_job dropped = queue_pop(&self->waiting);
        if (self->config.overrun == PYRA_OVERRUN_DROP_NEWEST) {
            const frame_job oldest = dropped;
            dropped = *queue_front(&self->waiting);
            *queue_at(&self->waiting, 0) = oldest;
        }
        drop(self, dropped, "the stream has fallen behind");
    }
}

static bool waiting_stands(flow *self, int64_t now_ns)
{
    if (!has_begun(self) || !can_start(self))
        return false;
    const frame_job *first = queue_front(&self->waiting);
    const uint64_t tick = last_tick(self, now_ns);
    if (!first || tick_of(self, first) > tick) {
        if (self->started_ns < tick_time_ns(&self->ticks, tick))
            backlog_ran_dry(&self->waiting_backlog);
        return false;
    }
    const departure leaving = {.frames = count_startable(self, now_ns),
                               .waited_ns = now_ns - first->due_ns,
                               .latency_ns = self->latency_ns,
                               .lull_ns = now_ns - self->submitted_ns};
    return backlog_stands(&self->waiting_backlog, leaving, tick_period_ns(&self->ticks), now_ns);
}

frame_job *flow_next_job(flow *self, int64_t now_ns)
{
    if (keeps_fresh(self) && waiting_stands(self, now_ns))
        cut_waiting(self, now_ns);
    if (expects_frames(self))
        pass_empty_ticks(self, now_ns);
    if (self->waiting.count == 0 || !can_start(self))
        return NULL;
    int64_t due_ns = queue_front(&self->waiting)->due_ns;
    if (is_paced(self)) {
        const uint64_t tick = tick_of(self, queue_front(&self->waiting));
        const int64_t tick_ns = tick_time_ns(&self->ticks, tick);
        if (tick_ns > now_ns && !self->is_hurried)
            return NULL;
        due_ns = SMALLER(tick_ns, now_ns);
        self->next_tick = LARGER(self->next_tick, tick + 1);
    }
    const pyra_config *config = &self->config;
    frame_job job = queue_pop(&self->waiting);
    job.due_ns = due_ns;
    if (config->timing == PYRA_TIMING_RECORDED)
        job.arrival_ns = due_ns;
    job.deadline_ns = config->deadline_ns ? due_ns + config->deadline_ns : NEVER_NS;
    job.verify = config->verify_every > 0 && job.number % (uint64_t)config->verify_every == 0;
    self->jobs++;
    self->started_ns = now_ns;
    return queue_push(&self->running, &job);
}

int64_t flow_wake_ns(const flow *self, int64_t now_ns)
{
    if (!expects_frames(self))
        return NEVER_NS;
    const int64_t times_ns[] = {
        self->waiting.count > 0
            ? tick_time_ns(&self->ticks, tick_of(self, queue_front(&self->waiting)))
            : NEVER_NS,
        can_repeat(self) ? tick_time_ns(&self->ticks, self->next_tick) : NEVER_NS,
        inputs_are_full(self) ? overrun_ns(self) : NEVER_NS};
    /* What is due already waits for room, not for time. */
    return earliest_after(times_ns, COUNT_OF(times_ns), now_ns);
}

pyra_status flow_receive_status(const flow *self)
{
    if (self->ready.count > 0)
        return PYRA_OK;
    return self->is_finished && self->waiting.count + self->running.count == 0 ? PYRA_END
                                                                               : PYRA_AGAIN;
}

void flow_note_idle_consumer(flow *self)
{
    backlog_ran_dry(&self->ready_backlog);
}

static void watch_consumer(flow *self, const frame_job *received, int64_t now_ns)
{
    const int64_t period_ns = tick_period_ns(&self->ticks);
    const departure leaving = {.frames = self->ready.count + 1,
                               .waited_ns = now_ns - received->ready_ns,
                               .lull_ns = now_ns - self->submitted_ns};
    if (leaving.waited_ns < period_ns / 8) /* it was waiting, perhaps on the descriptor */
        flow_note_idle_consumer(self);
    else if (backlog_stands(&self->ready_backlog, leaving, period_ns, now_ns))
        backlog_note_cut(&self->waiting_backlog, now_ns);
}

frame_job flow_receive(flow *self, int64_t now_ns)
{
    frame_job job = queue_pop(&self->ready);
    if (job.failure)
        return job;
    self->lent_outputs++;
    job.delay_ns = now_ns - job.arrival_ns;
    if (!is_repeat(&job))
        histogram_add(&self->statistics.delay, job.delay_ns);
    if (keeps_fresh(self))
        watch_consumer(self, &job, now_ns);
    return job;
}

void flow_release_output(flow *self, int slot)
{
    self->lent_outputs--;
    slot_release(&self->slots->outputs, slot);
}
