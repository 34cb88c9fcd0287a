/* Simulated nv12 cameras on one device, each with a thread that feeds its engine and checks what
 * comes back. They all tick at the same instant, which is the worst case for the card. */
#ifndef TESTS_BENCH_CAMERA_BANK_H
#define TESTS_BENCH_CAMERA_BANK_H

#include <pyrapipe/device.h>

#include <stdbool.h>

#define MAX_CAMERAS 160
#define CAMERA_FPS 60

typedef struct camera_tally {
    uint64_t frames, lost, late, on_cpu, replayed, restarts;
    uint64_t checked, wrong; /* against a CPU engine that has had the same frames */
    int64_t worst_latency_ns;
} camera_tally;

/* Draws the frames, and computes what they should become. */
void bank_prepare(const pyra_config *config);

pyra_status bank_add(pyra_engine **engine, pyra_error *error);
void bank_close(void);

/* Runs the first `count`. Without pixels, the host does not touch the frames, as with a camera
 * that writes them itself. */
void bank_start(int count, bool with_pixels);
void bank_stop(void);

/* Since the last call. */
camera_tally bank_tally(void);

void sleep_until(int64_t time_ns);

#endif
