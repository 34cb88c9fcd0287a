/* The work for one frame, from its submit to its result. The pipeline owns it, and lends it to the
 * supervisor while it runs. */
#ifndef ENGINE_SUPERVISOR_POLICY_JOB_H
#define ENGINE_SUPERVISOR_POLICY_JOB_H

#include "chain.h"
#include "route.h"

typedef struct frame_job {
    uint64_t number, tag;
    int64_t timestamp_ns;
    int input; /* a slot that the pipeline holds until the result is in */
    frame_route route;
    bool is_on_its_way; /* the caller's stream has yet to finish its input */
    pyra_drill drill;
    bool verify;
    int64_t due_ns;      /* its submit while it waits; then its tick, if it has one */
    int64_t deadline_ns; /* on the clock, or NEVER_NS */
    int64_t arrival_ns, ready_ns;
    int64_t latency_ns, delay_ns;

    /* The supervisor writes these, and in the route the winner. */
    int attempts;
    int output;          /* a slot whose hold passes to the pipeline; NO_SLOT after a failure */
    const char *failure; /* a constant string, or NULL */
    uint32_t flags;
    int64_t compute_ns;
    chain_readings readings;
} frame_job;

#endif
