#include "world.h"

#include "fake_cells.h"
#include "fake_workers.h"

fate healthy(world *self, int index, const runner_request *message)
{
    const int64_t frame_ns = message->kind == REQUEST_JOB ? LARGER(MS, self->asker->frame_ns) : MS;
    return (fate){WORKS, message->kind == REQUEST_SETUP ? 200 * MS
                         : index == COVER               ? fake_cover_ns(self->asker, message->rung)
                                                        : frame_ns};
}

static void on_event(void *user, const pyra_event *event)
{
    fake_engine *self = user;
    if (event->kind == PYRA_EVENT_HEALTH)
        strncpy(self->health_text, event->message, sizeof self->health_text - 1);
    if (event->kind != PYRA_EVENT_INCIDENT)
        return;
    self->incidents++;
    self->incident = *event;
    strncpy(self->incident_text, event->message, sizeof self->incident_text - 1);
}

static void release_held(fake_engine *self)
{
    if (self->held_output != NO_SLOT)
        assert_true(self->memory->outputs[self->held_output] == self->last_pixels);
    slot_release(&self->memory->slots.outputs, self->held_output);
    self->held_output = NO_SLOT;
}

/* That of the last whole frame, unless a flag says that it restarted. Only a runner that cannot
 * reach that frame's vault may take a checkpoint instead, which is that of a recent frame. */
static uint64_t state_seen(fake_engine *self, const frame_job *result)
{
    const bool restarted = result->flags & PYRA_FRAME_STATE_RESTARTED;
    const bool is_first = self->stream.collected == 1;
    assert_true(restarted || !self->has_state || !self->is_fresh || is_first);
    self->is_fresh = false;
    self->state_restarts += restarted;
    if (!self->has_state || restarted || is_first)
        return 0;
    const uint64_t pixels = self->memory->outputs[result->output];
    const bool crosses =
        result->flags & PYRA_FRAME_ON_CPU || (self->was_on_cpu && self->world->rules.has_stand_in);
    if (pixels == fake_compute(self->last_state, result->number) || !crosses ||
        self->host_cells != CHECKPOINT_CELLS)
        return self->last_state;
    self->stale++;
    uint64_t age = 1;
    while (age < SMALLER(OLDEST_STATE_FRAMES, result->number - 1) &&
           pixels != fake_compute(self->states[(result->number - age) % OLDEST_STATE_FRAMES],
                                  result->number))
        age++;
    return self->states[(result->number - age) % OLDEST_STATE_FRAMES];
}

static void consume(fake_engine *self, const frame_job *result)
{
    const int64_t latency_ns = self->world->now_ns - result->due_ns;
    const uint64_t number = ++self->delivered;
    const bool on_device = result->route.mode != DEVICE_NONE;
    assert_int_equal(result->number, number);
    slot_release(&self->memory->slots.inputs, result->input);
    release_held(self);
    self->failed += result->failure != NULL;
    self->failed_on_host += result->failure && !on_device;
    if (result->failure)
        return;
    if (result->flags & PYRA_FRAME_REDUCED)
        self->last_pixels = fake_compute(1, number);
    else
        self->last_pixels = self->last_state = fake_compute(state_seen(self, result), number);
    if (!(result->flags & PYRA_FRAME_REDUCED))
        self->was_on_cpu = result->flags & PYRA_FRAME_ON_CPU;
    self->states[number % OLDEST_STATE_FRAMES] = self->last_state;
    assert_true(self->memory->outputs[result->output] == self->last_pixels);
    if (on_device)
        assert_true(self->memory->device[result->input][result->route.worker] == self->last_pixels);
    self->held_output = result->output;
    self->reduced += (result->flags & PYRA_FRAME_REDUCED) != 0;
    self->replayed += (result->flags & PYRA_FRAME_REPLAYED) != 0;
    self->on_cover += (result->flags & PYRA_FRAME_ON_CPU) != 0;
    self->late += self->deadline_ns > 0 && latency_ns > self->deadline_ns;
    self->worst_latency_ns = LARGER(self->worst_latency_ns, latency_ns);
    if (self->delivered == self->quota)
        release_held(self);
}

static int free_input(const fake_engine *self)
{
    return slot_find(&self->memory->slots.inputs, 0, self->memory->slots.inputs.count);
}

/* When it can submit its next frame. */
static int64_t submit_ns(const fake_engine *self)
{
    return self->is_open && self->submitted < self->quota &&
                   self->submitted - self->delivered < (uint64_t)self->depth &&
                   free_input(self) != NO_SLOT
               ? self->tick_ns
               : NEVER_NS;
}

static void submit(fake_engine *self)
{
    const int64_t now_ns = self->world->now_ns, due_ns = self->period_ns ? self->tick_ns : now_ns;
    const int slot = free_input(self);
    const bool on_device = self->device_percent > 0 &&
                           (int)(next_random(&self->world->seed) % 100) < self->device_percent;
    frame_job *job = &self->jobs[self->submitted % MAX_DEPTH];
    self->tick_ns += self->period_ns;
    self->memory->inputs[slot] = ++self->submitted;
    *job = (frame_job){.number = self->submitted,
                       .due_ns = due_ns,
                       .input = slot_hold(&self->memory->slots.inputs, slot),
                       .deadline_ns = self->deadline_ns ? due_ns + self->deadline_ns : NEVER_NS,
                       .drill = self->submitted == self->drilled_frame ? PYRA_DRILL_TRAP : 0,
                       .verify = self->verifies,
                       .route.mode = on_device ? DEVICE_AWAITED : DEVICE_NONE};
    stream_add(&self->stream, job, now_ns);
}

/* Does what the engines can do now, and returns whether there was anything. */
static bool move_frames(world *self)
{
    bool has_moved = false, has_submitted = false;
    FOR_EACH_ENGINE (engine, self) {
        if (engine->is_listed && engine->stream.is_leaving && policy_has_left(&engine->stream)) {
            stream_remove(&engine->stream);
            engine->is_listed = false;
        }
        for (const frame_job *result = NULL;
             engine->delivered < engine->quota && (result = stream_collect(&engine->stream));
             has_moved = true)
            consume(engine, result);
        for (; submit_ns(engine) <= self->now_ns; has_submitted = true)
            submit(engine);
    }
    if (has_submitted)
        policy_dispatch(&self->card, self->now_ns);
    return has_moved || has_submitted;
}

/* It changes with anything that the policy does. */
static uint64_t count_deeds(world *self)
{
    uint64_t deeds =
        (uint64_t)self->requests + (uint64_t)self->probes + (uint64_t)self->worker_starts;
    FOR_EACH_STREAM (stream, &self->card) {
        deeds = deeds * 31 + stream->oldest + stream->health + stream->has_open_case;
        for (int index = 0; index < RUNNER_COUNT; index++)
            deeds = deeds * 31 + stream->runners[index].state;
    }
    return deeds;
}

static bool acts_at(world *self, int64_t time_ns)
{
    const uint64_t before = count_deeds(self);
    policy_advance(&self->card, self->now_ns = time_ns);
    return count_deeds(self) != before;
}

/* Goes to the next thing that happens, or to `limit_ns`. There must be one or the other. */
static void step(world *self, int64_t limit_ns)
{
    if (move_frames(self) || (self->is_restless && acts_at(self, self->now_ns)))
        return;
    int64_t next_ns = SMALLER(limit_ns, self->card.wake_ns);
    FOR_EACH_ENGINE (engine, self) {
        const int64_t tick_ns = submit_ns(engine);
        next_ns = SMALLER(next_ns, tick_ns);
    }
    const int64_t actor_ns = fake_next_ns(self);
    const bool has_actor = actor_ns < next_ns;
    next_ns = SMALLER(next_ns, actor_ns);
    assert_true(next_ns < 100000 * NS_PER_S);
    if (self->is_restless && next_ns > self->now_ns)
        assert_false(acts_at(self, next_ns - 1));
    self->now_ns = LARGER(self->now_ns, next_ns);
    if (has_actor)
        fake_act(self);
    if (has_actor || self->now_ns >= self->card.wake_ns)
        policy_advance(&self->card, self->now_ns);
    assert_true(self->card.wake_ns > self->now_ns);
}

void engine_drain(fake_engine *self)
{
    while (self->delivered < self->quota)
        step(self->world, NEVER_NS);
}

void world_feed(world *self, int frames)
{
    FOR_EACH_ENGINE (engine, self) {
        if (engine->delivered == engine->quota)
            engine->tick_ns = self->now_ns;
        engine->quota += engine->is_open ? (uint64_t)frames : 0;
    }
}

void world_run(world *self, int frames)
{
    world_feed(self, frames);
    FOR_EACH_ENGINE (engine, self)
        engine_drain(engine);
}

void world_idle(world *self, int64_t duration_ns)
{
    for (const int64_t until_ns = self->now_ns + duration_ns; self->now_ns < until_ns;)
        step(self, until_ns);
}

void world_kill(world *self, int index)
{
    if (!self->workers[index].is_alive)
        return;
    self->workers[index].was_killed = self->is_reporting = true;
    policy_worker_failed(&self->card, index, NULL, self->now_ns);
    self->is_reporting = false;
    policy_advance(&self->card, self->now_ns);
}

static pyra_status set_up(fake_engine *self, buffers *memory)
{
    const stream_work work = {.slots = &memory->slots,
                              .depth = self->depth,
                              .threads = 1,
                              .has_state = self->has_state,
                              .deadline_ns = self->deadline_ns,
                              .period_ns = self->period_ns,
                              .host_cells = self->host_cells,
                              .rungs = self->rungs,
                              .start_timeout_ns = 60 * NS_PER_S};
    policy_set_up(&self->stream, &work, self->inherits, self->world->now_ns);
    while (self->stream.setup.phase != PHASE_DONE)
        step(self->world, NEVER_NS);
    return self->stream.setup.status;
}

pyra_status engine_reconfigure(fake_engine *self)
{
    engine_drain(self);
    assert_true(self->generation < (int)COUNT_OF(self->generations));
    buffers *previous = self->memory, *next = &self->generations[self->generation++];
    const int spare = self->world->rules.workers > 0 ? self->depth : 0, queue = self->depth + 1;
    *next = (buffers){.slots = {.inputs.count = queue,
                                .outputs.count = queue + 2 * spare,
                                .shared_outputs = queue + spare},
                      .is_mapped = true};
    const policy_stream *stream = &self->stream;
    const int bearer = stream_bearer(stream), losses = self->losses;
    const pyra_status status = set_up(self, next);
    if (status == PYRA_OK)
        self->memory = next;
    if (previous)
        (status == PYRA_OK ? previous : next)->is_mapped = false;
    self->is_fresh |= status == PYRA_OK && self->inherits != INHERITS_ALL;
    /* A refusal costs the effect state only if its runner is lost too. */
    if (status != PYRA_OK && bearer != NOBODY && stream->runners[bearer].state == LIFE_READY &&
        (losses == self->losses || !self->world->rules.is_shared))
        assert_true(*fake_state(self, bearer) == self->last_state &&
                    stream->queues[bearer].is_in_step && self->runners[bearer].has_work);
    return status;
}

pyra_status engine_join(fake_engine *self)
{
    stream_init(&self->stream, &self->world->card, self, &(event_sink){on_event, self});
    self->is_listed = true;
    self->memory = NULL;
    self->last_state = 0;
    self->held_output = NO_SLOT;
    self->losses = self->incidents = self->thread_mismatches = 0;
    const pyra_status status = engine_reconfigure(self);
    self->is_open = status == PYRA_OK;
    /* Before its open has returned, an engine can lose a runner that was ready. */
    self->losses = (int)self->stream.recoveries;
    if (status != PYRA_OK && self->world->card.has_opened)
        engine_leave(self);
    return status;
}

void engine_leave(fake_engine *self)
{
    self->is_open = false;
    self->quota = self->delivered = self->submitted;
    policy_leave(&self->stream, self->world->now_ns);
    while (self->stream.runners[COVER].state != LIFE_ABSENT)
        step(self->world, NEVER_NS);
    if (self->memory) /* the policy must not touch them again */
        memset(&self->memory->slots, 0xff, sizeof self->memory->slots);
}

fake_engine *world_add(world *self, bool is_paced)
{
    fake_engine *engine = &self->engines[self->engine_count++];
    memset(engine, 0, offsetof(fake_engine, stream));
    engine->world = self;
    engine->period_ns = is_paced ? NS_PER_S / 60 : 0;
    engine->deadline_ns = 2 * engine->period_ns;
    engine->depth = 4;
    for (int index = 0; index < RUNNER_COUNT; index++)
        engine->runners[index].next_ns = engine->runners[index].beat_ns = NEVER_NS;
    self->rules.is_shared = self->engine_count > 1;
    return engine;
}

void world_init(world *self, bool is_paced, fate (*decide)(world *, int, const runner_request *))
{
    memset(self, 0, offsetof(world, engines));
    self->rules = (card_rules){.workers = 2,
                               .on_cuda = true,
                               .cores = 1,
                               .restarts_per_minute = 60,
                               .hang_timeout_ns = 500 * MS};
    self->decide = decide;
    self->longest_exit_ns = 100 * MS;
    self->now_ns = NS_PER_S;
    self->workers[0].exit_ns = self->workers[1].exit_ns = NEVER_NS;
    world_add(self, is_paced);
}

pyra_status world_open(world *self)
{
    const policy_actions actions = fake_actions(self);
    card_init(&self->card, &self->rules, &actions);
    pyra_status status = PYRA_OK;
    FOR_EACH_ENGINE (engine, self)
        status = status == PYRA_OK ? engine_join(engine) : status;
    return status;
}

static bool is_at_rest(world *self)
{
    FOR_EACH_ENGINE (engine, self)
        for (int index = 0; index < RUNNER_COUNT && engine->is_listed; index++)
            if (engine->runners[index].is_stopped || engine->stream.queues[index].count > 0)
                return false;
    return true;
}

void world_close(world *self)
{
    while (!is_at_rest(self))
        step(self, NEVER_NS);
    FOR_EACH_ENGINE (engine, self) {
        if (!engine->is_open)
            continue;
        const frame_slots *slots = &engine->memory->slots;
        for (int slot = 0; slot < WORLD_SLOTS; slot++)
            assert_int_equal(slots->inputs.holds[slot] + slots->outputs.holds[slot], 0);
        assert_int_equal(engine->stream.recoveries, engine->losses);
        assert_int_equal(engine->incidents, engine->losses + engine->thread_mismatches);
    }
}
