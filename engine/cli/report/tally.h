/* What has happened in a run, in memory of a fixed size. Progress, metrics and reports read it. */
#ifndef ENGINE_CLI_REPORT_TALLY_H
#define ENGINE_CLI_REPORT_TALLY_H

#include "endurance.h"
#include "histogram.h"
#include "options.h"

#include <stdio.h>

enum { MAX_NOTES = 100 };

typedef struct note {
    int64_t time_ns; /* on the monotonic clock */
    uint64_t position;
    int64_t resume_ns;
    char message[1024];
} note;

/* Keeps the first half of its notes, and the latest half. */
typedef struct note_list {
    note kept[MAX_NOTES];
    uint64_t total;
} note_list;

void notes_add(note_list *self, const note *added);

/* In order of time; NULL past the last. */
const note *notes_get(const note_list *self, size_t index);

typedef struct tallied_reading {
    pyra_reading_info info;  /* as for the latest frame */
    double latest, min, max; /* the last two pass over NaN */
} tallied_reading;

/* NaN where it has no codes. */
double reading_codes(const tallied_reading *reading);

/* The latest value, with its codes if it has any. */
void put_reading(FILE *out, const tallied_reading *reading);

typedef struct run_tally {
    const options *options;
    time_t started_at;
    int64_t started_ns, elapsed_ns;
    uint64_t total; /* of the frames to come in; 0: unknown */

    /* Each is counted where it happens, so that their sum is a check. */
    uint64_t frames_in, frames_out, dropped, failed;
    uint64_t frames_on_cpu, late, repeated, replayed, reduced;

    bool has_engine, is_live;
    pyra_stats engine;
    io_shape shape; /* of the latest input */

    /* From arrival until written. The engine's own figure ends where the sink begins. */
    histogram delays;
    int64_t latest_delay_ns;

    tallied_reading readings[PYRA_MAX_STEPS * PYRA_MAX_READINGS];
    int reading_count; /* 0 until the first frame */

    note_list failures, incidents;
    endurance endurance;
    const char *ending;        /* its cause, in a word; NULL while the input runs its course */
    bool is_over, was_hurried; /* the latter: its last frames did not wait for their ticks */
    exit_code exit_code;
} run_tally;

/* Raises the exit code to `code`. Says and notes `message`, unless that is NULL. */
void tally_complain(run_tally *self, exit_code code, uint64_t position, const char *message);

/* Adds what the effects measured in a frame that is on loan. */
void tally_take_readings(run_tally *self, pyra_engine *engine, const pyra_frame *frame);

/* Frames that came in and met no fate. While the run lasts, they are on their way. */
static inline int64_t tally_unaccounted(const run_tally *self)
{
    return (int64_t)(self->frames_in - self->frames_out - self->dropped - self->failed);
}

typedef struct spread {
    int64_t p50_ns, p99_ns, max_ns;
} spread;

spread tally_latency(const run_tally *self);
spread tally_delay(const run_tally *self);
spread tally_compute(const run_tally *self);

/* "cuda" or "cpu"; before there is an engine, the one that was asked for. */
const char *tally_backend(const run_tally *self);
double tally_target_fps(const run_tally *self); /* 0: unpaced */

#endif
