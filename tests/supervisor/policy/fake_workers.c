#include "fake_workers.h"

#include "fake_cells.h"

#define BEAT_NS (WORKER_HEARTBEAT_MS * MS)

uint64_t fake_compute(uint64_t state, uint64_t input)
{
    uint64_t seed = state * 31 + input;
    return next_random(&seed);
}

int64_t fake_cover_ns(const fake_engine *engine, int rung)
{
    return (engine->cover_ns ? engine->cover_ns : 5 * MS) >> 2 * rung;
}

static int64_t save_ns(const fake_runner *runner)
{
    return runner->save_ns && runner->is_alive ? runner->save_ns : NEVER_NS;
}

static bool is_thread(const world *self, int index)
{
    return index == COVER || self->workers[index].is_thread;
}

static bool is_at(const fake_runner *runner, request_kind kind)
{
    return runner->request_count > 0 && runner->requests[0].kind == kind;
}

static void begin_job(world *self, fake_runner *runner, int index)
{
    fake_worker *worker = &self->workers[index];
    if (self->is_serial && runner->next_ns != NEVER_NS)
        worker->free_ns = runner->next_ns += LARGER(worker->free_ns - self->now_ns, 0);
    if (runner->outcome != FAILS)
        return;
    worker->is_halted = true;
    FOR_EACH_ENGINE (other, self)
        if (&other->runners[index] != runner && is_at(&other->runners[index], REQUEST_JOB))
            other->runners[index].next_ns = NEVER_NS;
}

static void begin_request(fake_engine *engine, int index)
{
    world *self = engine->world;
    fake_runner *runner = &engine->runners[index];
    const bool sets_up = is_at(runner, REQUEST_SETUP), has_job = is_at(runner, REQUEST_JOB);
    const bool is_halted = has_job && index != COVER && self->workers[index].is_halted;
    self->asker = engine;
    fate chosen = runner->request_count > 0 && !is_halted
                      ? self->decide(self, index, runner->requests)
                      : (fate){HANGS, 0};
    if (sets_up && runner->requests[0].on_cuda && self->now_ns < self->card_ns)
        chosen = (fate){FAILS, 300 * MS};
    runner->outcome = chosen.outcome;
    runner->next_ns = chosen.outcome == HANGS ? NEVER_NS : self->now_ns + chosen.after_ns;
    const bool beats = sets_up && !is_thread(self, index) && chosen.outcome != HANGS;
    runner->beat_ns = beats ? self->now_ns + BEAT_NS : NEVER_NS;
    if (has_job && index != COVER)
        begin_job(self, runner, index);
}

static void check_job(const fake_engine *engine, int index, const runner_request *message)
{
    world *self = engine->world;
    const fake_runner *runner = &engine->runners[index];
    assert_true(runner->has_work && runner->memory == engine->memory && engine->is_open);
    assert_true(message->route.mode == DEVICE_NONE ||
                (index != COVER && self->workers[index].on_cuda &&
                 is_thread(self, index) == self->rules.in_process));
    assert_true(index == COVER || message->output < engine->memory->slots.shared_outputs);
    int busy = 1;
    FOR_EACH_ENGINE (other, self)
        busy += other != engine && is_at(&other->runners[index], REQUEST_JOB);
    self->most_busy[index] = LARGER(self->most_busy[index], busy);
}

static void on_send(void *user, int index, const runner_request *message)
{
    fake_engine *engine = user;
    fake_runner *runner = &engine->runners[index];
    assert_true(runner->is_alive && runner->request_count < (int)COUNT_OF(runner->requests));
    engine->world->requests++;
    if (runner->save_ns && (message->kind == REQUEST_SHED || message->kind == REQUEST_SETUP))
        runner->save_ns = engine->world->now_ns;
    if (message->kind == REQUEST_SHED) {
        assert_true(runner->request_count == 0 && runner->has_work && !runner->is_shed);
        runner->is_shed = true;
        fake_cells_renew(engine, index, GARBAGE);
        return;
    }
    if (message->kind == REQUEST_SAVE) {
        fake_save_begin(engine, index, message);
        return;
    }
    if (message->kind == REQUEST_JOB)
        check_job(engine, index, message);
    runner->is_shed &= message->kind == REQUEST_CHECK;
    runner->requests[runner->request_count++] = *message;
    if (message->kind == REQUEST_JOB)
        fake_cells_plan(engine, index, &runner->requests[runner->request_count - 1]);
    if (runner->request_count == 1)
        begin_request(engine, index);
}

static bool spawn(world *self, int index, bool in_process, bool on_cuda)
{
    assert_true(self->workers[index].exit_ns == NEVER_NS);
    const bool is_probe = self->card.is_seeking && on_cuda;
    assert_false(is_probe && in_process);
    self->probes += is_probe;
    self->worker_starts += !is_probe;
    if (!in_process && (int)(next_random(&self->seed) % 100) < self->spawn_failure_percent)
        return false;
    self->workers[index] = (fake_worker){
        .is_alive = true, .is_thread = in_process, .on_cuda = on_cuda, .exit_ns = NEVER_NS};
    return true;
}

static pyra_status on_start(void *user, int index, bool in_process, const runner_request *setup,
                            pyra_error *error)
{
    fake_engine *engine = user;
    world *self = engine->world;
    fake_runner *runner = &engine->runners[index];
    assert_true(!runner->is_stopped && runner->request_count == 0 && !engine->stream.is_leaving);
    if (index != COVER && !self->workers[index].is_alive &&
        !spawn(self, index, in_process, setup->on_cuda)) {
        strcpy(error->message, "cannot spawn");
        return PYRA_ERROR_SYSTEM;
    }
    runner->offered = (buffers *)engine->stream.work.slots;
    if (!runner->is_alive)
        runner->memory = runner->offered;
    runner->is_alive = true;
    assert_int_equal(index != COVER && self->workers[index].on_cuda, setup->on_cuda);
    assert_true(runner->has_work || setup->manner == SETUP_INSTEAD);
    runner->has_work = setup->manner != SETUP_INSTEAD;
    on_send(engine, index, setup);
    return PYRA_OK;
}

static int64_t exit_ns(world *self)
{
    return self->now_ns + (int64_t)(next_random(&self->seed) % (uint64_t)self->longest_exit_ns);
}

static void stop_runner(fake_runner *runner, int64_t next_ns)
{
    runner->is_stopped |= runner->is_alive;
    runner->is_alive = false;
    runner->next_ns = next_ns;
    runner->beat_ns = NEVER_NS;
}

static void on_dismiss(void *user, int index)
{
    fake_engine *engine = user;
    world *self = engine->world;
    fake_runner *runner = &engine->runners[index];
    assert_true(runner->is_alive);
    if (index != COVER) /* its thread could not be made to give up a job */
        assert_true(self->rules.is_shared &&
                    (runner->request_count == 0 || self->refuser == engine));
    else if (engine->is_open && self->refuser != engine)
        engine->losses += !is_at(runner, REQUEST_SETUP);
    stop_runner(runner, exit_ns(self));
}

static void on_stop(void *user, int index)
{
    world *self = user;
    fake_worker *worker = &self->workers[index];
    assert_true(worker->is_alive);
    bool has_reason = self->is_reporting;
    FOR_EACH_ENGINE (engine, self)
        has_reason |= engine->runners[index].is_alive && engine->runners[index].request_count > 0;
    assert_true(has_reason ||
                (self->rules.has_stand_in && !worker->on_cuda && self->now_ns >= self->card_ns));
    FOR_EACH_ENGINE (engine, self) {
        fake_runner *runner = &engine->runners[index];
        const bool is_too_slow = worker->is_thread && is_at(runner, REQUEST_SETUP) &&
                                 runner->outcome == HANGS && !self->is_reporting;
        engine->losses += has_reason && runner->is_alive && runner->has_served && engine->is_open &&
                          self->refuser != engine && !is_too_slow;
        stop_runner(runner, NEVER_NS);
    }
    self->worker_stops++;
    worker->is_alive = false;
    worker->exit_ns = exit_ns(self);
}

policy_actions fake_actions(world *self)
{
    return (policy_actions){on_start, on_send, on_dismiss, on_stop, self};
}

static void write_output(const fake_runner *runner, const runner_request *message, uint64_t pixels)
{
    runner->memory->outputs[message->output] = pixels;
    if (message->route.mode != DEVICE_NONE)
        runner->memory->device[message->input][message->route.worker] = pixels;
}

/* With its last breath it writes to every buffer that it was given. */
static void end_runner(fake_engine *engine, int index)
{
    fake_runner *runner = &engine->runners[index];
    if (runner->save_ns)
        fake_save_end(engine, index, true);
    for (int i = 0; i < runner->request_count; i++)
        if (runner->requests[i].kind == REQUEST_JOB && runner->memory->is_mapped)
            write_output(runner, &runner->requests[i], GARBAGE);
    memset(runner, 0, offsetof(fake_runner, requests));
    runner->next_ns = runner->beat_ns = NEVER_NS;
}

static void take_up(fake_engine *engine, int index, setup_manner manner)
{
    fake_runner *runner = &engine->runners[index];
    const uint64_t kept = manner != SETUP_INHERITING          ? GARBAGE
                          : engine->inherits == INHERITS_PART ? 0
                                                              : *fake_state(engine, index);
    runner->memory = runner->offered;
    runner->has_served = runner->has_work = true;
    fake_cells_renew(engine, index, kept);
}

static runner_answer carry_out(fake_engine *engine, int index, const runner_request *message)
{
    fake_runner *runner = &engine->runners[index];
    if (runner->outcome == FAILS)
        return (runner_answer){
            .kind = ANSWER_REFUSED, .status = PYRA_ERROR_MEMORY, .text = "error 719"};
    if (message->kind == REQUEST_SETUP)
        take_up(engine, index, message->manner);
    if (message->kind != REQUEST_JOB) {
        runner_answer ready = {
            .kind = message->kind == REQUEST_SETUP ? ANSWER_READY : ANSWER_CHECKED,
            .elapsed_ns = index == COVER ? fake_cover_ns(engine, 0) : LARGER(MS, engine->frame_ns)};
        for (int rung = 1; rung < engine->rungs; rung++)
            ready.rung_ns[rung] = fake_cover_ns(engine, rung);
        return ready;
    }
    runner_answer done = {.kind = ANSWER_DONE, .frame_number = message->frame_number};
    const uint64_t input = runner->memory->inputs[message->input];
    uint64_t pixels = fake_cells_compute(engine, index, message, input, &done.state);
    engine->last_rung = message->rung;
    if (runner->outcome == CORRUPTS && message->verify) {
        pixels = GARBAGE;
        if (!message->rung)
            *fake_state(engine, index) = GARBAGE;
    }
    if (message->verify && (runner->outcome == CORRUPTS || input != message->frame_number)) {
        strcpy(done.text, "they differ");
        engine->thread_mismatches +=
            is_thread(engine->world, index) && message->frame_number > engine->delivered;
    }
    write_output(runner, message, pixels);
    return done;
}

static void let_runner_act(fake_engine *engine, int index)
{
    world *self = engine->world;
    fake_runner *runner = &engine->runners[index];
    policy_stream *stream = &engine->stream;
    const bool sets_up = is_at(runner, REQUEST_SETUP);
    const bool refuses = runner->outcome == FAILS && sets_up && runner->has_served;
    assert_true((runner->memory->is_mapped && (!sets_up || runner->offered->is_mapped)) ||
                !is_thread(self, index));
    self->refuser = runner->outcome == FAILS && sets_up ? engine : NULL;
    if (runner->is_stopped) {
        end_runner(engine, index);
        policy_runner_exited(stream, index, "it has ended", self->now_ns);
    } else if (save_ns(runner) <= self->now_ns) {
        self->refuser = NULL;
        const runner_answer saved = fake_save_end(engine, index, false);
        policy_answered(stream, index, &saved, self->now_ns);
    } else if (runner->beat_ns < runner->next_ns) {
        runner->beat_ns += BEAT_NS;
        policy_answered(stream, index, &(runner_answer){.kind = ANSWER_ALIVE}, self->now_ns);
    } else if (runner->outcome == DIES) {
        policy_hung_up(stream, index, self->now_ns);
    } else if ((runner->outcome == FAILS && !refuses) || runner->outcome == BABBLES) {
        const runner_answer last = {.kind = runner->outcome == FAILS ? ANSWER_FAILED : ANSWER_DONE,
                                    .status = PYRA_ERROR_MEMORY,
                                    .text = "error 719"};
        policy_answered(stream, index, &last, self->now_ns);
    } else {
        const runner_request message = runner->requests[0];
        const runner_answer reply = carry_out(engine, index, &message);
        memmove(runner->requests, runner->requests + 1,
                (size_t)--runner->request_count * sizeof message);
        begin_request(engine, index);
        policy_answered(stream, index, &reply, self->now_ns);
    }
}

static void let_worker_exit(world *self, int index)
{
    fake_worker *worker = &self->workers[index];
    FOR_EACH_ENGINE (engine, self) {
        fake_runner *runner = &engine->runners[index];
        assert_true(!worker->is_thread || !runner->is_stopped || runner->memory->is_mapped);
        end_runner(engine, index);
    }
    worker->exit_ns = NEVER_NS;
    policy_worker_exited(&self->card, index, "it was killed", worker->was_killed, self->now_ns);
}

typedef struct actor {
    int64_t time_ns;
    fake_engine *engine; /* NULL for a worker itself */
    int index;
} actor;

static actor find_actor(world *self)
{
    actor next = {.time_ns = NEVER_NS};
    for (int index = 0; index < RUNNER_COUNT; index++) {
        if (index != COVER && self->workers[index].exit_ns < next.time_ns)
            next = (actor){self->workers[index].exit_ns, NULL, index};
        FOR_EACH_ENGINE (engine, self) {
            const fake_runner *runner = &engine->runners[index];
            const int64_t time_ns =
                SMALLER(SMALLER(runner->next_ns, runner->beat_ns), save_ns(runner));
            if (time_ns < next.time_ns)
                next = (actor){time_ns, engine, index};
        }
    }
    return next;
}

int64_t fake_next_ns(world *self)
{
    return find_actor(self).time_ns;
}

void fake_act(world *self)
{
    const actor next = find_actor(self);
    self->is_reporting = true;
    if (next.engine)
        let_runner_act(next.engine, next.index);
    else
        let_worker_exit(self, next.index);
    self->is_reporting = false;
    self->refuser = NULL;
}
