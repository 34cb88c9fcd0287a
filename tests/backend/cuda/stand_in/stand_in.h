/* A libcuda.so.1 for machines without a card, which answers as NVIDIA's documentation says.
 *
 * Device memory is host memory, and streams run at once. It cannot run device code: an effect's
 * `finish` copies its input, which is right for `detail` with one level and no change of format.
 * Its `summarize` adds 1 to the first float of the summary.
 * cuLaunchKernel is taken for a host's `hold`: until its word is set, the stream and the events
 * recorded on it are not ready, though their work has run.
 * Any other work fails the known-answer frame. Verification and every drill work.
 *
 * A process finds it through LD_LIBRARY_PATH. It reads these variables at each call:
 *
 *   STAND_IN_MACHINE         h100 (the default), orin, wsl2, blackwell, old-driver, no-card or stub
 *   STAND_IN_ARCHITECTURE    replaces the card's: 87 for sm_87
 *   STAND_IN_DRIVER_VERSION  replaces the driver's, which is the toolkit's: 12020 for CUDA 12.2
 *   STAND_IN_MEMORY_MIB      replaces the card's memory
 *   STAND_IN_COMPILED_FOR    any fatbin is taken to have code for the card, of this architecture
 *   STAND_IN_DENY            names more calls that fail: those that pin, export or import memory
 *   STAND_IN_CARD_FILE       there is no card until this file exists, and never for a process whose
 *                            cuInit has failed
 *   STAND_IN_COLD_FILE       while this file exists, loading PTX takes 6.5 s and then removes it
 */
#ifndef TESTS_BACKEND_CUDA_STAND_IN_H
#define TESTS_BACKEND_CUDA_STAND_IN_H

#include <stdatomic.h>

#pragma GCC visibility push(default)
#include <cuda.h>

/* Of this process, for a test that links to the stand-in. */
typedef struct stand_in_counts {
    atomic_int allocations, device_copies, graph_launches, overlapped_launches;
    atomic_int held; /* blocks of memory of any kind, modules and textures */
} stand_in_counts;

extern stand_in_counts stand_in_counted;
#pragma GCC visibility pop

#endif
