/* How a workload reaches a worker process: in the preface of its frame memory. */
#ifndef ENGINE_RUNNER_PREFACE_H
#define ENGINE_RUNNER_PREFACE_H

#include "workload.h"

pyra_status preface_write(const workload *work, pyra_error *error);

/* Loads the plugins, plans as the host did, and maps the frames. `*adopted` needs preface_abandon
 * whatever the result. */
pyra_status preface_adopt(workload **adopted, const frame_files *files, pyra_error *error);
void preface_abandon(workload *adopted); /* NULL is fine */

#endif
