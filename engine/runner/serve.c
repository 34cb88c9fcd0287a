#include "serve.h"

#include "clock.h"
#include "failure.h"
#include "preface.h"
#include "protocol.h"
#include "station.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define ROUSED_NS 600000

typedef struct service {
    const serve_options *options;
    runner_station stations[2]; /* the other one is in use only during a setup */
    runner_station *present;
} service;

static uint64_t device_used_bytes(const service *self)
{
    backend *hardware = self->present->hardware;
    return hardware->device_used_bytes ? hardware->device_used_bytes(hardware) : 0;
}

static pyra_status take_up(const service *self, runner_station *next, const runner_request *message,
                           const frame_files *files, pyra_error *error)
{
    const serve_options *options = self->options;
    if (message->manner == SETUP_INSTEAD)
        station_vacate(self->present);
    if (!options->work)
        RETURN_IF_FAILED(preface_adopt(&next->adopted, files, error));
    next->is_tenant = options->is_tenant;
    next->work = options->work ? *options->work : next->adopted;
    RETURN_IF_FAILED(station_open(next, message->on_cuda && !options->is_cover, options->is_cover,
                                  options->socket, error));
    const backend *previous = self->present->hardware;
    return message->manner == SETUP_INHERITING && previous
               ? next->hardware->inherit(next->hardware, previous, error)
               : PYRA_OK;
}

static void note_setup(const service *self, bool is_under_way)
{
    if (self->options->is_setting_up)
        *self->options->is_setting_up = is_under_way;
}

static pyra_status set_up(service *self, const runner_request *message, const frame_files *files,
                          pyra_error *error)
{
    runner_station *next = &self->stations[self->present == self->stations];
    note_setup(self, true);
    saver_stop(&self->present->saver);
    const pyra_status status = take_up(self, next, message, files, error);
    station_close(status == PYRA_OK ? self->present : next);
    note_setup(self, false);
    runner_answer answer = {.kind = ANSWER_REFUSED, .status = status};
    if (status == PYRA_OK) {
        self->present = next;
        answer = (runner_answer){.kind = ANSWER_READY,
                                 .elapsed_ns = next->frame_ns[0],
                                 .device_used_bytes = device_used_bytes(self)};
        memcpy(answer.rung_ns, next->frame_ns, sizeof answer.rung_ns);
    } else if (!self->present->work) {
        return status;
    }
    const char *text = status == PYRA_OK ? next->hardware->description : error->message;
    return answer_send(self->options->socket, answer, text) ? PYRA_OK : PYRA_END;
}

static const void *find_input(const workload *work, const runner_request *message)
{
    const frame_route *route = &message->route;
    if (route->input && route->mode == DEVICE_NONE)
        return lent_memory_reach(&work->memory.lent, *route, work->plan.input_bytes);
    return work->memory.call.input ? work->memory.call.input
                                   : frame_memory_input(&work->memory, message->input);
}

static pyra_status run_job(service *self, const runner_request *message, const frame_files *files,
                           pyra_error *error)
{
    runner_station *station = self->present;
    const frame_memory *memory = &station->work->memory;
    const bool on_cuda = station->hardware->kind == PYRA_BACKEND_CUDA;
    const bool is_process = !self->options->work;
    if (is_process && message->drill == PYRA_DRILL_KILL)
        (void)raise(SIGKILL);
    if (is_process && message->drill == PYRA_DRILL_HANG && !on_cuda)
        for (;;)
            pause();
    const frame_route *route = &message->route;
    const void *input = find_input(station->work, message);
    void *output =
        memory->call.output ? memory->call.output : frame_memory_output(memory, message->output);
    if (!input)
        return FAIL(error, PYRA_ERROR_STATE, "the frame lies in no buffer that was lent");
    const slice_gauge gauge = {frame_memory_gauge(memory, message->input),
                               slice_mark(message->frame_number, message->output)};
    const backend_job job = {.frame_number = message->frame_number,
                             .input = input,
                             .constants = frame_memory_constants(memory, message->input),
                             .calibration = frame_memory_calibration(memory, message->input),
                             .output = output,
                             .restart_state = message->restart_state != 0,
                             .verify = message->verify && station->work->config.verify_every > 0,
                             .drill = (pyra_drill)message->drill,
                             .source = message->source,
                             .vault_file = files->count ? files->at[0] : -1,
                             .route = *route,
                             .gauge = route->is_sliced ? gauge : (slice_gauge){0}};
    return station_start(station, &job, message->rung, error);
}

static pyra_status run_check(const service *self, pyra_error *error)
{
    if (self->present->check)
        RETURN_IF_FAILED(known_answer_check(self->present->check, error));
    const runner_answer checked = {.kind = ANSWER_CHECKED,
                                   .device_used_bytes = device_used_bytes(self)};
    return answer_send(self->options->socket, checked, NULL) ? PYRA_OK : PYRA_END;
}

static void stay_awake(int socket)
{
    const int64_t until_ns = monotonic_ns() + ROUSED_NS;
    while (poll(&(struct pollfd){socket, POLLIN, 0}, 1, 0) == 0 && monotonic_ns() < until_ns)
        continue;
}

static pyra_status preload(const service *self, const runner_request *message, pyra_error *error)
{
    const runner_station *station = self->present;
    backend *hardware = station->hardware;
    const backend_job job = {.frame_number = message->frame_number,
                             .input = frame_memory_input(&station->work->memory, message->input)};
    if (hardware->preload)
        RETURN_IF_FAILED(hardware->preload(hardware, &job, message->filled_bytes, error));
    stay_awake(self->options->socket);
    return PYRA_OK;
}

static pyra_status obey(service *self, const runner_request *message, frame_files *files,
                        pyra_error *error)
{
    backend *hardware = self->present->hardware;
    switch (message->kind) {
    case REQUEST_SETUP:
        return set_up(self, message, files, error);
    case REQUEST_ADD_RUNNER:
        if (self->options->add_runner && files->count > 0)
            self->options->add_runner(files->at[--files->count]);
        return PYRA_OK;
    case REQUEST_ROUSE:
        stay_awake(self->options->socket);
        return PYRA_OK;
    default:
        break;
    }
    if (!hardware)
        __builtin_unreachable(); /* the others are not valid without a workload */
    if (message->kind == REQUEST_SHED)
        station_shed(self->present);
    if (message->kind == REQUEST_SAVE)
        saver_order(&self->present->saver, hardware, self->options->socket,
                    (checkpoint_order){.frame_number = message->frame_number,
                                       .cell = message->source.cell,
                                       .host_cell = message->host_cell});
    return message->kind == REQUEST_JOB       ? run_job(self, message, files, error)
           : message->kind == REQUEST_PRELOAD ? preload(self, message, error)
           : message->kind == REQUEST_CHECK   ? run_check(self, error)
                                              : PYRA_OK;
}

static pyra_status serve_one(service *self, pyra_error *error)
{
    const workload *work = self->present->hardware ? self->present->work : NULL;
    runner_request message;
    frame_files files;
    pyra_status status = request_receive(self->options->socket, work ? &work->memory.counts : NULL,
                                         &message, &files);
    if (status < 0)
        describe_failure(error, "the worker got a request that makes no sense");
    else if (status == PYRA_OK)
        status = obey(self, &message, &files, error);
    for (int i = 0; i < files.count; i++)
        close(files.at[i]);
    return status;
}

void serve(const serve_options *options)
{
    service self = {.options = options, .present = self.stations};
    pyra_error error;
    pyra_status status = PYRA_OK;
    while (status == PYRA_OK)
        status = serve_one(&self, &error);
    if (status < 0)
        answer_send_failure(options->socket, status, &error);
    station_close(self.present);
}
