#include "world.h"

#include "sizes.h"

#define GARBAGE 0xbad
#define BEAT_NS (WORKER_HEARTBEAT_MS * MS)

static uint64_t compute(uint64_t state, uint64_t input)
{
    uint64_t seed = state * 31 + input;
    return next_random(&seed);
}

fate healthy(world *self, int index, const runner_request *message)
{
    (void)self;
    return (fate){WORKS, message->kind == REQUEST_SETUP ? 200 * MS : index == COVER ? 5 * MS : MS};
}

static void begin_request(world *self, int index)
{
    fake_runner *runner = &self->runners[index];
    const bool sets_up = runner->request_count > 0 && runner->requests[0].kind == REQUEST_SETUP;
    fate chosen =
        runner->request_count > 0 ? self->decide(self, index, runner->requests) : (fate){HANGS, 0};
    if (sets_up && runner->on_cuda && self->now_ns < self->card_ns)
        chosen = (fate){FAILS, 300 * MS};
    runner->outcome = chosen.outcome;
    runner->next_ns = chosen.outcome == HANGS ? NEVER_NS : self->now_ns + chosen.after_ns;
    const bool beats = sets_up && !runner->is_thread && chosen.outcome != HANGS;
    runner->beat_ns = beats ? self->now_ns + BEAT_NS : NEVER_NS;
}

static void on_send(void *user, int index, const runner_request *message)
{
    world *self = user;
    fake_runner *runner = &self->runners[index];
    assert_true(runner->is_alive && runner->request_count < (int)COUNT_OF(runner->requests));
    if (message->kind == REQUEST_JOB) {
        assert_true(runner->has_work && runner->memory == self->memory);
        assert_true(message->route.mode == DEVICE_NONE || runner->on_cuda);
        assert_true(message->route.mode == DEVICE_NONE ||
                    runner->is_thread == self->rules.in_process);
        assert_true(index == COVER || message->output < self->memory->slots.shared_outputs);
    }
    self->requests++;
    runner->requests[runner->request_count++] = *message;
    if (runner->request_count == 1)
        begin_request(self, index);
}

static pyra_status on_start(void *user, int index, bool in_process, const runner_request *setup,
                            pyra_error *error)
{
    world *self = user;
    fake_runner *runner = &self->runners[index];
    assert_true(!runner->is_stopped && runner->request_count == 0);
    runner->offered = (buffers *)self->policy.stream.work.slots;
    if (!runner->is_alive) {
        const bool is_probe = self->policy.card.is_seeking && setup->on_cuda;
        assert_false(is_probe && in_process);
        self->probes += is_probe;
        self->worker_starts += index != COVER && !is_probe;
        if (!in_process && (int)(next_random(&self->seed) % 100) < self->spawn_failure_percent) {
            strcpy(error->message, "cannot spawn");
            return PYRA_ERROR_SYSTEM;
        }
        *runner = (fake_runner){.is_alive = true,
                                .is_thread = in_process,
                                .on_cuda = setup->on_cuda,
                                .memory = runner->offered,
                                .offered = runner->offered};
    }
    assert_int_equal(runner->on_cuda, setup->on_cuda);
    assert_true(runner->has_work || setup->manner == SETUP_INSTEAD);
    runner->has_work = setup->manner != SETUP_INSTEAD;
    on_send(self, index, setup);
    return PYRA_OK;
}

static void on_stop(void *user, int index)
{
    world *self = user;
    fake_runner *runner = &self->runners[index];
    assert_true(runner->is_alive);
    runner->is_alive = false;
    runner->is_stopped = true;
    runner->next_ns =
        self->now_ns + (int64_t)(next_random(&self->seed) % (uint64_t)self->longest_exit_ns);
    runner->beat_ns = NEVER_NS;
    if (runner->request_count > 0 && runner->requests[0].kind == REQUEST_SETUP)
        self->losses += runner->has_served && index != COVER && runner->outcome != FAILS &&
                        !(runner->outcome == HANGS && runner->is_thread);
    else if (runner->request_count > 0 || self->is_reporting)
        self->losses += !self->is_refusing;
    else /* nothing is wrong with it */
        assert_true(self->rules.has_stand_in && !runner->on_cuda && self->now_ns >= self->card_ns);
}

static void on_event(void *user, const pyra_event *event)
{
    world *self = user;
    if (event->kind != PYRA_EVENT_INCIDENT)
        return;
    self->incidents++;
    self->incident = *event;
    strncpy(self->incident_text, event->message, sizeof self->incident_text - 1);
}

static void write_output(const fake_runner *runner, const runner_request *message, uint64_t pixels)
{
    runner->memory->outputs[message->output] = pixels;
    runner->memory->device[message->route.worker] = pixels;
}

static void take_up(const world *self, fake_runner *runner, setup_manner manner)
{
    runner->memory = runner->offered;
    runner->has_served = runner->has_work = true;
    if (manner != SETUP_INHERITING)
        runner->state = GARBAGE;
    else if (self->inherits == INHERITS_PART)
        runner->state = 0;
}

static runner_answer carry_out(world *self, fake_runner *runner, const runner_request *message)
{
    if (runner->outcome == FAILS)
        return (runner_answer){
            .kind = ANSWER_REFUSED, .status = PYRA_ERROR_MEMORY, .text = "error 719"};
    if (message->kind == REQUEST_SETUP)
        take_up(self, runner, message->manner);
    if (message->kind != REQUEST_JOB)
        return (runner_answer){.kind =
                                   message->kind == REQUEST_SETUP ? ANSWER_READY : ANSWER_CHECKED,
                               .elapsed_ns = runner == &self->runners[COVER] ? 5 * MS : MS};
    runner_answer done = {.kind = ANSWER_DONE, .frame_number = message->frame_number};
    const uint64_t input = runner->memory->inputs[message->input];
    runner->state = compute(self->has_state && !message->restart_state ? runner->state : 0, input);
    if (runner->outcome == CORRUPTS && message->verify)
        runner->state = GARBAGE;
    if (message->verify && (runner->outcome == CORRUPTS || input != message->frame_number)) {
        strcpy(done.text, "they differ");
        self->thread_mismatches += runner->is_thread && message->frame_number > self->delivered;
    }
    write_output(runner, message, runner->state);
    return done;
}

static void let_act(world *self, int index)
{
    fake_runner *runner = &self->runners[index];
    const bool sets_up = runner->request_count > 0 && runner->requests[0].kind == REQUEST_SETUP;
    const bool refuses = runner->outcome == FAILS && sets_up && runner->has_served;
    assert_true((runner->memory->is_mapped && (!sets_up || runner->offered->is_mapped)) ||
                !runner->is_thread);
    self->is_reporting = true;
    if (runner->is_stopped) {
        /* With its last breath it writes to every buffer that it was given. */
        for (int i = 0; i < runner->request_count; i++)
            if (runner->requests[i].kind == REQUEST_JOB)
                write_output(runner, &runner->requests[i], GARBAGE);
        *runner = (fake_runner){.next_ns = NEVER_NS, .beat_ns = NEVER_NS};
        policy_exited(&self->policy, index, "it was killed");
    } else if (runner->beat_ns < runner->next_ns) {
        runner->beat_ns += BEAT_NS;
        policy_answered(&self->policy, index, &(runner_answer){.kind = ANSWER_ALIVE}, self->now_ns);
    } else if (runner->outcome == DIES) {
        policy_hung_up(&self->policy, index, self->now_ns);
    } else if ((runner->outcome == FAILS && !refuses) || runner->outcome == BABBLES) {
        const runner_answer last = {.kind = runner->outcome == FAILS ? ANSWER_FAILED : ANSWER_DONE,
                                    .status = PYRA_ERROR_MEMORY,
                                    .text = "error 719"};
        policy_answered(&self->policy, index, &last, self->now_ns);
    } else {
        const runner_request message = runner->requests[0];
        const runner_answer reply = carry_out(self, runner, &message);
        memmove(runner->requests, runner->requests + 1,
                (size_t)--runner->request_count * sizeof message);
        begin_request(self, index);
        self->is_refusing = refuses;
        policy_answered(&self->policy, index, &reply, self->now_ns);
    }
    self->is_reporting = self->is_refusing = false;
}

static void release_held(world *self)
{
    if (self->held_output != NO_SLOT)
        assert_true(self->memory->outputs[self->held_output] == self->last_pixels);
    slot_release(&self->memory->slots.outputs, self->held_output);
    self->held_output = NO_SLOT;
}

static void consume(world *self, const frame_job *result)
{
    const int64_t latency_ns = self->now_ns - result->due_ns;
    const uint64_t number = ++self->delivered;
    assert_int_equal(result->number, number);
    for (int slot = 0; slot < WORLD_QUEUE; slot++)
        if (self->memory->inputs[slot] == number)
            slot_release(&self->memory->slots.inputs, slot);
    release_held(self);
    self->failed += result->failure != NULL;
    if (result->failure)
        return;
    const bool restarted = result->flags & PYRA_FRAME_STATE_RESTARTED;
    assert_true(restarted || !self->has_state || !self->is_fresh || number == 1);
    const bool continues = self->has_state && !restarted && number > 1;
    self->last_pixels = compute(continues ? self->last_pixels : 0, number);
    assert_true(self->memory->outputs[result->output] == self->last_pixels);
    if (self->on_device) {
        assert_true(self->memory->device[result->route.worker] == self->last_pixels);
        assert_int_equal(result->route.worker, self->policy.card.active);
    }
    self->held_output = result->output;
    self->is_fresh = false;
    self->state_restarts += restarted;
    self->replayed += (result->flags & PYRA_FRAME_REPLAYED) != 0;
    self->on_cover += (result->flags & PYRA_FRAME_ON_CPU) != 0;
    self->late += self->deadline_ns > 0 && latency_ns > self->deadline_ns;
    self->worst_latency_ns = LARGER(self->worst_latency_ns, latency_ns);
}

/* It changes with anything that the policy does. */
static uint64_t count_deeds(const world *self)
{
    const policy *judge = &self->policy;
    uint64_t deeds = judge->stream.oldest + judge->card.health + judge->has_open_case;
    for (int index = 0; index < RUNNER_COUNT; index++)
        deeds = deeds * 31 + judge->stream.queues[index].runner->state;
    return deeds * 31 + (uint64_t)(self->requests + self->probes + self->worker_starts);
}

static bool acts_at(world *self, int64_t time_ns)
{
    const uint64_t before = count_deeds(self);
    policy_advance(&self->policy, self->now_ns = time_ns);
    return count_deeds(self) != before;
}

/* Goes to the next thing that happens, or to `limit_ns`. There must be one or the other. */
static void step(world *self, int64_t limit_ns)
{
    if (self->is_restless && acts_at(self, self->now_ns))
        return;
    int64_t next_ns = SMALLER(limit_ns, self->policy.wake_ns);
    int actor = NOBODY;
    for (int index = 0; index < RUNNER_COUNT; index++) {
        const fake_runner *runner = &self->runners[index];
        if (SMALLER(runner->next_ns, runner->beat_ns) < next_ns) {
            next_ns = SMALLER(runner->next_ns, runner->beat_ns);
            actor = index;
        }
    }
    assert_true(next_ns < 100000 * NS_PER_S);
    if (self->is_restless && next_ns > self->now_ns)
        assert_false(acts_at(self, next_ns - 1));
    self->now_ns = LARGER(self->now_ns, next_ns);
    if (actor != NOBODY)
        let_act(self, actor);
    if (actor != NOBODY || self->now_ns >= self->policy.wake_ns)
        policy_advance(&self->policy, self->now_ns);
    assert_true(self->policy.wake_ns > self->now_ns);
}

void world_run(world *self, int frames)
{
    const uint64_t last = self->submitted + (uint64_t)frames;
    slot_pool *inputs = &self->memory->slots.inputs;
    self->tick_ns = self->now_ns;
    while (self->delivered < last) {
        const int slot = slot_find(inputs, 0, inputs->count);
        const bool has_room = self->submitted < last && slot != NO_SLOT &&
                              self->submitted - self->delivered < (uint64_t)self->depth;
        const frame_job *result = stream_collect(&self->policy.stream);
        if (result) {
            consume(self, result);
        } else if (has_room && self->tick_ns <= self->now_ns) {
            const int64_t due_ns = self->period_ns ? self->tick_ns : self->now_ns;
            frame_job *job = &self->jobs[self->submitted % MAX_DEPTH];
            self->tick_ns += self->period_ns;
            self->memory->inputs[slot] = ++self->submitted;
            *job = (frame_job){.number = self->submitted,
                               .due_ns = due_ns,
                               .input = slot_hold(inputs, slot),
                               .deadline_ns =
                                   self->deadline_ns ? due_ns + self->deadline_ns : NEVER_NS,
                               .verify = self->verifies,
                               .route.mode = self->on_device ? DEVICE_AWAITED : DEVICE_NONE};
            policy_submit(&self->policy, job, self->now_ns);
        } else {
            step(self, has_room ? self->tick_ns : NEVER_NS);
        }
    }
    release_held(self);
}

void world_idle(world *self, int64_t duration_ns)
{
    for (const int64_t until_ns = self->now_ns + duration_ns; self->now_ns < until_ns;)
        step(self, until_ns);
}

void world_kill(world *self, int index)
{
    if (!self->runners[index].is_alive)
        return;
    self->runners[index].outcome = DIES;
    self->is_reporting = true;
    policy_hung_up(&self->policy, index, self->now_ns);
    self->is_reporting = false;
    policy_advance(&self->policy, self->now_ns);
}

static pyra_status set_up(world *self, buffers *memory)
{
    const stream_work work = {.slots = &memory->slots,
                              .depth = self->depth,
                              .has_state = self->has_state,
                              .deadline_ns = self->deadline_ns,
                              .start_timeout_ns = 60 * NS_PER_S};
    policy_set_up(&self->policy, &work, self->inherits, self->now_ns);
    while (self->policy.setup.phase != PHASE_DONE)
        step(self, NEVER_NS);
    return self->policy.setup.status;
}

pyra_status world_reconfigure(world *self)
{
    buffers *previous = self->memory, *next = &self->generations[self->generation++];
    const int spare = self->rules.workers > 0 ? self->depth : 0, queue = self->depth + 1;
    *next = (buffers){.slots = {.inputs.count = queue,
                                .outputs.count = queue + 2 * spare,
                                .shared_outputs = queue + spare},
                      .is_mapped = true};
    const policy_stream *stream = &self->policy.stream;
    const int winner = stream->last_winner;
    const bool has_bearer = self->has_state && winner != NOBODY &&
                            stream->queues[winner].is_in_step &&
                            !card_is_retiring(stream->card, winner);
    const pyra_status status = set_up(self, next);
    if (status == PYRA_OK)
        self->memory = next;
    if (previous)
        (status == PYRA_OK ? previous : next)->is_mapped = false;
    self->is_fresh |= status == PYRA_OK && self->inherits != INHERITS_ALL;
    /* A refusal costs the effect state only if its runner is lost too. */
    if (status != PYRA_OK && has_bearer && stream->queues[winner].runner->state == RUNNER_READY)
        assert_true(self->runners[winner].state == self->last_pixels &&
                    stream->queues[winner].is_in_step && self->runners[winner].has_work);
    return status;
}

void world_init(world *self, bool is_paced, fate (*decide)(world *, int, const runner_request *))
{
    memset(self, 0, offsetof(world, generations));
    memset(&self->memory, 0, sizeof *self - offsetof(world, memory));
    self->period_ns = is_paced ? NS_PER_S / 60 : 0;
    self->deadline_ns = 2 * self->period_ns;
    self->rules = (card_rules){
        .workers = 2, .on_cuda = true, .restarts_per_minute = 60, .hang_timeout_ns = 500 * MS};
    self->depth = 4;
    self->decide = decide;
    self->longest_exit_ns = 100 * MS;
    self->held_output = NO_SLOT;
    self->now_ns = NS_PER_S;
    for (int index = 0; index < RUNNER_COUNT; index++)
        self->runners[index].next_ns = self->runners[index].beat_ns = NEVER_NS;
}

pyra_status world_open(world *self)
{
    policy_init(&self->policy, &self->rules, &(policy_actions){on_start, on_send, on_stop, self},
                &(event_sink){on_event, self});
    return world_reconfigure(self);
}

static bool is_at_rest(const world *self)
{
    for (int index = 0; index < RUNNER_COUNT; index++)
        if (self->runners[index].is_stopped || self->policy.stream.queues[index].count > 0)
            return false;
    return true;
}

void world_close(world *self)
{
    while (!is_at_rest(self))
        step(self, NEVER_NS);
    for (int slot = 0; slot < WORLD_SLOTS; slot++)
        assert_int_equal(
            self->memory->slots.inputs.holds[slot] + self->memory->slots.outputs.holds[slot], 0);
    assert_int_equal(self->policy.stream.recoveries, self->losses);
    assert_int_equal(self->incidents, self->losses + self->thread_mismatches);
}
