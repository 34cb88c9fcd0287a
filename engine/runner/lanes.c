#include "lanes.h"

#include "failure.h"
#include "protocol.h"
#include "thread.h"

#include <string.h>
#include <sys/socket.h>

static bool finish_job(lane_set *lanes, backend *hardware, uint64_t frame_number,
                       bool has_lost_state)
{
    backend_result result = {0};
    pyra_error error;
    const pyra_status status = hardware->finish(hardware, &result, &error);
    if (status != PYRA_OK) {
        answer_send_failure(lanes->socket, status, &error);
        return false;
    }
    runner_answer done = {.kind = ANSWER_DONE,
                          .frame_number = frame_number,
                          .elapsed_ns = result.compute_ns,
                          .state = {.cell = (uint8_t)result.cell,
                                    .cell_count = (uint8_t)hardware->cell_count,
                                    .has_lost_state = has_lost_state || result.has_lost_state},
                          .readings.are_known = result.has_readings && hardware == lanes->hardware};
    memcpy(done.readings.values, result.readings, sizeof done.readings.values);
    const bool brings_vault =
        hardware->cell_count > 0 && !atomic_exchange(&lanes->has_sent_vault, true);
    return answer_send_with(lanes->socket, done, result.mismatch,
                            brings_vault ? hardware->vault_file : -1);
}

static void *finish_jobs(void *argument)
{
    lane_set *lanes = argument;
    pthread_mutex_lock(&lanes->lock);
    while (!lanes->broken && !(lanes->closing && lanes->finished == lanes->started)) {
        if (lanes->finished == lanes->started) {
            pthread_cond_wait(&lanes->changed, &lanes->lock);
            continue;
        }
        const uint64_t frame_number = lanes->frame_numbers[lanes->finished % BACKEND_MAX_LANES];
        pthread_mutex_unlock(&lanes->lock);
        const bool went_well = finish_job(lanes, lanes->hardware, frame_number, false);
        if (!went_well)
            shutdown(lanes->socket, SHUT_RDWR); /* wakes the thread that waits for requests */
        pthread_mutex_lock(&lanes->lock);
        lanes->broken = !went_well;
        lanes->finished++;
        pthread_cond_broadcast(&lanes->changed);
    }
    pthread_mutex_unlock(&lanes->lock);
    return NULL;
}

pyra_status lanes_open(lane_set *lanes, backend *hardware, int count, int socket, pyra_error *error)
{
    *lanes = (lane_set){.hardware = hardware,
                        .socket = socket,
                        .lock = PTHREAD_MUTEX_INITIALIZER,
                        .changed = PTHREAD_COND_INITIALIZER};
    if (count > 1)
        RETURN_IF_FAILED(thread_start(&lanes->finisher, "pyra-finish", finish_jobs, lanes, error));
    lanes->count = count;
    return PYRA_OK;
}

pyra_status lanes_run_on(lane_set *lanes, backend *other, const backend_job *job,
                         bool has_lost_state, pyra_error *error)
{
    RETURN_IF_FAILED(other->start(other, job, error));
    return finish_job(lanes, other, job->frame_number, has_lost_state) ? PYRA_OK : PYRA_END;
}

pyra_status lanes_start(lane_set *lanes, const backend_job *job, pyra_error *error)
{
    pthread_mutex_lock(&lanes->lock);
    while (!lanes->broken && lanes->started - lanes->finished == (uint64_t)lanes->count)
        pthread_cond_wait(&lanes->changed, &lanes->lock);
    const bool broken = lanes->broken;
    pthread_mutex_unlock(&lanes->lock);
    if (broken)
        return PYRA_END;

    if (lanes->count == 1)
        return lanes_run_on(lanes, lanes->hardware, job, false, error);
    RETURN_IF_FAILED(lanes->hardware->start(lanes->hardware, job, error));

    pthread_mutex_lock(&lanes->lock);
    lanes->frame_numbers[lanes->started++ % BACKEND_MAX_LANES] = job->frame_number;
    pthread_mutex_unlock(&lanes->lock);
    pthread_cond_broadcast(&lanes->changed);
    return PYRA_OK;
}

void lanes_close(lane_set *lanes)
{
    if (lanes->count > 1) {
        pthread_mutex_lock(&lanes->lock);
        lanes->closing = true;
        pthread_cond_broadcast(&lanes->changed);
        pthread_mutex_unlock(&lanes->lock);
        pthread_join(lanes->finisher, NULL);
    }
    lanes->count = 0;
}

pyra_status backend_run(backend *hardware, const backend_job *job, pyra_error *error)
{
    backend_result result = {0};
    RETURN_IF_FAILED(hardware->start(hardware, job, error));
    return hardware->finish(hardware, &result, error);
}
