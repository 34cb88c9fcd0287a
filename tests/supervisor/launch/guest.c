/* What the host of an engine may take for granted. */
#include "rig.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static pyra_engine *open_with_workers(void)
{
    pyra_config config = small_config(PYRA_ISOLATION_PROCESS, NULL);
    config.restarts_per_minute = 60000;
    return open_engine(&config);
}

static void survive_kills(pyra_engine *engine)
{
    assert_int_equal(pyra_inject(engine, PYRA_DRILL_KILL, 10, 10, NULL), PYRA_OK);
    stream_frames(engine, 55, &(frame_handlers){0});
    assert_eventually(stats_of(engine).recoveries > 0 && stats_of(engine).worker_count == 2);
}

static void signals_and_children_are_left_alone(void **state)
{
    (void)state;
    struct sigaction before[32], after;
    for (int number = 1; number < 32; number++)
        sigaction(number, NULL, &before[number]);
    const pid_t child = fork();
    if (child == 0)
        _exit(42);
    pyra_engine *engine = open_with_workers();
    survive_kills(engine);
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < 32; number++) {
        sigaction(number, NULL, &after);
        assert_true(after.sa_handler == before[number].sa_handler);
    }
    assert_false(sigismember(&blocked, SIGCHLD) || sigismember(&blocked, SIGPIPE));
    assert_int_not_equal(getpgid(stats_of(engine).worker_pids[0]), getpgid(0));
    pyra_close(engine);
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(WEXITSTATUS(status), 42);
}

static void reap_everything(int number)
{
    (void)number;
    const int saved = errno;
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    errno = saved;
}

static void the_host_may_reap_or_ignore_children(void **state)
{
    (void)state;
    const census before = take_census();
    for (int ignores = 0; ignores < 2; ignores++) {
        (void)signal(SIGCHLD, ignores ? SIG_IGN : reap_everything);
        pyra_engine *engine = open_with_workers();
        survive_kills(engine);
        pyra_close(engine);
    }
    (void)signal(SIGCHLD, SIG_DFL);
    assert_nothing_leaked(&before);
}

static void workers_get_none_of_the_hosts_descriptors(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
    pyra_engine *engine = open_with_workers();
    close(ends[1]);
    char byte = 0;
    assert_int_equal(read(ends[0], &byte, 1), 0);
    close(ends[0]);
    pyra_close(engine);
}

static void *open_on_thread(void *unused)
{
    (void)unused;
    return open_with_workers();
}

static void engines_outlive_the_threads_that_opened_them_and_share_nothing(void **state)
{
    (void)state;
    const census before = take_census();
    pthread_t threads[3];
    pyra_engine *engines[3];
    for (int i = 0; i < 3; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, open_on_thread, NULL), 0);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], (void **)&engines[i]);
    survive_kills(engines[0]);
    for (int i = 0; i < 3; i++) {
        stream_frames(engines[i], 4, &(frame_handlers){0});
        assert_int_equal(stats_of(engines[i]).recoveries > 0, i == 0);
        pyra_close(engines[i]);
    }
    assert_nothing_leaked(&before);
}

static void close_does_not_wait_for_stuck_workers(void **state)
{
    (void)state;
    const census before = take_census();
    pyra_config config = small_config(PYRA_ISOLATION_PROCESS, NULL);
    config.hang_timeout_ns = 86400 * NS_PER_S;
    pyra_engine *engine = open_engine(&config);
    signal_worker(stats_of(engine).worker_pids[0], SIGSTOP);
    signal_worker(stats_of(engine).worker_pids[1], SIGSTOP);
    submit_frame(engine, 0);
    pyra_close(engine);
    assert_nothing_leaked(&before);
}

#define NOBODY_UID 65534

/* In a fresh process, with one worker hung and the other stopped. An "unprivileged" host has also
 * lost the right to kill them, and leaves a child that holds their sockets until its input ends. */
static int be_a_doomed_host(bool is_unprivileged)
{
    pyra_config config = small_config(PYRA_ISOLATION_PROCESS, NULL);
    config.hang_timeout_ns = 86400 * NS_PER_S;
    pyra_engine *engine = open_engine(&config);
    require(pyra_inject(engine, PYRA_DRILL_HANG, 0, 0, NULL), NULL);
    submit_frame(engine, 0);
    receive_frame(engine);
    signal_worker(stats_of(engine).worker_pids[0], SIGSTOP);
    if (is_unprivileged && (setuid(NOBODY_UID) != 0 || fork() == 0))
        _exit((int)read(STDIN_FILENO, &(char){0}, 1));
    return raise(SIGKILL);
}

/* Returns the other end of its standard input. */
static int start_host(const char *role)
{
    int ends[2];
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    if (!IS_EMULATED) /* where subreaper.py has done it */
        assert_int_equal(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    if (fork() == 0) {
        dup2(ends[0], STDIN_FILENO);
        _exit(execl("/proc/self/exe", "host", role, NULL));
    }
    close(ends[0]);
    return ends[1];
}

/* Of any descendant: its signal, or minus its exit status. */
static int next_ending(void)
{
    int status = 0;
    assert_eventually(waitpid(-1, &status, WNOHANG) > 0);
    return WIFSIGNALED(status) ? WTERMSIG(status) : -WEXITSTATUS(status);
}

static void no_worker_outlives_its_host(void **state)
{
    (void)state;
    close(start_host("doomed"));
    for (int i = 0; i < 3; i++)
        assert_int_equal(next_ending(), SIGKILL);
    assert_false(take_census().has_children);
}

static void no_worker_outlives_a_host_that_has_dropped_privileges(void **state)
{
    (void)state;
    if (geteuid() != 0)
        skip();
    const int input = start_host("unprivileged");
    for (int i = 0; i < 3; i++)
        assert_int_equal(next_ending(), SIGKILL);
    close(input);
    assert_int_equal(next_ending(), 0);
}

/* In a fresh process, with one worker stopped and the other about to hang. */
static int close_without_privileges(void)
{
    pyra_engine *engine = open_with_workers();
    signal_worker(stats_of(engine).worker_pids[1], SIGSTOP);
    require(pyra_inject(engine, PYRA_DRILL_HANG, 0, 0, NULL), NULL);
    require(setuid(NOBODY_UID) == 0 ? PYRA_OK : PYRA_ERROR_SYSTEM, NULL);
    submit_frame(engine, 0);
    pyra_close(engine);
    siginfo_t child;
    assert_eventually(waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0);
    _exit(0); /* a sanitizer could no longer inspect this process */
}

static void a_host_that_has_dropped_privileges_can_still_end_its_workers(void **state)
{
    (void)state;
    if (geteuid() != 0)
        skip();
    close(start_host("closing"));
    assert_int_equal(next_ending(), 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(signals_and_children_are_left_alone),
        cmocka_unit_test(the_host_may_reap_or_ignore_children),
        cmocka_unit_test(workers_get_none_of_the_hosts_descriptors),
        cmocka_unit_test(engines_outlive_the_threads_that_opened_them_and_share_nothing),
        cmocka_unit_test(close_does_not_wait_for_stuck_workers),
        cmocka_unit_test(no_worker_outlives_its_host),
        cmocka_unit_test(no_worker_outlives_a_host_that_has_dropped_privileges),
        cmocka_unit_test(a_host_that_has_dropped_privileges_can_still_end_its_workers),
    };
    if (argc == 1)
        return cmocka_run_group_tests(tests, NULL, NULL);
    return strcmp(argv[1], "closing") == 0 ? close_without_privileges()
                                           : be_a_doomed_host(strcmp(argv[1], "doomed") != 0);
}
