/* The two threads that keep a device busy, on a back end that finishes when it is let. */
#include "lanes.h"
#include "failure.h"
#include "protocol.h"
#include "rig.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <sys/socket.h>
#include <unistd.h>

#define JOBS 2000

static struct {
    backend hardware;
    lane_set lanes;
    int ends[2];
    sem_t may_finish;
    atomic_int started, finished;
    int failing_job;
    pyra_status last_status;
} device;

static pyra_status start(backend *self, const backend_job *job, pyra_error *error)
{
    (void)self, (void)job;
    if (++device.started - device.finished > BACKEND_MAX_LANES)
        return FAIL(error, PYRA_ERROR_STATE, "no lane is free");
    return PYRA_OK;
}

static pyra_status finish(backend *self, backend_result *result, pyra_error *error)
{
    (void)self;
    sem_wait(&device.may_finish);
    result->compute_ns = ++device.finished;
    return result->compute_ns == device.failing_job ? FAIL(error, PYRA_ERROR_DEVICE, "error 719")
                                                    : PYRA_OK;
}

static void *feed(void *unused)
{
    pyra_error error;
    device.last_status = PYRA_OK;
    for (uint64_t number = 1; number <= JOBS && device.last_status == PYRA_OK; number++)
        device.last_status =
            lanes_start(&device.lanes, &(backend_job){.frame_number = number}, &error);
    lanes_close(&device.lanes);
    close(device.ends[1]);
    return unused;
}

static pyra_status next_answer(runner_answer *message)
{
    char byte = 0;
    recv(device.ends[0], &byte, 1, MSG_PEEK);
    return answer_receive(device.ends[0], message, &(int){0});
}

static void run_jobs(int failing_job)
{
    device.hardware = (backend){.start = start, .finish = finish};
    device.started = device.finished = 0;
    device.failing_job = failing_job;
    sem_init(&device.may_finish, 0, 0);
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, device.ends), 0);
    require(lanes_open(&device.lanes, &device.hardware, BACKEND_MAX_LANES, device.ends[1], NULL),
            NULL);
    pthread_t feeder;
    assert_int_equal(pthread_create(&feeder, NULL, feed, NULL), 0);
    assert_eventually(device.started == BACKEND_MAX_LANES);

    runner_answer message;
    for (int number = 1; number <= (failing_job ? failing_job : JOBS); number++) {
        sem_post(&device.may_finish);
        assert_int_equal(next_answer(&message), PYRA_OK);
        assert_int_equal(message.kind, number == failing_job ? ANSWER_FAILED : ANSWER_DONE);
        assert_int_equal(message.frame_number, number == failing_job ? 0 : number);
    }
    assert_string_equal(message.text, failing_job ? "error 719" : "");
    assert_int_equal(next_answer(&message), PYRA_END);
    pthread_join(feeder, NULL);
    assert_int_equal(device.last_status, failing_job ? PYRA_END : PYRA_OK);
    close(device.ends[0]);
}

static void every_lane_fills_and_answers_keep_their_order(void **state)
{
    (void)state;
    run_jobs(0);
}

static void a_fault_is_the_last_answer(void **state)
{
    (void)state;
    run_jobs(50);
    assert_int_equal(device.finished, 50);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_lane_fills_and_answers_keep_their_order),
        cmocka_unit_test(a_fault_is_the_last_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
