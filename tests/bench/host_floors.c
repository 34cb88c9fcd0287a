#include "host_floors.h"

#include "clock.h"
#include "frames.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define TICKS 200
#define FRAME_BYTES ((size_t)1920 * 1080 * 2)

static int compare_times(const void *a, const void *b)
{
    const int64_t first = *(const int64_t *)a, second = *(const int64_t *)b;
    return (first > second) - (first < second);
}

static void print_times(const char *name, int64_t *times_ns)
{
    qsort(times_ns, TICKS, sizeof *times_ns, compare_times);
    const int64_t p50_ns = times_ns[TICKS / 2], p99_ns = times_ns[TICKS * 99 / 100 - 1];
    printf("  %s: p50 %.3f, p99 %.3f ms\n", name, (double)p50_ns / 1e6, (double)p99_ns / 1e6);
}

static void *echo(void *socket)
{
    char byte = 0;
    while (read(*(int *)socket, &byte, 1) == 1 && write(*(int *)socket, &byte, 1) == 1)
        continue;
    return NULL;
}

static void check(int failed)
{
    require(failed ? PYRA_ERROR_SYSTEM : PYRA_OK, NULL);
}

void print_latency_floors(const host_driver *driver)
{
    int ends[2];
    pthread_t partner;
    check(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends));
    check(pthread_create(&partner, NULL, echo, &ends[1]));
    void *host = NULL, *stream = NULL;
    uint64_t device = 0;
    check(driver && (driver->allocate_pinned(&host, 2 * FRAME_BYTES) ||
                     driver->allocate(&device, FRAME_BYTES) || driver->create_stream(&stream, 1)));

    int64_t timer_ns[TICKS], echo_ns[TICKS], copies_ns[TICKS];
    int64_t tick_ns = monotonic_ns();
    for (int i = 0; i < TICKS; i++) {
        tick_ns += NS_PER_S / 60;
        const struct timespec tick = {tick_ns / NS_PER_S, tick_ns % NS_PER_S};
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &tick, NULL);
        const int64_t woke_ns = monotonic_ns();
        char byte = 0;
        check(write(ends[0], &byte, 1) != 1 || read(ends[0], &byte, 1) != 1);
        const int64_t echoed_ns = monotonic_ns();
        check(driver &&
              (driver->upload(device, host, FRAME_BYTES, stream) ||
               driver->download((char *)host + FRAME_BYTES, device, FRAME_BYTES, stream) ||
               driver->synchronize()));
        timer_ns[i] = woke_ns - tick_ns;
        echo_ns[i] = echoed_ns - woke_ns;
        copies_ns[i] = monotonic_ns() - echoed_ns;
    }
    close(ends[0]);
    pthread_join(partner, NULL);
    close(ends[1]);
    puts("This machine at 60 Hz, without the engine:");
    print_times("waking from a timer", timer_ns);
    print_times("a message to a sleeping thread and back", echo_ns);
    if (driver)
        print_times("a 1920x1080 gray16 frame up and then down", copies_ns);
}
