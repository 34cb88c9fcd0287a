#include "engine.h"

#include "failure.h"
#include "fork.h"
#include "sizes.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <sched.h>
#include <string.h>
#include <sys/eventfd.h>

/* Waking a thread can take longer than a card needs for a frame. So the loop and the worker are up
 * a little before a tick, and the loop stays up for a quick answer, where that is a small part of
 * the period. */
#define EARLY_NS 400000
#define ANSWER_NS 750000
#define LEAST_PERIOD_NS (8 * NS_PER_MS)

/* Several engines that each polled would leave no core asleep. */
static bool may_poll(const pyra_engine *engine)
{
    return engine->hub->engines == engine && !engine->neighbour && !engine->is_closing &&
           supervisor_has_cuda(engine->supervisor);
}

static bool keeps_vigil(const pyra_engine *engine)
{
    const pyra_config *config = &engine->config;
    return may_poll(engine) && config->rate_num > 0 &&
           config->rate_den * NS_PER_S >= config->rate_num * LEAST_PERIOD_NS;
}

static void keep_vigil(pyra_engine *engine, int64_t now_ns)
{
    const int64_t tick_ns = flow_wake_ns(&engine->flow, now_ns);
    const int64_t answer_ns = engine->started_ns + ANSWER_NS;
    if (tick_ns - EARLY_NS > now_ns) {
        loop_stay_awake(&engine->hub->loop,
                        engine->flow.jobs > 0 && now_ns < answer_ns ? answer_ns : 0);
        return;
    }
    loop_stay_awake(&engine->hub->loop, tick_ns);
    if (engine->flow.waiting.count > 0 && engine->roused_for_ns != tick_ns)
        supervisor_rouse(engine->supervisor);
    engine->roused_for_ns = tick_ns;
}

static void set_gate(gate *way, bool is_open)
{
    if (way->is_open == is_open)
        return;
    way->is_open = is_open;
    eventfd_t count = 0;
    if (is_open) {
        eventfd_write(way->descriptor, 1);
        pthread_cond_broadcast(&way->waiters);
    } else {
        eventfd_read(way->descriptor, &count);
    }
}

static void complete(pyra_engine *engine, const frame_job *done, int64_t now_ns)
{
    if (done->readings.are_known)
        engine->assembly->latest_readings = done->readings;
    flow_complete(&engine->flow, now_ns);
}

/* A frame that is only queued has no answer to wait for, and a hand-over to the runner's thread
 * would take longer than its kernels. So this thread queues it, where the runner has none. */
static bool queue_at_once(pyra_engine *engine, frame_job *job)
{
    assembly *current = engine->assembly;
    if (job->route.mode != DEVICE_QUEUED)
        return false;
    const backend_job direct = {
        .frame_number = job->number,
        .constants = frame_memory_constants(&current->work.memory, job->input),
        .calibration = frame_memory_calibration(&current->work.memory, job->input),
        .route = job->route};
    backend_result result;
    /* The upload of a new calibration waits for the stream, which this thread must not. */
    const bool is_calibrated = !current->work.plan.calibration.form ||
                               direct.calibration.number == current->queued_calibration;
    current->queued_calibration = direct.calibration.number;
    const bool may_launch =
        is_calibrated && job->drill == PYRA_DRILL_NONE && supervisor_is_idle(engine->supervisor);
    job->output =
        may_launch ? slot_find(&current->slots.outputs, 0, current->slots.outputs.count) : NO_SLOT;
    if (job->output == NO_SLOT || !device_frames_launch(current->on_device, &direct, &result)) {
        device_frames_defer(current->on_device, job->route);
        return false;
    }
    slot_hold(&current->slots.outputs, job->output);
    job->readings.are_known = result.has_readings;
    memcpy(job->readings.values, result.readings, sizeof job->readings.values);
    return true;
}

static void move_frames(pyra_engine *engine, int64_t now_ns)
{
    for (;;) {
        for (const frame_job *done = NULL; (done = supervisor_collect(engine->supervisor));)
            complete(engine, done, now_ns);
        frame_job *job = flow_next_job(&engine->flow, now_ns);
        if (!job)
            return;
        engine->started_ns = now_ns;
        if (queue_at_once(engine, job))
            complete(engine, job, now_ns);
        else
            supervisor_submit(engine->supervisor, job, now_ns);
    }
}

bool engine_wait(pyra_engine *engine, pthread_cond_t *change, int64_t until_ns)
{
    const struct timespec until = {until_ns / NS_PER_S, until_ns % NS_PER_S};
    return (until_ns == NEVER_NS ? pthread_cond_wait(change, &engine->hub->lock)
                                 : pthread_cond_clockwait(change, &engine->hub->lock,
                                                          CLOCK_MONOTONIC, &until)) != ETIMEDOUT;
}

pyra_status engine_admit(const pyra_engine *engine, const char *call, pyra_error *error)
{
    if (!engine)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "%s: `engine` is NULL", call);
    if (engine->owner != process_identity())
        return FAIL(error, PYRA_ERROR_STATE,
                    "%s: the engine was opened before a fork and works only in the parent; open "
                    "another in this process",
                    call);
    return PYRA_OK;
}

void engine_use(pyra_engine *engine, assembly *next)
{
    engine->assembly = next;
    flow_use(&engine->flow, &next->slots, next->work.config.queue_frames, next->work.depth);
}

pyra_status engine_acquire_status(const pyra_engine *engine, int64_t now_ns)
{
    return engine->is_exclusive ? PYRA_AGAIN : flow_acquire_status(&engine->flow, now_ns);
}

pyra_status engine_receive_status(const pyra_engine *engine)
{
    const pyra_status status = flow_receive_status(&engine->flow);
    /* A fault in the last frames would otherwise be missing from the final statistics. */
    const bool awaits_verdict = status == PYRA_END && !engine->flow.is_hurried &&
                                supervisor_has_open_case(engine->supervisor);
    return engine->is_exclusive || awaits_verdict ? PYRA_AGAIN : status;
}

static void tell_waiters(pyra_engine *engine, int64_t now_ns)
{
    if (engine->is_exclusive || engine->is_closing)
        pthread_cond_broadcast(&engine->can_go_on);
    if (engine->is_closing)
        return;
    int64_t flow_ns = flow_wake_ns(&engine->flow, now_ns);
    if (keeps_vigil(engine) && flow_ns != NEVER_NS && flow_ns - EARLY_NS > now_ns)
        flow_ns -= EARLY_NS;
    engine->hub->wake_ns = SMALLER(engine->hub->wake_ns, flow_ns);
    set_gate(&engine->acquire_gate, engine_acquire_status(engine, now_ns) != PYRA_AGAIN);
    set_gate(&engine->receive_gate, engine_receive_status(engine) != PYRA_AGAIN);
}

/* The engines of a hub from `first` up to `end`. All the jobs that are due are known before any of
 * them starts, so that the most urgent can be first. */
static void advance(hub *shared, pyra_engine *first, const pyra_engine *end, int64_t now_ns)
{
    do {
        for (pyra_engine *engine = first; engine != end; engine = engine->neighbour)
            if (!engine->is_closing)
                move_frames(engine, now_ns);
    } while (crew_dispatch(shared->crew, now_ns));
    for (pyra_engine *engine = first; engine != end; engine = engine->neighbour)
        tell_waiters(engine, now_ns);
    hub_set_alarm(shared);
}

void engine_advance(pyra_engine *engine, int64_t now_ns)
{
    advance(engine->hub, engine, engine->neighbour, now_ns);
}

/* Returns the time at which the engines were advanced. */
static int64_t take_news(hub *shared)
{
    crew_service(shared->crew, monotonic_ns());
    const int64_t now_ns = monotonic_ns(); /* reading an answer is part of its latency */
    advance(shared, shared->engines, NULL, now_ns);
    return now_ns;
}

bool engines_turn(void *user, bool alarm_rang)
{
    hub *shared = user;
    pthread_mutex_lock(&shared->lock);
    const bool goes_on = !shared->is_closing;
    if (goes_on) {
        if (alarm_rang)
            shared->wake_ns = shared->alarm_ns = NEVER_NS;
        const int64_t now_ns = take_news(shared);
        if (alarm_rang && shared->alarm_ns == NEVER_NS)
            loop_set_alarm(&shared->loop, NEVER_NS);
        if (shared->engines && keeps_vigil(shared->engines))
            keep_vigil(shared->engines, now_ns);
    }
    pthread_mutex_unlock(&shared->lock);
    return goes_on;
}

bool engine_enter_exclusive(pyra_engine *engine)
{
    pthread_mutex_lock(&engine->exclusive_lock);
    engine_lock(engine);
    engine->is_exclusive = flow_pause(&engine->flow);
    if (!engine->is_exclusive) {
        engine_leave_exclusive(engine);
        return false;
    }
    engine_advance(engine, monotonic_ns());
    return true;
}

void engine_leave_exclusive(pyra_engine *engine)
{
    engine->is_exclusive = false;
    flow_resume(&engine->flow);
    engine_advance(engine, monotonic_ns());
    engine_unlock(engine);
    pthread_mutex_unlock(&engine->exclusive_lock);
}

void engine_await_result(pyra_engine *engine)
{
    /* Reading a card's answer here saves waking the loop and then this thread. */
    const int64_t until_ns = monotonic_ns() + ANSWER_NS;
    struct pollfd answers = {engine->hub->crew->poller, POLLIN, 0};
    while (engine->flow.jobs > 0 && may_poll(engine) && monotonic_ns() < until_ns) {
        engine_unlock(engine);
        const bool has_news = poll(&answers, 1, 0) > 0;
        if (!has_news)
            sched_yield();
        engine_lock(engine);
        if (has_news)
            take_news(engine->hub);
    }
    while (flow_receive_status(&engine->flow) != PYRA_OK)
        engine_wait(engine, &engine->can_go_on, NEVER_NS);
}

void engine_submit(pyra_engine *engine, loan *lent, frame_route route)
{
    const assembly *current = engine->assembly;
    memcpy(frame_memory_constants(&current->work.memory, lent->slot), current->constants,
           current->work.ladder.constant_bytes);
    frame_memory_choose_calibration(&current->work.memory, lent->slot, current->calibration_number);
    lent->is_lent = false;
    const uint64_t number = flow_next_number(&engine->flow);
    /* The watchdog must time the frame alone, not the caller's work ahead of it. */
    const bool is_on_its_way =
        route.mode == DEVICE_AWAITED && device_frames_watch(current->on_device, route, number);
    const frame_job job = {.tag = lent->frame.tag,
                           .timestamp_ns = lent->frame.timestamp_ns,
                           .delay_ns = lent->frame.delay_ns,
                           .input = lent->slot,
                           .route = route,
                           .is_on_its_way = is_on_its_way,
                           .flags = route.input && !route.berth ? PYRA_FRAME_IN_PLACE : 0,
                           .drill = drills_take(&engine->drills, number)};
    const int64_t now_ns = monotonic_ns();
    flow_submit(&engine->flow, job, now_ns);
    engine_advance(engine, now_ns);
}

/* `result` is NULL for a frame that has failed, whose streams are still kept in order. */
static pyra_status hand_back(pyra_engine *engine, const frame_job *job, loan *result,
                             pyra_error *error)
{
    const assembly *current = engine->assembly;
    engine_unlock(engine);
    const pyra_status status =
        device_frames_take(current->on_device, job->route,
                           result ? frame_memory_output(&current->work.memory, job->output) : NULL,
                           result ? result->images : NULL, error);
    engine_lock(engine);
    flow_release_berth(&engine->flow, job);
    if (status != PYRA_OK && result)
        engine_end_loan(engine, result);
    return status;
}

pyra_status engine_receive(pyra_engine *engine, loan **lent, pyra_error *error)
{
    const frame_job job = flow_receive(&engine->flow, monotonic_ns());
    loan *result = job.failure ? NULL : assembly_lend_output(engine->assembly, &job);
    const pyra_status status = job.route.berth ? hand_back(engine, &job, result, error) : PYRA_OK;
    if (job.failure)
        return FAIL(error, PYRA_ERROR_DEVICE, "frame %" PRIu64 " failed: %s", job.number,
                    job.failure);
    if (status == PYRA_OK)
        *lent = result;
    return status;
}

void engine_end_loan(pyra_engine *engine, loan *lent)
{
    lent->is_lent = false;
    if (lent->is_output)
        flow_release_output(&engine->flow, lent->slot);
    else
        flow_release_input(&engine->flow, lent->slot);
}
