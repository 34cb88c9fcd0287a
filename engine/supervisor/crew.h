/* A card's workers, and the runners of the engines that use them. It carries out what the policy
 * decides, and brings it their news. Only `close` blocks, and the caller lets one thread at a time
 * into a crew and its supervisors. */
#ifndef ENGINE_SUPERVISOR_CREW_H
#define ENGINE_SUPERVISOR_CREW_H

#include "handle.h"
#include "stream.h"
#include "vaults.h"

#define CLOSE_TIMEOUT_NS (500 * NS_PER_MS) /* for worker processes */

typedef struct crew crew;
typedef struct supervisor supervisor;

/* For an engine that is to run on CUDA, and on the CPU until that can be used. */
typedef struct cuda_wait {
    const char *cause;
    bool in_worker; /* the CPU, and not in the host */
} cuda_wait;

/* The host's end of a socket that answers come on. */
typedef struct runner_link {
    supervisor *owner; /* NULL for a worker's own socket, on which it is given runners */
    int index;
    int socket; /* -1 while there is none */
} runner_link;

/* A worker or a cover. Unless the crew is shared, a worker is one runner, and has its socket. */
typedef struct crew_post {
    runner_handle *handle; /* from its start until it is reaped */
    int64_t stopped_ns;    /* NEVER_NS until then */
    int pid;
} crew_post;

/* One engine's part of a crew. See supervisor.h. */
struct supervisor {
    policy_stream stream;
    crew *crew;
    runner_link links[RUNNER_COUNT];
    crew_post cover;
    vault_files vaults;
    bool is_closed; /* the crew frees it once its runners have ended */
    char hardware[2][sizeof((pyra_stats *)0)->hardware]; /* the CPU, and the card */
};

struct crew {
    policy_card card;
    crew_post workers[CARD_WORKERS];
    runner_link links[CARD_WORKERS];
    bool has_hung_up[CARD_WORKERS]; /* before it was stopped */
    bool has_new_jobs;
    int poller; /* readable when there is news */
    int64_t now_ns, reap_ns;
    uint64_t device_used_bytes;
};

/* `config` has no defaults left for back end, isolation and faults, and no standby without
 * isolation. `wait` may be NULL. */
pyra_status crew_open(crew **opened, const pyra_config *config, bool is_shared,
                      const cuda_wait *wait, pyra_error *error);

/* Frees the supervisors that are left. Afterwards nothing in this process uses their workloads. */
void crew_close(crew *self);

/* Starts the jobs that were submitted since the last call, if there are any. */
bool crew_dispatch(crew *self, int64_t now_ns);

/* Call when the poller is readable or the time has come. */
void crew_service(crew *self, int64_t now_ns);
int64_t crew_wake_ns(const crew *self);

#endif
