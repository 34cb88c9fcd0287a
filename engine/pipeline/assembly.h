/* All that pyra_reconfigure replaces: the effects, their plan, the frames and the loans of them. */
#ifndef ENGINE_PIPELINE_ASSEMBLY_H
#define ENGINE_PIPELINE_ASSEMBLY_H

#include "frame_queue.h"
#include "workload.h"

typedef struct loan {
    pyra_frame frame;
    bool is_lent, is_output;
    int slot;
    pyra_image images[PYRA_MAX_INPUTS];
    const pyra_image *image_list[PYRA_MAX_INPUTS];
} loan;

typedef struct assembly {
    _Alignas(16) uint8_t constants[PLAN_MAX_CONSTANT_BYTES]; /* for the next submit */
    pyra_catalog *catalog;
    effect_chain chain;
    workload work;
    frame_slots slots;
    device_frames *on_device; /* NULL until frames in device memory are wanted */
    int loan_count;
    loan *loans; /* enough for every input and output */
} assembly;

pyra_status assembly_open(assembly **opened, const pyra_config *config, pyra_error *error);

/* An assembly with the same work that also takes frames in device memory. It runs on the plugins of
 * the one that `chain` came from, until it inherits them and the parameters. */
pyra_status assembly_open_on_device(assembly **opened, const pyra_config *config,
                                    const effect_chain *chain, const pyra_cuda_buffer *buffers,
                                    int count, pyra_error *error);
void assembly_inherit(assembly *self, assembly *previous);

void assembly_close(assembly *self); /* NULL is fine */

pyra_frame *assembly_lend_input(assembly *self, int slot);
pyra_frame *assembly_lend_output(assembly *self, const queued_frame *result);

/* NULL unless `frame` is on loan from this assembly. It is not read. */
loan *assembly_find_loan(assembly *self, const pyra_frame *frame);

#endif
