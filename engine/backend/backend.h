/* A back end computes frames on one kind of hardware, in the process that opens it. Its calls
 * may block, so the supervisor puts a thread or a worker process around it. */
#ifndef ENGINE_BACKEND_BACKEND_H
#define ENGINE_BACKEND_BACKEND_H

#include "device_table.h"
#include "plan.h"
#include "route.h"
#include "slices.h"
#include "state_source.h"

#define BACKEND_MAX_LANES 16
#define CPU_ALIGN_BYTES 16 /* what malloc gives */
#define MAX_HOST_SPANS (2 + PYRA_MAX_BUFFERS)

/* For a plan that calibrates. A card keeps its copy of the table until the number changes. */
typedef struct job_calibration {
    const void *table;
    uint64_t number; /* not 0 */
} job_calibration;

/* A frame in device memory that is not registered, but lies as it would in a berth. */
typedef struct loose_frame {
    uint64_t address;    /* 0 for none */
    uint64_t allocation; /* tells it from an earlier one at that address */
} loose_frame;

/* The buffers are aligned to 64 bytes, or on the CPU to CPU_ALIGN_BYTES, laid out as the plan says,
 * and the back end's until `finish` has returned for the job. It never writes the input. */
typedef struct backend_job {
    uint64_t frame_number; /* for messages, and the seed of a drill */
    const void *input;
    const void *constants;
    job_calibration calibration;
    void *output;
    int restart_state; /* effects see no earlier frame; implied for a back end's first job */
    int verify;        /* compute twice from the same state, and check the copies */
    pyra_drill drill;  /* one that this back end cannot have is ignored */
    state_source source;
    int vault_file; /* with STATE_IN_VAULT; read during `start` on CUDA, and else until the end */
    /* CUDA only. */
    frame_route route; /* with a mode, buffers of the device table replace `input` and `output` */
    slice_gauge gauge; /* for one who copies the output while it arrives; or zeros */
    bool is_inline;    /* a job that is only queued runs on `stream` itself, with no events */
    struct CUstream_st *stream;
    loose_frame loose_input, loose_output; /* if inline: used in place, or copied via the berth */
} backend_job;

typedef struct backend_result {
    int64_t compute_ns;
    const char *mismatch; /* NULL, or a constant string that says what verification found */
    bool has_readings;    /* not for a job that is only queued, until an earlier one has run */
    /* By the place in the chain. For a job that is only queued, they are an earlier frame's. */
    float readings[PYRA_MAX_STEPS][PYRA_MAX_READINGS];
    int cell;            /* that has the state after this job */
    bool has_lost_state; /* the job's source could not be had or failed its check */
} backend_result;

/* All zeros keep the state where nobody else can reach it. The memory outlives the back end. */
typedef struct state_options {
    int vault_cells; /* at most, in a vault of its own */
    uint8_t *host_cells;
    int host_cell_count;
    bool works_in_host_cells; /* the cover */
    uint8_t *board;           /* BOARD_BYTES */
    bool fills_board;         /* after each job: a rung below the full chain */
} state_options;

typedef struct checkpoint_order {
    uint64_t frame_number;
    int cell, host_cell;
    const atomic_bool *is_called_off;
} checkpoint_order;

typedef struct host_span {
    void *data;
    size_t bytes;
} host_span;

typedef struct backend_options {
    int device;
    int threads;    /* 0: every usable core */
    int lanes;      /* jobs started and not finished: 1 to BACKEND_MAX_LANES */
    int can_verify; /* or no job may ask for it; costs a second set of buffers */
    /* Memory that holds the jobs' buffers and outlives the back end, which pins it. Buffers may
     * lie elsewhere: copies then do not overlap. The list is read during open. */
    const host_span *spans;
    int span_count;
    const device_table *devices; /* may be NULL; read during open */
    const char *cpu_tier;        /* "baseline", "avx2" or "avx512"; NULL: the best that runs here */
    state_options state;
} backend_options;

typedef struct backend backend;

/* One thread may be in `start` while another is in `finish`. Jobs finish in the order in which
 * they were started, and each continues the effect state of the one before. After
 * PYRA_ERROR_DEVICE from either, only `close` is of use. Neither allocates, but after
 * `shed`, and for the first jobs between a pair of device buffers. */
struct backend {
    pyra_status (*start)(backend *self, const backend_job *job, pyra_error *error); /* quick */
    pyra_status (*finish)(backend *self, backend_result *result, pyra_error *error);
    /* Takes over plan_kept_state_bytes from a back end of the same kind and device, and restarts
     * the rest. Neither has a job, and `previous` stays as it is. */
    pyra_status (*inherit)(backend *self, const backend *previous, pyra_error *error);
    void (*close)(backend *self); /* waits for the hardware to let go of the jobs' buffers */
    pyra_backend kind;
    char description[320]; /* "NVIDIA H100 (sm_90)", "avx2, 4 threads" */
    /* Its cells, and the file of their vault or else -1. They change with the job after `shed`. */
    int cell_count, vault_file;

    /* These are NULL for the CPU. The last two belong to the thread that starts jobs. */
    /* From a third thread, beside jobs but not beside `shed`. Whether the host's cell is whole. */
    bool (*save)(backend *self, const checkpoint_order *order);
    uint64_t (*device_used_bytes)(backend *self); /* by every process */
    /* Uploads the start of a job's input, which is all that is read of `job`. If another job is
     * started instead, no harm is done. */
    pyra_status (*preload)(backend *self, const backend_job *job, size_t filled_bytes,
                           pyra_error *error);
    /* With no job under way: frees the frames' memory on the card, and with it the effect state.
     * The next job takes it again. */
    void (*shed)(backend *self);
};

/* Both allocate and touch all that they will need, and copy the plan. Its plugins stay loaded for
 * as long as the back end lives. CUDA gives PYRA_ERROR_BACKEND where there is no driver, card or
 * code for it, PYRA_ERROR_MEMORY or PYRA_ERROR_LIMIT where the plan does not fit. Its calls
 * leave the thread's current CUDA context as they found it. */
pyra_status cpu_backend_open(const frame_plan *plan, const backend_options *options,
                             backend **opened, pyra_error *error);
pyra_status cuda_backend_open(const frame_plan *plan, const backend_options *options,
                              backend **opened, pyra_error *error);

/* On the CPU: takes and gives the frames of `whole`, and computes `half`. It has one lane. */
pyra_status halved_backend_open(const frame_plan *whole, const frame_plan *half,
                                const backend_options *options, backend **opened,
                                pyra_error *error);

/* With no job under way: puts the summaries of the job's source on the board. False where
 * they are lost. */
bool cpu_backend_fill_board(backend *self, const backend_job *job);

/* Whether this build has CUDA and the machine a driver, working or not. It initialises nothing. */
bool cuda_driver_exists(void);

#endif
