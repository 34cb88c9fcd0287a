#ifndef TESTS_BENCH_HOST_FLOORS_H
#define TESTS_BENCH_HOST_FLOORS_H

#include "driver.h"

/* What the machine takes, with no engine, for the steps of a frame at 60 Hz. `driver` may be NULL.
 */
void print_latency_floors(const host_driver *driver);

#endif
