#include "setup.h"

#include "failure.h"

void setup_note_wait(policy_stream *self, const char *cause, int64_t now_ns)
{
    policy_card *card = self->card;
    stream_note_cause(self, PROBE, cause);
    for (int index = 0; index < CARD_WORKERS && !card->is_seeking; index++) {
        self->runners[index].starts.failures = FIRST_PROBE_FAILURES - 1;
        back_off(&self->runners[index].starts, now_ns);
    }
}

void setup_begin(policy_stream *self, const stream_work *work, inheritance inherits, int64_t now_ns)
{
    policy_card *card = self->card;
    const bool joins = card->rules.is_shared && !self->has_opened;
    self->setup = (stream_setup){.phase = joins ? PHASE_JOINING : PHASE_QUIETING,
                                 .other_work = *work,
                                 .inherits = inherits,
                                 .bearer = NOBODY};
    if (joins)
        self->work = *work;
    if (card->is_seeking && self->runners[PROBE].state == LIFE_STARTING)
        streams_stop_worker(card, PROBE, now_ns); /* it may be slow, and nothing depends on it */
}

static bool has_accepted(const policy_stream *self, int index)
{
    return self->setup.has_moved[index] && self->runners[index].state == LIFE_READY;
}

static bool a_worker_has_accepted(const policy_stream *self)
{
    return has_accepted(self, 0) || has_accepted(self, 1);
}

/* The cover and one worker must take the workload. Sets the error where this failure denies it. */
static bool fails_setup(policy_stream *self, int index, pyra_status status, const char *cause)
{
    stream_setup *setup = &self->setup;
    /* After open, a worker that fails for any reason but the plan is an ordinary loss. */
    const bool is_about_size = status == PYRA_ERROR_MEMORY || status == PYRA_ERROR_LIMIT;
    const bool blames_plan = is_about_size || status == PYRA_ERROR_PLUGIN ||
                             status == PYRA_ERROR_BACKEND || !self->has_opened;
    const bool is_trial = setup->phase == PHASE_JOINING ||
                          (setup->phase >= PHASE_FIRST && setup->phase <= PHASE_BEARER);
    if (!is_trial || (index != COVER && (!blames_plan || a_worker_has_accepted(self))))
        return false;
    setup->status = FAIL(
        &setup->error, is_about_size || index == COVER ? status : PYRA_ERROR_BACKEND, "%s", cause);
    setup->is_refused |=
        is_about_size || status == PYRA_ERROR_PLUGIN || self->runners[index].has_faulted;
    /* A stream that joins may yet be taken by the other worker. */
    return setup->phase != PHASE_JOINING;
}

bool setup_note_start_failure(policy_stream *self, int index, pyra_status status, const char *cause,
                              int64_t now_ns)
{
    stream_note_cause(self, index, cause);
    if (fails_setup(self, index, status, cause))
        return false;
    back_off(&self->runners[index].starts, now_ns);
    return true;
}

void setup_note_worker_failure(policy_card *card, int index, const char *cause, int64_t now_ns)
{
    back_off(&card->workers[index].starts, now_ns);
    FOR_EACH_STREAM (stream, card)
        stream_note_cause(stream, index, cause);
}

static void start_runner(policy_stream *self, int index, setup_manner manner, int64_t now_ns)
{
    policy_card *card = self->card;
    attempt_queue *queue = &self->queues[index];
    policy_runner *runner = &self->runners[index];
    if (manner == SETUP_INSTEAD) {
        queue->is_in_step = queue->follows_caller = false;
        heritage_note_reset(&self->heritage, index);
        if (index == COVER)
            stream_distrust_readers(self);
    }
    self->setup.has_moved[index] = manner == SETUP_INSTEAD;
    const runner_request request = {.kind = REQUEST_SETUP,
                                    .manner = (uint8_t)manner,
                                    .on_cuda = card_runs_on_cuda(card, index)};
    pyra_error error;
    const pyra_status status = runner->actions.start(
        runner->actions.user, index, card_runs_in_host(card, index), &request, &error);
    const bool needs_worker = index != COVER && card->workers[index].state == LIFE_ABSENT;
    if (status == PYRA_OK) {
        life_note_start(runner, now_ns);
        if (needs_worker)
            card->workers[index].state = LIFE_STARTING;
    } else if (setup_note_start_failure(self, index, status, error.message, now_ns) &&
               needs_worker) {
        setup_note_worker_failure(card, index, error.message, now_ns);
    }
}

void setup_start_runner(policy_stream *self, int index, int64_t now_ns)
{
    start_runner(self, index, SETUP_INSTEAD, now_ns);
}

bool setup_note_refusal(policy_stream *self, int index, pyra_status status, const char *cause,
                        int64_t now_ns)
{
    if (fails_setup(self, index, status, cause)) {
        self->runners[index].state = LIFE_READY;
        return true;
    }
    if (index != self->setup.bearer || self->setup.has_moved[index] || status != PYRA_ERROR_MEMORY)
        return false;
    /* The others have accepted the workload, so the old state may make room for it. */
    setup_start_runner(self, index, now_ns);
    return true;
}

/* A dying process has a mapping of its own, but what it writes to a lent buffer is the caller's. */
static bool must_await_exit(const policy_stream *self, int index)
{
    const attempt_queue *queue = &self->queues[index];
    return card_runs_in_host(self->card, index) ||
           (queue->count > 0 && queue->attempts[0].may_write_lent);
}

static bool is_quiet(const policy_stream *self)
{
    for (int index = 0; index < RUNNER_COUNT; index++) {
        const life_state state = self->runners[index].state;
        if ((is_alive(state) && !stream_is_idle(self, index)) ||
            (state == LIFE_STOPPING && must_await_exit(self, index)))
            return false;
    }
    return true;
}

static void exchange_work(policy_stream *self)
{
    const stream_work work = self->work;
    self->work = self->setup.other_work;
    self->setup.other_work = work;
}

static bool is_wanted_at_open(const policy_card *card, int index)
{
    return card_wants(card, index) && !card_is_probe(card, index);
}

/* Workers that are missing come back as the budget allows, and get the new workload then. */
static bool offer_work(policy_stream *self, int index, int64_t now_ns)
{
    const stream_setup *setup = &self->setup;
    const bool is_there = index == COVER     ? true
                          : self->has_opened ? self->runners[index].state == LIFE_READY
                                             : is_wanted_at_open(self->card, index);
    if (!is_there || setup->has_moved[index] || index == setup->bearer || setup->status != PYRA_OK)
        return false;
    setup_start_runner(self, index, now_ns);
    return true;
}

static void offer_work_to_bearer(policy_stream *self, int64_t now_ns)
{
    const int index = self->setup.bearer;
    if (index == NOBODY || self->setup.status != PYRA_OK)
        return;
    if (self->runners[index].state == LIFE_READY)
        start_runner(self, index, self->setup.inherits ? SETUP_INHERITING : SETUP_BESIDE, now_ns);
    else if (index == COVER)
        setup_start_runner(self, COVER, now_ns);
}

static void go_back(policy_stream *self, int64_t now_ns)
{
    exchange_work(self);
    for (int index = 0; index < RUNNER_COUNT; index++)
        if (self->setup.has_moved[index] &&
            (index == COVER || self->runners[index].state == LIFE_READY))
            setup_start_runner(self, index, now_ns);
}

static void conclude(policy_stream *self, int64_t now_ns)
{
    policy_card *card = self->card;
    const bool has_worked = self->setup.status == PYRA_OK;
    if (!self->has_opened && !has_worked)
        return;
    if (!card->has_opened && card->is_seeking) /* the failure that came before this engine */
        back_off(&card->workers[PROBE].starts, now_ns);
    card->has_opened = self->has_opened = true;
    for (int index = 0; index < RUNNER_COUNT; index++) {
        attempt_queue *queue = &self->queues[index];
        for (int i = 0; i < queue->count; i++)
            if (queue->attempts[i].slots != self->work.slots)
                queue->attempts[i].slots = NULL;
        if (has_worked) {
            queue->is_in_step &= self->setup.inherits != INHERITS_NONE;
            queue->follows_caller = false;
        }
    }
    if (has_worked)
        heritage_forget(&self->heritage, self->work.host_cells, self->work.rungs > 1);
    self->has_lost_state |= has_worked && self->setup.inherits == INHERITS_PART;
    if (has_worked && self->record.is_banished) /* the new work may do no harm */
        self->record = (stream_record){0};
}

/* Does what follows the present phase, and returns the next. */
static setup_phase take_step(policy_stream *self, int64_t now_ns)
{
    stream_setup *setup = &self->setup;
    const int active = self->card->active;
    switch (setup->phase) {
    case PHASE_QUIETING:
        setup->bearer = stream_bearer(self);
        exchange_work(self);
        return PHASE_FIRST;
    case PHASE_FIRST:
        if (!a_worker_has_accepted(self) &&
            (offer_work(self, active, now_ns) || offer_work(self, 1 - active, now_ns)))
            return PHASE_FIRST;
        for (int index = 0; index < RUNNER_COUNT; index++)
            offer_work(self, index, now_ns);
        return PHASE_OTHERS;
    case PHASE_OTHERS:
        offer_work_to_bearer(self, now_ns);
        return PHASE_BEARER;
    case PHASE_BEARER:
        if (setup->status == PYRA_OK || !self->has_opened)
            break;
        setup->phase = PHASE_RETURNING; /* already, so that no failure on the way is the setup's */
        go_back(self, now_ns);
        return PHASE_RETURNING;
    default:
        break;
    }
    conclude(self, now_ns);
    return PHASE_DONE;
}

static bool can_join(const policy_stream *self, int index)
{
    const policy_card *card = self->card;
    return is_wanted_at_open(card, index) && !card_is_retiring(card, index) &&
           (!card->has_opened || is_alive(card->workers[index].state)) &&
           self->runners[index].starts.failures == 0 && !self->setup.has_moved[index];
}

/* The next to ask: a worker, or where there is none the cover. NOBODY once the answer is no. */
static int find_taker(const policy_stream *self)
{
    const policy_card *card = self->card;
    const int first =
        card->workers[card->active].state == LIFE_READY ? card->active : 1 - card->active;
    for (int i = 0; i < CARD_WORKERS && !self->setup.is_refused; i++)
        if (can_join(self, i ^ first))
            return i ^ first;
    return self->setup.status == PYRA_OK ? COVER : NOBODY;
}

static bool is_starting(const policy_stream *self)
{
    for (int index = 0; index < RUNNER_COUNT; index++)
        if (self->runners[index].state == LIFE_STARTING)
            return true;
    return false;
}

static void join(policy_stream *self, int64_t now_ns)
{
    const policy_card *card = self->card;
    for (int index = 0; index < CARD_WORKERS && !card->has_opened; index++)
        if (can_join(self, index)) /* both at once, since a context is slow to make */
            setup_start_runner(self, index, now_ns);
    if (a_worker_has_accepted(self) || has_accepted(self, COVER)) {
        self->setup.status = PYRA_OK;
        for (int index = 0; index < CARD_WORKERS; index++)
            self->runners[index].is_expected = !card->has_opened ||
                                               card->workers[index].state == LIFE_READY ||
                                               card->streams->runners[index].is_expected;
        conclude(self, now_ns);
        self->setup.phase = PHASE_DONE;
        return;
    }
    while (self->setup.phase == PHASE_JOINING && !is_starting(self)) {
        const int index = find_taker(self);
        if (index == NOBODY)
            self->setup.phase = PHASE_DONE;
        else
            setup_start_runner(self, index, now_ns);
    }
}

void setup_advance(policy_stream *self, int64_t now_ns)
{
    if (self->setup.phase == PHASE_JOINING) {
        join(self, now_ns);
        return;
    }
    while (self->setup.phase != PHASE_DONE && is_quiet(self))
        self->setup.phase = take_step(self, now_ns);
}
