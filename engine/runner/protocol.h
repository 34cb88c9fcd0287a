/* What the supervisor and a runner say to each other, one message to a SOCK_SEQPACKET packet. */
#ifndef ENGINE_RUNNER_PROTOCOL_H
#define ENGINE_RUNNER_PROTOCOL_H

#include "frame_memory.h"
#include "ladder.h"
#include "route.h"
#include "state_source.h"

#define WORKER_NAME "pyrapipe-worker"
#define WORKER_SOCKET 3 /* its descriptor there */
#define WORKER_HEARTBEAT_MS 400

/* An upgrade may put a worker of another version under a running host, and it must be able to say
 * so. Hence every version takes REQUEST_SETUP and REQUEST_ADD_RUNNER at any length, and keeps
 * ANSWER_FAILED as it is. Raise this number with any other change to the messages or the preface.
 */
#define PROTOCOL_REVISION 6

typedef enum request_kind {
    REQUEST_SETUP = 1, /* take up a new workload; a process gets its files with this */
    REQUEST_JOB,
    REQUEST_CHECK,   /* compute the known-answer frame */
    REQUEST_ROUSE,   /* a job is about to come, so stay awake for it; there is no answer */
    REQUEST_PRELOAD, /* the same, and the start of its input is there to be uploaded */
    REQUEST_SHED,    /* with no job under way: see the back end's `shed`; there is no answer */
    REQUEST_SAVE,    /* take a checkpoint of the source's cell, beside any jobs that follow */
    REQUEST_ADD_RUNNER = 64 /* to a process: serve the socket that comes with this as well */
} request_kind;

/* What a setup does with the back end of the workload before. */
typedef enum setup_manner {
    SETUP_INSTEAD,   /* closes it first */
    SETUP_BESIDE,    /* closes it once the new one works, so that a refusal leaves it as it was */
    SETUP_INHERITING /* likewise, and takes over its effect state */
} setup_manner;

typedef struct runner_request {
    uint32_t kind;
    uint32_t drill;
    uint64_t frame_number;
    int32_t input, output; /* slots */
    uint8_t restart_state, verify;
    uint8_t manner, on_cuda; /* of a setup */
    frame_route route;
    uint64_t filled_bytes; /* of a preload */
    state_source source;
    uint8_t host_cell; /* of a save */
    uint8_t rung;
    uint32_t vault; /* the host's number for the source's, whose file comes with the request */
} runner_request;

typedef enum answer_kind {
    ANSWER_READY = 1, /* the text describes the hardware */
    ANSWER_DONE,      /* in the order of the jobs; a text is what verification found wrong */
    ANSWER_CHECKED,
    ANSWER_FAILED,  /* a runner's last words */
    ANSWER_REFUSED, /* a setup after the first has failed, and the runner awaits another */
    ANSWER_ALIVE,   /* from a process, at each heartbeat of a setup */
    ANSWER_SAVED
} answer_kind;

typedef struct state_report {
    uint8_t cell, cell_count; /* of DONE: where the state after it is */
    uint8_t has_lost_state;
    uint8_t brings_vault; /* its file comes with the answer */
    uint8_t is_saved;
    uint32_t vault; /* the host's number for that file, once it has it; else 0 */
} state_report;

typedef struct runner_answer {
    uint32_t kind;
    int32_t status; /* an error in FAILED and REFUSED, else PYRA_OK */
    uint64_t frame_number;
    int64_t elapsed_ns; /* READY: a whole warm frame. DONE: the effects alone */
    uint64_t device_used_bytes;
    char text[448]; /* sent up to its terminator */
    /* These follow that terminator, but for FAILED. */
    int64_t rung_ns[MAX_RUNGS]; /* of READY: a warm frame at each after the first */
    state_report state;
    chain_readings readings; /* of DONE */
} runner_answer;

/* The supervisor's side, which never blocks. `files` is NULL, or is passed along.
 * Receiving gives PYRA_AGAIN, PYRA_END once the runner has hung up, or an error for nonsense.
 * `*file` becomes -1, or a vault's for the caller to close. */
bool request_send(int socket, const runner_request *message, const frame_files *files);
pyra_status answer_receive(int socket, runner_answer *message, int *file);

/* The runner's side, which blocks. `counts` is NULL without a workload. The caller closes `files`.
 */
pyra_status request_receive(int socket, const frame_counts *counts, runner_request *message,
                            frame_files *files);
bool answer_send(int socket, runner_answer message, const char *text);
bool answer_send_with(int socket, runner_answer message, const char *text, int file);
void answer_send_failure(int socket, pyra_status status, const pyra_error *error);

#endif
