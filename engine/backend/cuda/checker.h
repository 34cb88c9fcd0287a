/* The engine's own kernels, for developing, motion, touching up, verification and drills, and the
 * host's side of a checksum. */
#ifndef ENGINE_BACKEND_CUDA_CHECKER_H
#define ENGINE_BACKEND_CUDA_CHECKER_H

#include "device.h"

#include "cuda/checks.h"
#include "seal.h"
#include "team.h"

typedef enum check_kernel {
    CHECK_TOUCH_UP,
    CHECK_SEARCH, /* this and the next take arguments of their own */
    CHECK_MOVE,
    CHECK_CHECKSUM,
    CHECK_COMPARE,
    CHECK_FLIP,
    CHECK_TRAP,
    CHECK_STALL,
    CHECK_SEAL, /* this and the next take a pyra_seal */
    CHECK_PLANES,
    CHECK_CORRECT, /* this and the next take a pyra_develop */
    CHECK_DEMOSAIC,
    CHECK_KERNELS
} check_kernel;

typedef struct cuda_checker {
    const cuda_device *device;
    CUmodule module;
    CUfunction kernels[CHECK_KERNELS];
    bool overlaps; /* as of a module, for the kernels of motion */
} cuda_checker;

/* It starts as zeros, and is closed after an error too. */
pyra_status checker_open(cuda_checker *checker, const cuda_device *device, pyra_error *error);
void checker_close(cuda_checker *checker);

/* One thread where arguments.bytes is 0, else the whole card. */
pyra_status checker_enqueue(const cuda_checker *checker, check_kernel kernel,
                            pyra_check_launch arguments, CUstream stream, pyra_error *error);

pyra_status checker_enqueue_seal(const cuda_checker *checker, check_kernel kernel,
                                 pyra_seal *arguments, CUstream stream, pyra_error *error);

/* What CHECK_CHECKSUM gives for the same bytes. */
uint64_t host_checksum(team *threads, const void *data, size_t bytes);

#endif
