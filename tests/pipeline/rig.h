/* An engine on small frames that notes its events, and a census of what a process holds. */
#ifndef TESTS_PIPELINE_RIG_H
#define TESTS_PIPELINE_RIG_H

#include "check.h"
#include "clock.h"
#include "frames.h"

#include <pthread.h>
#include <stdbool.h>

#define EVENT_KINDS (PYRA_EVENT_HEALTH + 1)

typedef struct event_notes {
    pthread_mutex_t lock;
    int counts[EVENT_KINDS];
    pyra_event last[EVENT_KINDS];
    char messages[EVENT_KINDS][1536];
} event_notes;

void note_event(void *notes, const pyra_event *event);
int events_seen(event_notes *notes, pyra_event_kind kind);

/* 37x23 gray16 on one CPU thread. `notes` may be NULL, and is cleared. */
pyra_config small_config(pyra_isolation isolation, event_notes *notes);
pyra_engine *open_engine(const pyra_config *config);

/* For a program that runs on a card too. With the argument "gpu" it uses CUDA, and with "stand-in"
 * the one level that the stand-in driver can compute. False where that needs a card and there is
 * none. */
bool choose_hardware(int argc, char **argv, pyra_config *config);

void submit_frame(pyra_engine *engine, uint64_t tag);
pyra_frame *receive_frame(pyra_engine *engine);

void fill_numbered(void *user, const pyra_image *image, uint64_t index); /* a frame handler */

/* Streams frames 0 to count - 1, and keeps the hash of each result. */
void hash_stream(pyra_engine *engine, uint64_t count, uint64_t *hashes);

void sleep_ms(int milliseconds);

/* Polls for up to a minute: the test is of whether, not of how soon. */
#define assert_eventually(condition)                                                               \
    do {                                                                                           \
        for (int waited_ms = 0; !(condition); waited_ms++) {                                       \
            assert_true(waited_ms < 60000);                                                        \
            sleep_ms(1);                                                                           \
        }                                                                                          \
    } while (0)

int count_entries(pid_t pid, const char *folder); /* of /proc/PID/FOLDER */
long status_kib(pid_t pid, const char *label);    /* of /proc/PID/status */
int count_frame_mappings(pid_t pid);
#define resident_kib(pid) status_kib(pid, "VmRSS:")

typedef struct census {
    int descriptors, threads, frame_mappings;
    bool has_children;
} census;

census take_census(void);
void assert_nothing_leaked(const census *before);

/* Returns once a SIGSTOP has reached all its threads. */
void signal_worker(pid_t worker, int signal);

#endif
