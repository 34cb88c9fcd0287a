/* Engines on the stand-in driver, whose work is to give back their input. */
#ifndef TESTS_BACKEND_CUDA_CARD_RIG_H
#define TESTS_BACKEND_CUDA_CARD_RIG_H

#include "rig.h"
#include "stand_in/stand_in.h"

#include <pyrapipe/cuda.h>

/* From now on this process and its new workers are on that machine, with no other setting. Its card
 * is as new as it must be to run this build. */
void play(const char *machine);
void set_number(const char *variable, int value);

pyra_config identity_config(pyra_isolation isolation, event_notes *notes);

/* With the effect of idle.c, whose state counts its frames. */
pyra_config idle_config(pyra_isolation isolation);
int frames_measured(pyra_engine *engine);

/* Returns the status, of an engine that must not open. */
pyra_status refusal(const pyra_config *config, pyra_error *error);

/* Streams a few frames from host memory, and checks their pixels. */
void check_host_frames(pyra_engine *engine, const pyra_config *config);

/* An input and an output in one allocation. The context is current while it lives. */
typedef struct device_pair {
    pyra_image input, output;
    CUdeviceptr memory;
} device_pair;

device_pair pair_open(pyra_engine *engine, bool is_registered);
void pair_close(const device_pair *pair);

/* One frame from device memory: checks its pixels, and returns its flags. */
uint32_t check_device_frame(pyra_engine *engine, const device_pair *pair);

#endif
