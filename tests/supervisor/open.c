/* Fails, in turn, each allocation and system call that the library makes during open and
 * reconfigure. The build wraps every function that is named after FALLIBLE here. */
#include "shared_rig.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>

static atomic_int calls_to_go; /* the call that brings it to 0 fails */
static const char *_Atomic failed_call;

static bool must_fail(const char *name)
{
    if (calls_to_go <= 0 || --calls_to_go != 0)
        return false;
    failed_call = name;
    errno = ENOMEM;
    return true;
}

#define FALLIBLE(name, type, failure, parameters, arguments)                                       \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return must_fail(#name) ? (failure) : __real_##name arguments;                             \
    }

/* Pointers are passed through as they come, so their types do not matter. */
FALLIBLE(malloc, void *, NULL, (size_t a), (a))
FALLIBLE(calloc, void *, NULL, (size_t a, size_t b), (a, b))
FALLIBLE(aligned_alloc, void *, NULL, (size_t a, size_t b), (a, b))
FALLIBLE(mmap, void *, MAP_FAILED, (void *a, size_t b, int c, int d, int e, off_t f),
         (a, b, c, d, e, f))
FALLIBLE(memfd_create, int, -1, (void *a, unsigned b), (a, b))
FALLIBLE(ftruncate, int, -1, (int a, off_t b), (a, b))
FALLIBLE(fcntl, int, -1, (int a, int b, long c), (a, b, c))
FALLIBLE(getrlimit, int, -1, (int a, void *b), (a, b))
FALLIBLE(open, int, -1, (void *a, int b), (a, b))
FALLIBLE(fopen, void *, NULL, (void *a, void *b), (a, b))
FALLIBLE(fstat, int, -1, (int a, void *b), (a, b))
FALLIBLE(eaccess, int, -1, (void *a, int b), (a, b))
FALLIBLE(pread, ssize_t, -1, (int a, void *b, size_t c, off_t d), (a, b, c, d))
FALLIBLE(pwrite, ssize_t, -1, (int a, void *b, size_t c, off_t d), (a, b, c, d))
FALLIBLE(realpath, void *, NULL, (void *a, void *b), (a, b))
FALLIBLE(scandir, int, -1, (void *a, void *b, void *c, void *d), (a, b, c, d))
FALLIBLE(dlopen, void *, NULL, (void *a, int b), (a, b))
FALLIBLE(sched_getaffinity, int, -1, (int a, size_t b, void *c), (a, b, c))
FALLIBLE(pthread_create, int, EAGAIN, (void *a, void *b, void *c, void *d), (a, b, c, d))
FALLIBLE(eventfd, int, -1, (unsigned a, int b), (a, b))
FALLIBLE(timerfd_create, int, -1, (int a, int b), (a, b))
FALLIBLE(epoll_create1, int, -1, (int a), (a))
FALLIBLE(epoll_ctl, int, -1, (int a, int b, int c, void *d), (a, b, c, d))
FALLIBLE(epoll_wait, int, -1, (int a, void *b, int c, int d), (a, b, c, d))
FALLIBLE(socketpair, int, -1, (int a, int b, int c, void *d), (a, b, c, d))
FALLIBLE(sendmsg, ssize_t, -1, (int a, void *b, int c), (a, b, c))
FALLIBLE(recvmsg, ssize_t, -1, (int a, void *b, int c), (a, b, c))
FALLIBLE(send, ssize_t, -1, (int a, void *b, size_t c, int d), (a, b, c, d))
FALLIBLE(recv, ssize_t, -1, (int a, void *b, size_t c, int d), (a, b, c, d))
FALLIBLE(posix_spawn, int, ENOMEM, (void *a, void *b, void *c, void *d, void *e, void *f),
         (a, b, c, d, e, f))
FALLIBLE(posix_spawn_file_actions_adddup2, int, ENOMEM, (void *a, int b, int c), (a, b, c))
FALLIBLE(posix_spawn_file_actions_addopen, int, ENOMEM, (void *a, int b, void *c, int d, int e),
         (a, b, c, d, e))
FALLIBLE(posix_spawn_file_actions_addclosefrom_np, int, ENOMEM, (void *a, int b), (a, b))

/* Either a clean error, or a failure that the engine does without: it must then work. */
static void fail_each_call(pyra_config config, bool reconfigures, bool has_neighbour)
{
    const census before = take_census();
    config.threads = 2;
    config.verify_every = 1;
    uint64_t expected = 0, actual = 0;
    pyra_engine *engine = open_engine(&config);
    hash_stream(engine, 1, &expected);
    pyra_close(engine);

    int refusals = 0, call = 0;
    for (failed_call = ""; failed_call;) {
        pyra_error error = {""};
        pyra_engine *neighbour = has_neighbour ? open_engine(&config) : NULL;
        engine = reconfigures ? open_engine(&config) : NULL;
        failed_call = NULL;
        calls_to_go = ++call;
        const pyra_status status = reconfigures ? pyra_reconfigure(engine, &config, &error)
                                                : pyra_open(&config, &engine, &error);
        calls_to_go = 0;
        assert_true(status == PYRA_OK || (status < 0 && strlen(error.message) > 10));
        assert_int_equal(engine != NULL, reconfigures || status == PYRA_OK);
        refusals += status != PYRA_OK;
        if (engine) {
            hash_stream(engine, 1, &actual);
            assert_int_equal(actual, expected);
        }
        pyra_close(engine);
        if (neighbour)
            hash_stream(neighbour, 1, &actual);
        assert_true(!neighbour || actual == expected);
        pyra_close(neighbour);
        assert_nothing_leaked(&before);
    }
    print_message("%d calls failed in turn; %d of them gave an error\n", call - 1, refusals);
    assert_true(refusals > 10);
}

static void open_fails_cleanly(void **state)
{
    (void)state;
    fail_each_call(small_config(PYRA_ISOLATION_NONE, NULL), false, false);
    fail_each_call(small_config(PYRA_ISOLATION_PROCESS, NULL), false, false);
}

static void reconfigure_fails_cleanly(void **state)
{
    (void)state;
    fail_each_call(small_config(PYRA_ISOLATION_NONE, NULL), true, false);
    fail_each_call(small_config(PYRA_ISOLATION_PROCESS, NULL), true, false);
}

static void open_on_a_shared_device_fails_cleanly(void **state)
{
    (void)state;
    pyra_config config = small_config(PYRA_ISOLATION_PROCESS, NULL);
    config.shared_device = open_device(PYRA_BACKEND_CPU);
    fail_each_call(config, false, true);
    pyra_device_close(config.shared_device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(open_fails_cleanly),
                                       cmocka_unit_test(reconfigure_fails_cleanly),
                                       cmocka_unit_test(open_on_a_shared_device_fails_cleanly)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (failures && failed_call)
        printf("after a failure of %s\n", failed_call);
    return failures;
}
