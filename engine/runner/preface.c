#include "preface.h"

#include "build_id.h"
#include "failure.h"
#include "loader.h"
#include "protocol.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* An upgrade may replace the worker or a plugin under a host that has run for months. */
typedef struct build_stamp {
    uint64_t major, minor, patch, revision;
    uint64_t preface_bytes, request_bytes, answer_bytes;
} build_stamp;

typedef struct preface {
    build_stamp stamp;
    pyra_config config;
    frame_counts counts;
    lent_extents lent;
    device_table devices;
    int depth;
    int is_huge, touches_early;
    size_t input_bytes, output_bytes, constant_bytes;
    int step_count;
    struct {
        char path[PATH_MAX];
        build_id build;
        double values[PYRA_MAX_PARAMETERS][PYRA_MAX_LIST];
    } steps[PYRA_MAX_STEPS];
} preface;

typedef struct adopted_workload {
    workload work;
    loaded_plugin plugins[PYRA_MAX_STEPS];
} adopted_workload;

_Static_assert(sizeof(preface) <= FRAME_MEMORY_PREFACE_BYTES, "the preface has outgrown its room");

static const build_stamp this_build = {
    PYRA_VERSION_MAJOR, PYRA_VERSION_MINOR,     PYRA_VERSION_PATCH,   PROTOCOL_REVISION,
    sizeof(preface),    sizeof(runner_request), sizeof(runner_answer)};

pyra_status preface_write(const workload *work, pyra_error *error)
{
    preface *text = calloc(1, sizeof *text);
    if (!text)
        return FAIL_MEMORY(error, sizeof *text, "the workers' plan");
    text->stamp = this_build;
    text->config = work->config;
    text->counts = work->memory.counts;
    text->lent = work->memory.lent.extents;
    if (work->devices.is_exported)
        text->devices = work->devices;
    text->depth = work->depth;
    text->is_huge = work->is_huge;
    text->touches_early = work->touches_early;
    text->input_bytes = work->plan.input_bytes;
    text->output_bytes = work->plan.output_bytes;
    text->constant_bytes = work->plan.constant_bytes;
    text->step_count = work->chain.step_count;
    for (int step = 0; step < text->step_count; step++) {
        (void)snprintf(text->steps[step].path, PATH_MAX, "%s", work->chain.steps[step].path);
        text->steps[step].build = build_id_of(work->chain.steps[step].plugin);
        memcpy(text->steps[step].values, work->chain.steps[step].values,
               sizeof text->steps[step].values);
    }
    const pyra_status status = pwrite(work->memory.file, text, sizeof *text, 0) == sizeof *text
                                   ? PYRA_OK
                                   : FAIL_ERRNO(error, errno, "cannot write the workers' plan");
    free(text);
    return status;
}

static bool is_within(int value, int most)
{
    return value >= 1 && value <= most;
}

static pyra_status read_preface(preface *text, int file, pyra_error *error)
{
    if (pread(file, text, sizeof *text, 0) != sizeof *text ||
        memcmp(&text->stamp, &this_build, sizeof this_build) != 0)
        return FAIL(error, PYRA_ERROR_BACKEND,
                    "pyrapipe-worker and the running library are of different versions");
    if (!is_within(text->step_count, PYRA_MAX_STEPS) || !is_within(text->depth, MAX_DEPTH) ||
        text->devices.count > 1 + PYRA_CUDA_MAX_BUFFERS ||
        !is_within(text->counts.inputs, MAX_SLOTS) ||
        !is_within(text->counts.shared_outputs, MAX_SLOTS) ||
        (unsigned)text->counts.host_cells > CHECKPOINT_CELLS)
        return FAIL(error, PYRA_ERROR_BACKEND, "the worker got a plan that makes no sense");
    text->counts.reserve_outputs = 0;
    return PYRA_OK;
}

static pyra_status follow_preface(adopted_workload *adopted, const frame_files *files,
                                  pyra_error *error)
{
    preface text;
    RETURN_IF_FAILED(read_preface(&text, files->count ? files->at[0] : -1, error));
    workload *work = &adopted->work;
    work->chain.step_count = text.step_count;
    for (int step = 0; step < text.step_count; step++) {
        text.steps[step].path[PATH_MAX - 1] = '\0';
        RETURN_IF_FAILED(plugin_load(&adopted->plugins[step], text.steps[step].path, error));
        const build_id build = build_id_of(adopted->plugins[step].plugin);
        if (memcmp(&build, &text.steps[step].build, sizeof build) != 0)
            return FAIL(error, PYRA_ERROR_PLUGIN, "%s has changed since the engine loaded it",
                        text.steps[step].path);
        chain_step *taken = &work->chain.steps[step];
        *taken = (chain_step){.plugin = adopted->plugins[step].plugin,
                              .path = adopted->plugins[step].path};
        memcpy(taken->values, text.steps[step].values, sizeof taken->values);
    }
    work->config = text.config;
    work->devices = text.devices;
    work->depth = text.depth;
    work->is_huge = text.is_huge;
    work->touches_early = text.touches_early;
    RETURN_IF_FAILED(plan_make(&work->plan, &work->config, &work->chain, error));
    if (work->plan.input_bytes != text.input_bytes ||
        work->plan.output_bytes != text.output_bytes ||
        work->plan.constant_bytes != text.constant_bytes)
        return FAIL(error, PYRA_ERROR_PLUGIN, "a plugin has changed since the engine was opened");
    work->memory = frame_memory_measure(&work->plan, text.counts);
    return frame_memory_attach(&work->memory, &text.lent, files, error);
}

pyra_status preface_adopt(workload **adopted, const frame_files *files, pyra_error *error)
{
    adopted_workload *self = calloc(1, sizeof *self);
    if (!self)
        return FAIL_MEMORY(error, sizeof *self, "the worker's plan");
    self->work.memory.file = -1;
    *adopted = &self->work;
    return follow_preface(self, files, error);
}

void preface_abandon(workload *adopted)
{
    adopted_workload *self = (adopted_workload *)adopted;
    if (!self)
        return;
    workload_free(&self->work);
    for (int step = 0; step < PYRA_MAX_STEPS; step++)
        plugin_unload(&self->plugins[step]);
    free(self);
}
