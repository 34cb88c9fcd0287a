/* One worker and one standby for many engines, such as one for each camera.
 *
 *     pyra_device_open(&(pyra_device_config){.size = sizeof(pyra_device_config)}, &device, &error);
 *     config.shared_device = device;
 *     pyra_open(&config, &engines[i], &error);      for each camera, at any time
 *     pyra_device_close(device);
 *
 * The engines may differ in everything but the fields below, which each leaves 0 in its own config
 * or sets to the device's value. Of the frames that are due, the earliest deadline goes first.
 *
 * The engines of a device have one lock. So an event callback holds up all of them, and must take
 * no lock that is held around a call to any of them. Threads, fork and growth are as in pyrapipe.h.
 */
#ifndef PYRAPIPE_DEVICE_H
#define PYRAPIPE_DEVICE_H

#include <pyrapipe/pyrapipe.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Each field is as in pyra_config. */
typedef struct pyra_device_config {
    size_t size; /* sizeof(pyra_device_config) */
    pyra_backend backend;
    int device;
    pyra_isolation isolation; /* not NONE. On the CPU, only PROCESS has workers to share */
    int no_standby;
    int64_t hang_timeout_ns;
    int restarts_per_minute;
    int reserved; /* 0 */
} pyra_device_config;

/* Checks the config and starts nothing: the workers come with the first engine, whose pyra_open
 * tells whether the card can be used, and end with the last. */
PYRA_API pyra_status pyra_device_open(const pyra_device_config *config, pyra_device **device,
                                      pyra_error *error);

/* Its engines go on, and may be closed later. No pyra_open may use it from then on. NULL is fine.
 */
PYRA_API void pyra_device_close(pyra_device *device);

#ifdef __cplusplus
}
#endif
#endif
