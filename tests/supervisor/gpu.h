#ifndef TESTS_SUPERVISOR_GPU_H
#define TESTS_SUPERVISOR_GPU_H

#include "rig.h"

/* A rehearsal runs the same steps on small frames and a CPU worker, without the device faults. */
extern bool is_rehearsal;

/* Gray16 on the back end under test, with incidents printed as they come. */
pyra_config config_under_test(int width, int height);

void each_kind_of_fault_at_60_fps(void **state);
void verification_catches_every_corruption(void **state);
void a_fault_without_isolation_moves_the_work(void **state);

#endif
