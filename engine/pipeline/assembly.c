#include "assembly.h"

#include "failure.h"

#include <stdlib.h>
#include <string.h>

static void *table_of(const assembly *self)
{
    return frame_memory_table(&self->work.memory, self->calibration_number);
}

static pyra_status fill_assembly(assembly *self, const pyra_config *config,
                                 const effect_chain *chain, const workload_extras *extras,
                                 pyra_error *error)
{
    if (chain) {
        self->chain = *chain;
    } else {
        RETURN_IF_FAILED(pyra_catalog_open(config->plugins, &self->catalog, error));
        RETURN_IF_FAILED(chain_parse(&self->chain, self->catalog, config->effects, error));
    }
    RETURN_IF_FAILED(workload_create(&self->work, config, &self->chain, extras, error));
    RETURN_IF_FAILED(ladder_constants(&self->work.ladder, &self->work.plan, &self->chain,
                                      self->constants, error));
    self->calibration_number = FIRST_CALIBRATION;
    if (self->work.plan.calibration.form)
        RETURN_IF_FAILED(calibration_fold(&self->work.plan.calibration, (calibration_frames){0},
                                          table_of(self), error));
    self->slots = workload_slots(&self->work);
    self->loan_count = self->slots.inputs.count + self->work.config.queue_frames;
    self->loans = calloc((size_t)self->loan_count, sizeof *self->loans);
    return self->loans ? PYRA_OK
                       : FAIL_MEMORY(error, (size_t)self->loan_count * sizeof(loan), "the queue");
}

pyra_status assembly_open(assembly **opened, const pyra_config *config, const effect_chain *chain,
                          const workload_extras *extras, pyra_error *error)
{
    assembly *self = calloc(1, sizeof *self);
    if (!self)
        return FAIL_MEMORY(error, sizeof *self, "the plan");
    const pyra_status status =
        fill_assembly(self, config, chain, extras ? extras : &(workload_extras){0}, error);
    if (status == PYRA_OK)
        *opened = self;
    else
        assembly_close(self);
    return status;
}

void assembly_inherit(assembly *self, assembly *previous)
{
    self->catalog = previous->catalog;
    previous->catalog = NULL;
    self->chain = previous->chain;
    memcpy(self->constants, previous->constants, sizeof self->constants);
}

void assembly_keep_calibration(assembly *self, const assembly *previous)
{
    const calibration_shape *own = &self->work.plan.calibration;
    if (memcmp((const char *)own, (const char *)&previous->work.plan.calibration, sizeof *own) == 0)
        memcpy(table_of(self), table_of(previous), self->work.memory.table_bytes);
}

void assembly_close(assembly *self)
{
    if (!self)
        return;
    device_frames_close(self->on_device);
    team_close(self->copiers);
    if (self->work.memory.shared)
        workload_free(&self->work);
    pyra_catalog_close(self->catalog);
    free(self->loans);
    free(self);
}

static loan *lend(assembly *self, int slot, const image_layout *layouts, int count, void *buffer)
{
    loan *lent = self->loans;
    while (lent->is_lent)
        lent++;
    lent->is_lent = true;
    lent->slot = slot;
    for (int i = 0; i < count; i++) {
        lent->images[i] = layout_image(&layouts[i], buffer);
        lent->image_list[i] = &lent->images[i];
    }
    lent->frame =
        (pyra_frame){.image = lent->images, .images = lent->image_list, .image_count = count};
    return lent;
}

loan *assembly_lend_input(assembly *self, int slot)
{
    const frame_plan *plan = &self->work.plan;
    loan *lent = lend(self, slot, plan->inputs, plan->input_count,
                      frame_memory_input(&self->work.memory, slot));
    lent->is_output = false;
    return lent;
}

loan *assembly_lend_output(assembly *self, const frame_job *job)
{
    const int slot = job->output;
    loan *lent =
        lend(self, slot, &self->work.plan.output, 1, frame_memory_result(&self->work.memory, slot));
    lent->is_output = true;
    lent->readings = job->readings;
    lent->frame.flags = job->flags;
    lent->frame.timestamp_ns = job->timestamp_ns;
    lent->frame.tag = job->tag;
    lent->frame.number = job->number;
    lent->frame.latency_ns = job->latency_ns;
    lent->frame.compute_ns = job->compute_ns;
    lent->frame.delay_ns = job->delay_ns;
    return lent;
}

loan *assembly_find_loan(assembly *self, const pyra_frame *frame)
{
    for (int i = 0; i < self->loan_count; i++)
        if (frame == &self->loans[i].frame && self->loans[i].is_lent)
            return &self->loans[i];
    return NULL;
}
