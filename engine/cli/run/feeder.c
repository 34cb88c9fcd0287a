#include "feeder.h"

#include "clock.h"
#include "text.h"

static bool is_warming_up(const feeder *self)
{
    return self->index < self->preflight->first;
}

static void drop_frame_in_hand(feeder *self)
{
    if (self->frame)
        pyra_release(self->link->engine, self->frame);
    self->frame = NULL;
    ledger_entry_close(self->entry);
    self->entry = NULL;
}

/* `message` is NULL if it would say nothing new. */
static void fail_frame(feeder *self, exit_code code, const char *message)
{
    drop_frame_in_hand(self);
    if (!is_warming_up(self)) {
        self->tally->frames_in++;
        self->tally->failed++;
        tally_complain(self->tally, code, self->index + 1, message);
    }
    self->unskipped++;
    self->stage = FEED_PEEK;
}

static void leave_ticks_empty(feeder *self)
{
    for (; self->link->engine && self->unskipped > 0; self->unskipped--)
        pyra_skip(self->link->engine, NULL);
}

static pyra_status negotiate(const feeder *self, ledger_entry *entry, pyra_error *error)
{
    const io_frame_info info = as_developed(&self->tally->options->engine, entry->info);
    return sink_negotiate(self->sink, &info, &entry->output_shape, error);
}

/* Whether the options and the machine allow any file at all. A small one of 16 bits, in grey or in
 * colour, meets every demand that they can make. */
static bool some_file_would_fit(const feeder *self)
{
    static const pyra_format formats[] = {PYRA_FORMAT_GRAY16, PYRA_FORMAT_RGB48};
    io_frame_info info = *self->entry->info;
    ledger_entry entry = {.info = &info};
    bool fits = false;
    for (size_t i = 0; i < COUNT_OF(formats) && !fits; i++) {
        info.shape.width = info.shape.height = TRIAL_SIDE;
        info.shape.format = formats[i];
        for (int extra = 0; extra < info.extra_count; extra++)
            info.extra_formats[extra] = formats[i];
        pyra_error ignored;
        fits = negotiate(self, &entry, &ignored) == PYRA_OK && link_would_fit(self->link, &entry);
        sink_withdraw(self->sink);
    }
    return fits;
}

/* Before the engine has run, the trouble may be with the options or the machine. */
static bool is_refusal_final(const feeder *self)
{
    const io_frame_info *info = self->entry->info;
    sink_withdraw(self->sink);
    return !info->is_named || info->is_encore || self->tally->total == 1 ||
           self->link->calibration.are_useless ||
           (!self->first_refusal && !some_file_would_fit(self));
}

static void refuse_frame(feeder *self, pyra_status status, pyra_error *error)
{
    if (!self->link->engine) {
        if (is_refusal_final(self)) {
            fail_frame(self, exit_code_for(status), error->message);
            feeder_stop(self, "error", PYRA_FINISH_NOW);
            return;
        }
        self->first_refusal = self->first_refusal ? self->first_refusal : exit_code_for(status);
    }
    const io_frame_info *info = self->entry->info;
    const bool is_news =
        (info->is_named && info->page <= 1) || !shapes_equal(&self->refused, &info->shape);
    self->refused = info->shape;
    if (self->stage == FEED_CONFIGURE)
        describe_failure(error, "%s: %s", info->origin, error->message);
    fail_frame(self, EXIT_FRAMES_FAILED, is_news ? error->message : NULL);
    self->wanted_from = self->index + 1;
}

static void expect_total(feeder *self, const io_frame_info *info)
{
    const options *asked = self->tally->options;
    const uint64_t frames = info->stream_frames / (uint64_t)asked->group;
    if (frames > 0 && self->preflight->inputs[0].count == 1 && !asked->loops &&
        frames < self->preflight->end)
        self->tally->total = frames - self->preflight->first;
}

static pyra_status skip_frame(feeder *self, pyra_error *error)
{
    io_source *from = self->preflight->source;
    const pyra_status status = from->read(from, NULL, error);
    self->index += status <= PYRA_OK;
    return status < 0 ? PYRA_OK : status;
}

static pyra_status peek_frame(feeder *self, pyra_error *error)
{
    if (self->index >= self->preflight->end && self->preflight->ends_by_duration)
        feeder_stop(self, "duration", PYRA_FINISH_ON_TIME);
    if (self->index >= self->preflight->end || self->preflight->first == self->preflight->end)
        return PYRA_END;
    if (self->index < LARGER(self->preflight->warm_up_from, self->wanted_from))
        return skip_frame(self, error);
    const io_frame_info *info = NULL;
    IO_TRY(self->preflight->source->peek(self->preflight->source, &info, error));
    expect_total(self, info);
    ledger_entry *entry = self->entry = ledger_entry_open(info);
    if (!entry)
        return IO_NO_MEMORY(error);
    entry->position = self->index + 1;
    entry->is_warm_up = is_warming_up(self);
    apply_options(&self->tally->options->engine, &entry->info->shape);
    const pyra_status status = negotiate(self, entry, error);
    if (status == PYRA_OK)
        self->stage = FEED_CONFIGURE;
    else
        refuse_frame(self, status, error);
    return PYRA_OK;
}

static pyra_status configure(feeder *self, pyra_error *error)
{
    const pyra_status status = link_fit(self->link, self->entry, error);
    if (status == PYRA_OK) {
        self->stage = FEED_ACQUIRE;
        self->refused = (io_shape){0};
    } else if (status < 0) {
        refuse_frame(self, status, error);
    }
    return status < 0 ? PYRA_OK : status;
}

static pyra_status acquire(feeder *self, pyra_error *error)
{
    const pyra_status status = pyra_acquire(self->link->engine, 0, &self->frame, error);
    if (status == PYRA_AGAIN)
        io_alarm_await(self->link->room, POLLIN);
    if (status < 0)
        feeder_stop(self, "error", PYRA_FINISH_NOW);
    IO_TRY(status);
    const pyra_image *image = self->frame->image;
    const io_shape *shape = &self->entry->info->shape;
    self->stage = FEED_READ;
    if (image->width != shape->width || image->height != shape->height ||
        image->format != shape->format) {
        fail_frame(self, EXIT_USAGE,
                   "the first effect takes a sheet of levels, which only the API can give it");
        feeder_stop(self, "error", PYRA_FINISH_NOW);
    }
    return PYRA_OK;
}

static pyra_status read_and_submit(feeder *self, pyra_error *error)
{
    IO_TRY(self->preflight->source->read(self->preflight->source, self->frame->images, error));
    pyra_frame *frame = self->frame;
    depth_inspect(&self->depth, self->entry->info, frame);
    frame->tag = self->entry->position;
    frame->delay_ns = monotonic_ns() - self->entry->info->arrived_ns; /* counts if it is live */
    ledger_add(&self->link->ledger, self->entry);
    self->entry = NULL;
    self->frame = NULL;
    const pyra_status status = pyra_submit(self->link->engine, frame, error);
    if (status != PYRA_OK) {
        self->entry = ledger_claim(&self->link->ledger, self->index + 1);
        return status;
    }
    self->tally->frames_in += !is_warming_up(self);
    self->index++;
    self->stage = FEED_PEEK;
    return PYRA_OK;
}

/* A file is being read into the frame by another thread, and will soon be done. */
static bool must_complete_frame(const feeder *self)
{
    return self->stage == FEED_READ && !self->entry->info->is_live;
}

static void end_input(feeder *self)
{
    /* If no file of a batch fits, it is the options that do not. */
    if (self->first_refusal && !self->link->engine && !self->tally->options->watches) {
        tally_complain(self->tally, self->first_refusal, 0, NULL);
        self->tally->ending = self->tally->ending ? self->tally->ending : "error";
    }
    drop_frame_in_hand(self);
    self->stage = FEED_DONE;
    self->link->awaits_refit = false;
    if (self->link->engine)
        pyra_finish(self->link->engine,
                    self->tally->was_hurried ? PYRA_FINISH_NOW : PYRA_FINISH_ON_TIME);
}

void feeder_stop(feeder *self, const char *ending, pyra_finish_mode mode)
{
    if (!self->tally->ending)
        self->tally->ending = ending;
    self->tally->was_hurried |= mode == PYRA_FINISH_NOW;
    if (self->stage == FEED_DONE)
        end_input(self);
    io_wake(self->link->io);
}

bool feeder_advance(feeder *self)
{
    static pyra_status (*const stages[FEED_DONE])(feeder *, pyra_error *) = {
        peek_frame, configure, acquire, read_and_submit};
    const uint64_t first_index = self->index;
    const int64_t began_ns = monotonic_ns();
    while (self->stage != FEED_DONE) {
        /* Large frames go one at a time, or results would wait behind them. */
        if (self->index - first_index == FRAMES_PER_TURN ||
            (self->index > first_index && monotonic_ns() - began_ns > NS_PER_MS)) {
            io_wake(self->link->io);
            break;
        }
        pyra_error error;
        const pyra_status status = self->tally->ending && !must_complete_frame(self)
                                       ? PYRA_END
                                       : stages[self->stage](self, &error);
        if (status == PYRA_AGAIN)
            break;
        if (status < 0) {
            fail_frame(self, EXIT_FRAMES_FAILED, error.message);
            self->index++;
        }
        leave_ticks_empty(self);
        if (status == PYRA_END)
            end_input(self);
    }
    return self->stage == FEED_DONE;
}
