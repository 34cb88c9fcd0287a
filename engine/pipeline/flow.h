/* The way of a frame from acquire to release: ticks, overrun, underrun and order. It reads no clock
 * and does no I/O.
 *
 *     lent -> waiting (for its tick and for room) -> running -> ready -> lent
 *
 * A frame counts against the inputs until it is ready, and against the outputs once it runs. One on
 * the GPU keeps its input, and with it its berth, until it has been handed back. */
#ifndef ENGINE_PIPELINE_FLOW_H
#define ENGINE_PIPELINE_FLOW_H

#include "backlog.h"
#include "events.h"
#include "job_queue.h"
#include "slots.h"
#include "statistics.h"
#include "ticks.h"

typedef struct flow {
    pyra_config config; /* for its fields on time and verification */
    event_sink events;
    frame_slots *slots;
    int queue_frames, depth;

    tick_grid ticks;
    uint64_t next_tick; /* the first that has neither started a frame nor passed empty */
    job_queue waiting, running, ready;
    int jobs; /* the running frames that are not repeats */
    int lent_inputs, lent_outputs;
    int kept_inputs; /* by frames on the GPU that have run */
    frame_job last;  /* to repeat; it holds its output unless that is NO_SLOT */
    bool is_finished, is_hurried, is_paused;
    statistics statistics;

    /* What keeps a live stream fresh, where it may drop frames. */
    backlog waiting_backlog, ready_backlog;
    int64_t submitted_ns, started_ns, latency_ns; /* the last of each */
} flow;

/* `config` has no defaults left. */
void flow_init(flow *self, const pyra_config *config, const event_sink *events);

/* At first, and while paused. There is then nothing to repeat until the next result. */
void flow_use(flow *self, frame_slots *slots, int queue_frames, int depth);

/* Whether no frame is queued or lent. If so, no repeat is made until flow_resume. */
bool flow_pause(flow *self);
void flow_resume(flow *self);

/* Leaves nothing to repeat until the next result. */
void flow_forget_last(flow *self);

/* Each answers as its public call would without waiting. */
pyra_status flow_acquire_status(const flow *self, int64_t now_ns);
pyra_status flow_receive_status(const flow *self);

/* After a status of PYRA_OK. A received frame that has failed is no loan. */
int flow_acquire(flow *self);
frame_job flow_receive(flow *self, int64_t now_ns);

/* The consumer has asked for a result, and there was none. */
void flow_note_idle_consumer(flow *self);

/* `job` has only what its producer gives so far. This ends the loan. */
void flow_submit(flow *self, frame_job job, int64_t now_ns);
void flow_note_arrival(flow *self, uint64_t number); /* it is no longer on its way, if it waits */
void flow_release_berth(flow *self, const frame_job *received);
void flow_skip(flow *self, int64_t now_ns);
void flow_release_input(flow *self, int slot);
void flow_release_output(flow *self, int slot);
void flow_finish(flow *self, pyra_finish_mode mode);

/* Call until it is NULL, after any other call and at flow_wake_ns. The job stays in place for its
 * result to be written, and flow_complete says that the oldest has that. */
frame_job *flow_next_job(flow *self, int64_t now_ns);
void flow_complete(flow *self, int64_t now_ns);
int64_t flow_wake_ns(const flow *self, int64_t now_ns);

static inline uint64_t flow_next_number(const flow *self)
{
    return self->statistics.counts.frames_in + 1;
}

#endif
