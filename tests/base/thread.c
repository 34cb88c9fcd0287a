#include "thread.h"
#include "check.h"

#include <sched.h>
#include <signal.h>

static void *read_mask(void *mask)
{
    pthread_sigmask(SIG_BLOCK, NULL, mask);
    return NULL;
}

static void signals_stay_with_the_host(void **state)
{
    (void)state;
    sigset_t host, started;
    sigemptyset(&host);
    pthread_sigmask(SIG_SETMASK, &host, NULL);
    pthread_t thread;
    assert_int_equal(thread_start(&thread, "test", read_mask, &started, NULL), PYRA_OK);
    pthread_join(thread, NULL);
    assert_true(sigismember(&started, SIGTERM) && sigismember(&started, SIGCHLD));
    assert_false(sigismember(&started, SIGSEGV));
    read_mask(&host);
    assert_false(sigismember(&host, SIGTERM));
}

static void cores_follow_the_affinity(void **state)
{
    (void)state;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_int_equal(usable_cores(), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signals_stay_with_the_host),
        cmocka_unit_test(cores_follow_the_affinity),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
