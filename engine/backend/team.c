#include "team.h"

#include "clock.h"
#include "failure.h"
#include "sizes.h"
#include "thread.h"

#include <limits.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifdef __x86_64__
#include <pmmintrin.h>
#define RELAX() _mm_pause()
#define READ_FLOAT_MODE() _mm_getcsr()
#define WRITE_FLOAT_MODE(mode) _mm_setcsr((unsigned)(mode))
#define FLUSH_DENORMALS (_MM_FLUSH_ZERO_ON | _MM_DENORMALS_ZERO_ON)
#else
#define RELAX() __asm__ volatile("isb")
#define READ_FLOAT_MODE()                                                                          \
    __extension__({                                                                                \
        uint64_t read;                                                                             \
        __asm__ volatile("mrs %0, fpcr" : "=r"(read));                                             \
        read;                                                                                      \
    })
#define WRITE_FLOAT_MODE(mode) __asm__ volatile("msr fpcr, %0" : : "r"(mode) : "memory")
#define FLUSH_DENORMALS (UINT64_C(1) << 24)
#endif

/* Waits inside a frame last microseconds, unless the thread that is waited for has lost its core.
 */
#define SPINS_BEFORE_SLEEP 4000

struct team {
    /* A run is published by `unclaimed`, and lasts until `ended` reaches `count`. A thread reads it
     * only after claiming a task, so one that wakes late holds nobody up. */
    team_task task;
    void *user;
    int count;
    _Alignas(64) atomic_int unclaimed;
    _Alignas(64) atomic_uint ended;
    atomic_int sleepers;
    _Alignas(64) atomic_uint wakings;
    _Atomic int64_t awake_until_ns;
    atomic_bool closing;
    int started;
    atomic_int numbered; /* helpers that have taken their number */
    pthread_t helpers[];
};

static void sleep_while(atomic_uint *word, unsigned value)
{
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, NULL, NULL, 0);
}

static void wake(atomic_uint *word, int threads)
{
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, threads, NULL, NULL, 0);
}

static void take_tasks(team *self, int thread)
{
    const uint64_t float_mode = READ_FLOAT_MODE();
    WRITE_FLOAT_MODE(float_mode | FLUSH_DENORMALS);
    for (int left = atomic_load(&self->unclaimed); left > 0;) {
        if (!atomic_compare_exchange_weak(&self->unclaimed, &left, left - 1))
            continue;
        self->task(self->user, self->count - left, thread);
        atomic_fetch_add(&self->ended, 1);
        if (atomic_load(&self->sleepers))
            wake(&self->ended, INT_MAX);
        left = atomic_load(&self->unclaimed);
    }
    WRITE_FLOAT_MODE(float_mode);
}

static void *serve(void *argument)
{
    team *self = argument;
    const int thread = atomic_fetch_add(&self->numbered, 1) + 1;
    for (;;) {
        const unsigned wakings = atomic_load(&self->wakings);
        if (atomic_load(&self->closing))
            return NULL;
        take_tasks(self, thread);
        while (self->awake_until_ns && self->wakings == wakings &&
               monotonic_ns() < self->awake_until_ns)
            sched_yield();
        if (self->wakings == wakings)
            sleep_while(&self->wakings, wakings);
    }
}

void team_stay_awake(team *self, int64_t until_ns)
{
    self->awake_until_ns = until_ns;
}

void team_await(team *self, int count)
{
    for (int spins = 0;; spins += spins < SPINS_BEFORE_SLEEP) {
        const unsigned ended = atomic_load(&self->ended);
        if (ended >= (unsigned)count)
            return;
        if (spins < SPINS_BEFORE_SLEEP) {
            RELAX();
            continue;
        }
        atomic_fetch_add(&self->sleepers, 1);
        sleep_while(&self->ended, ended);
        atomic_fetch_sub(&self->sleepers, 1);
    }
}

void team_run(team *self, team_task task, void *user, int count)
{
    self->task = task;
    self->user = user;
    self->count = count;
    atomic_store(&self->ended, 0);
    atomic_store(&self->unclaimed, count);
    if (self->started && count > 1) {
        atomic_fetch_add(&self->wakings, 1);
        wake(&self->wakings, count - 1);
    }
    take_tasks(self, 0);
    team_await(self, count);
}

pyra_status team_open(int size, team **opened, pyra_error *error)
{
    const size_t bytes = round_up(sizeof(team) + (size_t)size * sizeof(pthread_t), _Alignof(team));
    team *self = aligned_alloc(_Alignof(team), bytes);
    if (!self)
        return FAIL_MEMORY(error, bytes, "threads");
    memset(self, 0, bytes);
    for (; self->started < size - 1; self->started++) {
        const pyra_status status =
            thread_start(&self->helpers[self->started], "pyra-compute", serve, self, error);
        if (status != PYRA_OK) {
            team_close(self);
            return status;
        }
    }
    *opened = self;
    return PYRA_OK;
}

void team_close(team *self)
{
    if (!self)
        return;
    atomic_store(&self->closing, 1);
    atomic_fetch_add(&self->wakings, 1);
    wake(&self->wakings, INT_MAX);
    for (int i = 0; i < self->started; i++)
        pthread_join(self->helpers[i], NULL);
    free(self);
}
