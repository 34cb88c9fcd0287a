#include "run.h"

#include "console.h"
#include "delivery.h"
#include "feeder.h"
#include "monitor.h"
#include "report.h"
#include "resources.h"
#include "stopper.h"
#include "text.h"

#include <inttypes.h>
#include <unistd.h>

/* After a signal or the duration: how long a stream may take no byte, and how long any other work
 * may last. */
#define STREAM_PATIENCE_NS (2 * NS_PER_S)
#define WORK_PATIENCE_NS (30 * NS_PER_S)

/* For frames that were being read ahead when the run ended. */
enum { LAST_REQUESTS_MS = 1000 };

typedef struct run {
    io_context io;
    run_tally tally;
    preflight preflight;
    engine_link link;
    feeder feeder;
    delivery delivery;
    monitor monitor;
    stopper stopper;
} run;

static void update_tally(run *self)
{
    run_tally *tally = &self->tally;
    tally->elapsed_ns = monotonic_ns() - tally->started_ns;
    tally->engine.size = sizeof tally->engine;
    if (self->link.engine)
        tally->has_engine = pyra_get_stats(self->link.engine, &tally->engine, NULL) == PYRA_OK;
}

static void hear_stopper(run *self)
{
    if (stopper_hear_signal(&self->stopper)) {
        systemd_close(&self->monitor.systemd);
        feeder_stop(&self->feeder, "signal", PYRA_FINISH_NOW);
    }
    if (io_alarm_has_rung(self->stopper.timer) && !self->tally.ending &&
        self->feeder.stage != FEED_DONE)
        feeder_stop(&self->feeder, "duration", PYRA_FINISH_ON_TIME);
}

static void mind_progress(run *self)
{
    const bool is_signalled = self->stopper.signalled_ns != 0;
    const bool is_over_time = io_alarm_has_rung(self->stopper.timer);
    const bool awaits_sink = self->delivery.unsettled > 0 || self->delivery.frame;
    const bool awaits_file = self->io.requests_running > 0;
    int64_t patience_ns = WORK_PATIENCE_NS;
    /* After the duration, frames still wait for their ticks, however far off those are. */
    if (!is_signalled && !(is_over_time && (awaits_sink || awaits_file)))
        patience_ns = ENDLESS_PATIENCE_NS;
    else if (awaits_sink && !awaits_file && self->preflight.destination.kind == TO_STREAM)
        patience_ns = STREAM_PATIENCE_NS;
    const uint64_t moved = self->io.bytes_written + self->tally.frames_out + self->tally.failed;
    stopper_mind_progress(&self->stopper, 2 * moved + awaits_sink, patience_ns);
    if (self->stopper.has_given_up && !self->tally.ending)
        self->tally.ending = "duration";
}

static void start_time_limit(run *self)
{
    if (self->tally.options->duration_ns)
        io_alarm_after(self->stopper.timer,
                       (uint64_t)(self->tally.options->duration_ns / NS_PER_MS));
}

static bool deliver(run *self)
{
    const bool is_drained = delivery_advance(&self->delivery);
    if (self->delivery.is_broken && !self->tally.was_hurried)
        feeder_stop(&self->feeder, "error", PYRA_FINISH_NOW);
    return is_drained;
}

static bool take_turn(void *user)
{
    run *self = user;
    hear_stopper(self);
    /* Results go first: they make room, and a change of shape waits for the last of them. */
    deliver(self);
    const bool had_engine = self->link.engine;
    const bool input_has_ended = feeder_advance(&self->feeder);
    /* Recorded frames get their whole time, which starts with the engine. */
    if (!had_engine && self->link.engine && !self->tally.is_live)
        start_time_limit(self);
    link_hear(&self->link);
    const bool is_done = deliver(self) && input_has_ended;
    if (self->link.awaits_refit)
        feeder_advance(&self->feeder);
    if (io_alarm_has_rung(self->monitor.beat)) {
        update_tally(self);
        monitor_beat(&self->monitor, &self->tally);
        depth_judge(&self->feeder.depth, false);
    }
    if (!is_done)
        mind_progress(self);
    return is_done || self->stopper.has_given_up;
}

static pyra_status prepare(run *self, pyra_error *error)
{
    const options *asked = self->tally.options;
    IO_TRY(preflight_check(&self->preflight, asked, &self->io, error));
    self->tally.total = self->preflight.total;
    if (asked->watches && asked->engine.backend == PYRA_BACKEND_CUDA &&
        engine_try_out(asked, error) != PYRA_OK)
        return PYRA_ERROR_BACKEND;
    IO_TRY(stopper_open(&self->stopper, &self->io, error));
    const sink_settings settings = {.io = &self->io,
                                    .destination = &self->preflight.destination,
                                    .format = asked->engine.output_format,
                                    .bits = asked->engine.output_bits,
                                    .rate = asked->rate,
                                    .png_level = asked->png_level,
                                    .stays_fresh = asked->engine.overrun != PYRA_OVERRUN_BLOCK,
                                    .on_fate = delivery_on_fate,
                                    .user = &self->delivery};
    IO_TRY(sink_open(&settings, &self->delivery.sink, error));
    self->feeder.sink = self->delivery.sink;
    start_time_limit(self);
    return monitor_open(&self->monitor, &self->io, asked, error);
}

static void settle_output(run *self)
{
    run_tally *tally = &self->tally;
    pyra_error error = {""};
    uint64_t left = 0;
    if (self->stopper.has_given_up) {
        if (self->preflight.destination.kind != TO_STREAM)
            sink_flush(self->delivery.sink); /* for the files that were finished since */
        left = ledger_clear(&self->link.ledger) + self->delivery.unsettled;
        link_hear(&self->link);
        tally->failed += left;
    }
    if (left > 0) {
        describe_failure(&error, "gave up waiting for %s, with %" PRIu64 " frames not written",
                         tally->options->output, left);
        tally_complain(tally, EXIT_FRAMES_FAILED, 0, error.message);
    }
    if (!sink_finish(self->delivery.sink, left > 0, &error)) {
        tally->failed += tally->frames_out;
        tally->frames_out = tally->frames_on_cpu = 0;
    }
    const bool is_empty_shard =
        self->tally.options->shard.index > 0 && self->preflight.first == self->preflight.end;
    if (tally->frames_in == 0 && !tally->ending && !is_empty_shard)
        describe_failure(&error, "the input holds no frames");
    if (*error.message)
        tally_complain(tally, EXIT_FRAMES_FAILED, 0, error.message);
}

static bool has_no_requests(void *user)
{
    const run *self = user;
    return self->io.requests_running == 0 || io_alarm_has_rung(self->stopper.signal_alarm) ||
           io_alarm_has_rung(self->stopper.timer);
}

/* False if a thread is stuck in a file system, and may still use the engine's frames. */
static bool await_requests(run *self)
{
    if (self->io.requests_running > 0 && self->stopper.timer) {
        io_alarm_after(self->stopper.timer, LAST_REQUESTS_MS);
        io_run(&self->io, has_no_requests, self);
    }
    return self->io.requests_running == 0;
}

static void finish(run *self)
{
    update_tally(self);
    const bool is_idle = await_requests(self);
    if (is_idle)
        pyra_close(self->link.engine);
    link_hear(&self->link);
    depth_judge(&self->feeder.depth, true);
    if (self->delivery.sink)
        settle_output(self);
    if (!self->tally.ending)
        self->tally.ending = "end";
    self->tally.is_over = true;
    monitor_finish(&self->monitor, &self->tally);
    report_conclude(&self->tally, preflight_allows_report, &self->preflight);
    if (!is_idle) {
        console_flush();
        _exit((int)self->tally.exit_code);
    }
    /* They give inherited descriptors their flags back. */
    sink_close(self->delivery.sink);
    source_close(self->preflight.source);
}

static void warn(const char *text)
{
    say(SAY_WARNING, "%s", text);
}

/* A task for each core and one more keeps them busy while the loop hands frames on. No request
 * waits for a thread, so a stalled file holds up no other. */
static bool open_loop(run *self)
{
    const options *asked = self->tally.options;
    const int cores = asked->engine.threads ? asked->engine.threads : usable_cores();
    self->io = (io_context){.limit.max_pixels = asked->max_pixels,
                            .codec_tasks = SMALLER(cores, 48) + 1,
                            .notice = warn};
    return io_open(&self->io, self->io.codec_tasks * (2 + asked->companions.count) + 2);
}

exit_code run_frames(const options *asked)
{
    static run self = {
        .link = {.io = &self.io, .tally = &self.tally, .ledger.lock = PTHREAD_MUTEX_INITIALIZER},
        .feeder = {.preflight = &self.preflight, .link = &self.link, .tally = &self.tally},
        .delivery = {.link = &self.link, .tally = &self.tally}};
    self.tally.options = asked;
    self.tally.started_at = time(NULL);
    self.tally.started_ns = monotonic_ns();
    if (!open_loop(&self)) {
        say(SAY_ERROR, "cannot start the event loop: %m");
        return EXIT_FRAMES_FAILED;
    }
    pyra_error error;
    const pyra_status status = prepare(&self, &error);
    if (status == PYRA_OK) {
        io_run(&self.io, take_turn, &self);
    } else {
        const bool is_data = status == PYRA_ERROR_SYSTEM || status == PYRA_ERROR_MEMORY;
        tally_complain(&self.tally, is_data ? EXIT_FRAMES_FAILED : exit_code_for(status), 0,
                       error.message);
        feeder_stop(&self.feeder, "error", PYRA_FINISH_NOW);
    }
    finish(&self);
    return self.tally.exit_code;
}
