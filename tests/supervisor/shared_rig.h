/* Engines of different kinds on one device, each beside a twin that shares nothing. */
#ifndef TESTS_SUPERVISOR_SHARED_RIG_H
#define TESTS_SUPERVISOR_SHARED_RIG_H

#include "rig.h"

#include <pyrapipe/device.h>

#include <stdatomic.h>

/* With worker processes, and a budget that no test can spend. */
pyra_device *open_device(pyra_backend backend);

typedef struct camera {
    pyra_config config;
    event_notes notes;
    pyra_engine *engine;
    pyra_engine *twin; /* on the CPU; it restarts its effect state where the engine does */
    pyra_image input, expected;
    pthread_t thread;
    atomic_bool is_stopping;
    atomic_int frames, wrong, restarts;
} camera;

/* Fills in the config. Size, format, chain and rate follow from `kind`, and sides from `scale`. */
void camera_describe(camera *self, pyra_device *device, int kind, int scale);
void camera_open(camera *self);

/* Streams on this thread, or from start to stop on another. */
void camera_run(camera *self, int frames);
void camera_start(camera *self);
void camera_stop(camera *self);

/* Checks that the frames came in order, and within 1 LSB of the twin's. `engine` may be NULL. */
void camera_close(camera *self);

/* Waits until each has a worker and a standby, and has lost at least so many. */
void await_workers(camera *cameras, int count, uint64_t recoveries);

/* Causes a fault in a camera that is streaming, and waits until all have recovered. */
void drill_camera(camera *cameras, int count, int victim, pyra_drill drill);

#endif
