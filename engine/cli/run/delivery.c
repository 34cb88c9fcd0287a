#include "delivery.h"

#include "console.h"
#include "markup.h"

#include <inttypes.h>

static void settle_frame(delivery *self, uint32_t flags, bool is_written)
{
    run_tally *tally = self->tally;
    const int64_t delay_ns = monotonic_ns() - self->arrived_ns[self->settled++ % MAX_UNSETTLED];
    self->unsettled--;
    if (!is_written) {
        tally->failed++;
        return;
    }
    tally->frames_out++;
    tally->frames_on_cpu += (flags & PYRA_FRAME_ON_CPU) != 0;
    tally->latest_delay_ns = delay_ns;
    histogram_add(&tally->delays, delay_ns);
    endurance_add_delay(&tally->endurance, delay_ns);
}

void delivery_on_fate(void *user, uint32_t flags, io_fate fate, const char *message)
{
    delivery *self = user;
    if (!(flags & PYRA_FRAME_REPEATED))
        settle_frame(self, flags, fate == FATE_WRITTEN);
    if (fate != FATE_WRITTEN)
        tally_complain(self->tally, EXIT_FRAMES_FAILED, 0, message);
    self->is_broken |= fate == FATE_FAILED_FOR_GOOD;
}

static void describe_frame(const pyra_frame *frame, const ledger_entry *entry)
{
    say(SAY_DETAIL,
        "frame %" PRIu64
        ", %s: %dx%d %s on %s, latency %.2f ms, delay %.2f ms, compute %.3f ms%s%s%s%s%s",
        entry->position, entry->info->origin, frame->image->width, frame->image->height,
        format_name(frame->image->format), frame->flags & PYRA_FRAME_ON_CPU ? "cpu" : "cuda",
        to_ms(frame->latency_ns), to_ms(frame->delay_ns), to_ms(frame->compute_ns),
        frame->flags & PYRA_FRAME_LATE ? ", late" : "",
        frame->flags & PYRA_FRAME_REPLAYED ? ", replayed" : "",
        frame->flags & PYRA_FRAME_REDUCED ? ", reduced" : "",
        frame->flags & PYRA_FRAME_VERIFIED ? ", verified" : "",
        frame->flags & PYRA_FRAME_STATE_RESTARTED ? ", state restarted" : "");
}

/* Returns whether the frame is to be written. */
static bool book_frame(delivery *self, const pyra_frame *frame)
{
    const bool is_repeat = frame->flags & PYRA_FRAME_REPEATED;
    if (!is_repeat) {
        ledger_entry_close(self->entry);
        self->entry = ledger_claim(&self->link->ledger, frame->tag);
    }
    if (!self->entry || self->entry->is_warm_up)
        return false;
    /* Repeats to a slow sink would put off a change of shape for ever. */
    if (is_repeat && self->link->awaits_refit)
        return false;
    if (is_repeat) {
        self->tally->repeated++;
        return true;
    }
    const uint64_t ordinal = self->settled + self->unsettled++;
    self->arrived_ns[ordinal % MAX_UNSETTLED] = monotonic_ns() - frame->delay_ns;
    self->tally->late += (frame->flags & PYRA_FRAME_LATE) != 0;
    self->tally->replayed += (frame->flags & PYRA_FRAME_REPLAYED) != 0;
    self->tally->reduced += (frame->flags & PYRA_FRAME_REDUCED) != 0;
    endurance_add_frame(&self->tally->endurance, monotonic_ns() - self->tally->started_ns,
                        frame->latency_ns);
    tally_take_readings(self->tally, self->link->engine, frame);
    describe_frame(frame, self->entry);
    return true;
}

static void release(delivery *self)
{
    pyra_release(self->link->engine, self->frame);
    self->frame = NULL;
}

/* A frame that failed in the engine was counted by its event. */
static pyra_status receive(delivery *self)
{
    const pyra_status status = pyra_receive(self->link->engine, 0, &self->frame, NULL);
    if (status == PYRA_AGAIN)
        io_alarm_await(self->link->result, POLLIN);
    self->engine_has_ended = status == PYRA_END;
    if (status != PYRA_OK)
        self->frame = NULL;
    else if (!book_frame(self, self->frame))
        release(self);
    return status;
}

static pyra_status send_frame(delivery *self)
{
    const io_outgoing frame = {.frame = self->frame,
                               .info = self->entry->info,
                               .shape = self->entry->output_shape,
                               .position = self->entry->position + self->tally->repeated};
    const pyra_status status = sink_write(self->sink, &frame);
    if (status == PYRA_OK)
        release(self);
    return status;
}

static void move_frames(delivery *self)
{
    for (int i = 0; i < FRAMES_PER_TURN; i++)
        if ((!self->frame && receive(self) > PYRA_OK) ||
            (self->frame && send_frame(self) != PYRA_OK))
            return;
    io_wake(self->link->io);
}

bool delivery_advance(delivery *self)
{
    if (self->link->engine && !self->engine_has_ended)
        move_frames(self);
    return sink_flush(self->sink) == PYRA_OK && (!self->link->engine || self->engine_has_ended);
}
