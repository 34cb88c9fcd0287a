#include "station.h"

#include "clock.h"
#include "failure.h"
#include "mapping.h"
#include "preface.h"

#include <sys/mman.h>

#define LIGHT_BYTES_PER_S 1e9 /* a small part of any card's link */

_Static_assert(MAX_DEPTH <= BACKEND_MAX_LANES, "each job has a lane");

static backend *backend_of(const runner_station *self, int rung)
{
    return rung ? self->rungs[rung] : self->hardware;
}

static backend_job job_for(const runner_station *self, backend_job job, int rung)
{
    if (rung)
        job.constants = (const char *)job.constants +
                        self->work->ladder.cheaper[rung - 1].constant_offset_bytes;
    return job;
}

static pyra_status time_frames(runner_station *self, uint8_t *scratch, pyra_error *error)
{
    const workload *work = self->work;
    uint8_t *constants = scratch + work->memory.constants_offset_bytes;
    RETURN_IF_FAILED(self->rungs[1] ? ladder_constants(&work->ladder, &work->plan, &work->chain,
                                                       constants, error)
                                    : plan_constants(&work->plan, &work->chain, constants, error));
    const backend_job full = {.input = scratch,
                              .constants = constants,
                              .calibration = frame_memory_any_calibration(&work->memory),
                              .output = scratch + work->memory.input_slot_bytes,
                              .verify = work->config.verify_every > 0};
    for (int rung = 0; rung < MAX_RUNGS && backend_of(self, rung); rung++) {
        const backend_job job = job_for(self, full, rung);
        /* The first frame pays for loading code and for page faults, so the second is the measure.
         */
        for (int round = 0; round < (work->is_huge ? 1 : 2); round++) {
            const int64_t began_ns = monotonic_ns();
            RETURN_IF_FAILED(backend_run(backend_of(self, rung), &job, error));
            self->frame_ns[rung] = monotonic_ns() - began_ns;
        }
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

static state_options state_options_for(const runner_station *self, bool on_cuda, bool is_cover)
{
    const workload *work = self->work;
    const frame_memory *memory = &work->memory;
    /* Many engines must fit a shared card, and the others' frames overlap with this one's. */
    const int cells = on_cuda && !self->is_tenant ? SMALLER(work->depth + 1, MAX_CELLS) : 2;
    return (state_options){.vault_cells = self->adopted && work->plan.has_state ? cells : 0,
                           .host_cells = memory->cells,
                           .host_cell_count = memory->counts.host_cells,
                           .works_in_host_cells = is_cover && memory->counts.host_cells > 0,
                           .board = frame_memory_board(memory)};
}

static pyra_status open_rungs(runner_station *self, backend_options settings, pyra_error *error)
{
    const workload *work = self->work;
    settings.state = (state_options){.board = settings.state.board, .fills_board = true};
    for (int rung = 1; rung < work->ladder.count; rung++) {
        const ladder_rung *cheaper = &work->ladder.cheaper[rung - 1];
        RETURN_IF_FAILED(
            cheaper->is_halved
                ? halved_backend_open(&work->plan, &cheaper->plan, &settings, &self->rungs[rung],
                                      error)
                : cpu_backend_open(&cheaper->plan, &settings, &self->rungs[rung], error));
    }
    return PYRA_OK;
}

/* Each lane costs buffers on the card. Where frames are few, those of other stations fill the gaps.
 */
static int count_lanes(const runner_station *self, const state_options *state)
{
    const workload *work = self->work;
    const double bytes_per_s = (double)(work->plan.input_bytes + work->plan.output_bytes) *
                               work->config.rate_num / work->config.rate_den;
    const bool is_light = bytes_per_s > 0 && bytes_per_s <= LIGHT_BYTES_PER_S;
    if (self->is_tenant && is_light && !work->has_device_queue)
        return 1;
    return state->vault_cells ? SMALLER(work->depth, state->vault_cells - 1) : work->depth;
}

pyra_status station_open(runner_station *self, bool on_cuda, bool is_cover, int socket,
                         pyra_error *error)
{
    const workload *work = self->work;
    const pyra_config *config = &work->config;
    if (self->adopted && (on_cuda ? self->is_tenant : work->touches_early))
        map_pages(work->memory.shared, work->memory.shared_bytes);
    const backend_opener opener = on_cuda ? cuda_backend_open : cpu_backend_open;
    const state_options state = state_options_for(self, on_cuda, is_cover);
    host_span spans[MAX_HOST_SPANS];
    int span_count = frame_memory_spans(&work->memory, spans);
    /* Pinning holds up every engine of a worker, and for long. */
    if (state.host_cell_count == CHECKPOINT_CELLS && !self->is_tenant)
        spans[span_count++] = (host_span){work->memory.cells, work->memory.cells_bytes};
    const backend_options settings = {.device = config->device,
                                      .threads = config->threads,
                                      .lanes = on_cuda ? count_lanes(self, &state) : 1,
                                      .can_verify = config->verify_every > 0,
                                      .devices = &work->devices,
                                      .spans = spans,
                                      .span_count = span_count,
                                      .state = state};
    RETURN_IF_FAILED(opener(&work->plan, &settings, &self->hardware, error));
    RETURN_IF_FAILED(is_cover ? open_rungs(self, settings, error)
                              : known_answer_open(&self->check, work, opener, error));

    /* With no tick to meet and no use for its time, warming up would only delay the first frame. */
    if (config->rate_num > 0 || !is_cover || self->rungs[1] ||
        (config_has_workers(config) && config->deadline_ns))
        RETURN_IF_FAILED(warm_up(self, error));
    return lanes_open(&self->lanes, self->hardware, settings.lanes, socket, error);
}

pyra_status station_start(runner_station *self, const backend_job *job, int rung, pyra_error *error)
{
    if (rung >= MAX_RUNGS || !backend_of(self, rung))
        return FAIL(error, PYRA_ERROR_STATE, "there is no such cheaper plan");
    const bool goes_on = rung == self->last_rung && job->source.takes_board;
    self->last_rung = rung;
    if (rung == 0)
        return lanes_start(&self->lanes, job, error);
    const bool has_board = job->source.takes_board || cpu_backend_fill_board(self->hardware, job);
    backend_job reduced = job_for(self, *job, rung);
    reduced.source = (state_source){.takes_board = true};
    reduced.restart_state = !goes_on;
    return lanes_run_on(&self->lanes, self->rungs[rung], &reduced, !has_board, error);
}

void station_shed(runner_station *self)
{
    if (!self->hardware->shed)
        return;
    saver_stop(&self->saver);
    self->hardware->shed(self->hardware);
    self->lanes.has_sent_vault = false;
}

void station_vacate(runner_station *self)
{
    saver_stop(&self->saver);
    for (backend **rung = self->rungs + 1; rung < self->rungs + MAX_RUNGS && *rung; *rung++ = NULL)
        (*rung)->close(*rung);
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
