/* Where a fake runner keeps its effect state, and how it inherits another's. It spoils a cell as
 * soon as it is asked to write it, and reads one as late as it can. */
#ifndef TESTS_SUPERVISOR_POLICY_FAKE_CELLS_H
#define TESTS_SUPERVISOR_POLICY_FAKE_CELLS_H

#include "scene.h"

#define GARBAGE 0xbad

/* The runner's present state. */
uint64_t *fake_state(fake_engine *engine, int index);

/* New cells, after a setup or after it has shed. */
void fake_cells_renew(fake_engine *engine, int index, uint64_t state);

/* As a job is sent; and as it is done, which gives its pixels and fills in the report. */
void fake_cells_plan(fake_engine *engine, int index, runner_request *job);
uint64_t fake_cells_compute(fake_engine *engine, int index, const runner_request *job,
                            uint64_t input, state_report *report);

void fake_save_begin(fake_engine *engine, int index, const runner_request *save);
runner_answer fake_save_end(fake_engine *engine, int index, bool dies);

#endif
