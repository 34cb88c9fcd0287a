#include "station.h"

#include "clock.h"
#include "failure.h"
#include "preface.h"

#include <sys/mman.h>

#define LIGHT_BYTES_PER_S 1e9 /* a small part of any card's link */

_Static_assert(MAX_DEPTH <= BACKEND_MAX_LANES, "each job has a lane");

static pyra_status time_frames(runner_station *self, uint8_t *scratch, pyra_error *error)
{
    const workload *work = self->work;
    uint8_t *constants = scratch + work->memory.constants_offset_bytes;
    RETURN_IF_FAILED(plan_constants(&work->plan, &work->chain, constants, error));
    const backend_job job = {.input = scratch,
                             .constants = constants,
                             .output = scratch + work->memory.input_slot_bytes,
                             .verify = work->config.verify_every > 0};
    /* The first frame pays for loading code and for page faults, so the second is the measure. */
    for (int round = 0; round < (work->is_huge ? 1 : 2); round++) {
        const int64_t began_ns = monotonic_ns();
        RETURN_IF_FAILED(backend_run(self->hardware, &job, error));
        self->frame_ns = monotonic_ns() - began_ns;
    }
    return PYRA_OK;
}

/* On buffers of its own, since a successor starts while every slot may be in use. */
static pyra_status warm_up(runner_station *self, pyra_error *error)
{
    const frame_memory *memory = &self->work->memory;
    const size_t bytes = memory->input_slot_bytes + memory->output_slot_bytes;
    void *scratch = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (scratch == MAP_FAILED)
        return FAIL_MEMORY(error, bytes, "the warm-up frame");
    const pyra_status status = time_frames(self, scratch, error);
    munmap(scratch, bytes);
    return status;
}

/* Each lane costs buffers on the card. Where frames are few, those of other stations fill the gaps.
 */
static int count_lanes(const runner_station *self)
{
    const workload *work = self->work;
    const double bytes_per_s = (double)(work->plan.input_bytes + work->plan.output_bytes) *
                               work->config.rate_num / work->config.rate_den;
    const bool is_light = bytes_per_s > 0 && bytes_per_s <= LIGHT_BYTES_PER_S;
    return self->is_tenant && is_light && !work->has_device_queue ? 1 : work->depth;
}

pyra_status station_open(runner_station *self, bool on_cuda, bool is_cover, int socket,
                         pyra_error *error)
{
    const workload *work = self->work;
    const pyra_config *config = &work->config;
    /* CUDA takes the page faults as it pins, but holds up the process's other threads meanwhile. */
    if (self->adopted && (on_cuda ? self->is_tenant : work->touches_early))
        frame_memory_map_pages(&work->memory);
    const backend_opener opener = on_cuda ? cuda_backend_open : cpu_backend_open;
    host_span spans[MAX_HOST_SPANS];
    const backend_options settings = {.device = config->device,
                                      .threads = config->threads,
                                      .lanes = on_cuda ? count_lanes(self) : 1,
                                      .can_verify = config->verify_every > 0,
                                      .devices = &work->devices,
                                      .spans = spans,
                                      .span_count = frame_memory_spans(&work->memory, spans)};
    RETURN_IF_FAILED(opener(&work->plan, &settings, &self->hardware, error));
    if (!is_cover)
        RETURN_IF_FAILED(known_answer_open(&self->check, work, opener, error));

    /* With no tick to meet and no use for its time, warming up would only delay the first frame. */
    if (config->rate_num > 0 || !is_cover || (config_has_workers(config) && config->deadline_ns))
        RETURN_IF_FAILED(warm_up(self, error));
    return lanes_open(&self->lanes, self->hardware, settings.lanes, socket, error);
}

void station_vacate(runner_station *self)
{
    lanes_close(&self->lanes);
    if (self->hardware)
        self->hardware->close(self->hardware);
    self->hardware = NULL;
    if (self->adopted)
        workload_free(self->adopted);
}

void station_close(runner_station *self)
{
    station_vacate(self);
    known_answer_close(self->check);
    preface_abandon(self->adopted);
    *self = (runner_station){0};
}
