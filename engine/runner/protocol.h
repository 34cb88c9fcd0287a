/* What the supervisor and a runner say to each other, one message to a SOCK_SEQPACKET packet. */
#ifndef ENGINE_RUNNER_PROTOCOL_H
#define ENGINE_RUNNER_PROTOCOL_H

#include "device_frames.h"
#include "frame_memory.h"

typedef enum request_kind {
    REQUEST_SETUP = 1, /* take up a new workload; a process gets its memfd with this */
    REQUEST_JOB,
    REQUEST_CHECK, /* compute the known-answer frame */
    REQUEST_ROUSE  /* a job is about to come, so stay awake for it; there is no answer */
} request_kind;

typedef struct request {
    uint32_t kind;
    uint32_t drill;
    uint64_t frame_number;
    int32_t input, output; /* slots */
    uint16_t restart_state, verify;
    device_route route;
} request;

typedef enum answer_kind {
    ANSWER_READY = 1, /* the text describes the hardware */
    ANSWER_DONE,      /* in the order of the jobs; a text is what verification found wrong */
    ANSWER_CHECKED,
    ANSWER_FAILED /* a runner's last words */
} answer_kind;

typedef struct answer {
    uint32_t kind;
    int32_t status; /* an error in ANSWER_FAILED, else PYRA_OK */
    uint64_t frame_number;
    int64_t elapsed_ns; /* READY: a whole warm frame. DONE: the effects alone */
    uint64_t device_used_bytes;
    char text[448]; /* sent up to its terminator */
} answer;

/* Whether `bytes` from the socket make a message that is safe to act on. `counts` is NULL before
 * the first setup. */
bool request_is_valid(const request *message, size_t bytes, const frame_counts *counts);
bool answer_is_valid(const answer *message, size_t bytes);

/* The supervisor's side, which never blocks. `file` is -1 or a descriptor to pass along.
 * Receiving gives PYRA_AGAIN, PYRA_END once the runner has hung up, or an error for nonsense. */
bool request_send(int socket, const request *message, int file);
pyra_status answer_receive(int socket, answer *message);

/* The runner's side, which blocks. `*file` becomes -1 or a descriptor for the caller to close. */
pyra_status request_receive(int socket, const frame_counts *counts, request *message, int *file);
bool answer_send(int socket, answer message, const char *text);

#endif
