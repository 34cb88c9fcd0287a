/* All that pyra_reconfigure replaces: the effects, their plan, the frames and the loans of them. */
#ifndef ENGINE_PIPELINE_ASSEMBLY_H
#define ENGINE_PIPELINE_ASSEMBLY_H

#include "config.h"
#include "device_frames.h"
#include "job.h"
#include "team.h"
#include "workload.h"

typedef struct loan {
    union {
        pyra_frame frame;
        uint8_t zeros[LENT_STRUCT_BYTES];
    };
    bool is_lent, is_output;
    int slot;
    chain_readings readings; /* of a result */
    pyra_image images[PYRA_MAX_INPUTS];
    const pyra_image *image_list[PYRA_MAX_INPUTS];
} loan;

typedef struct assembly {
    _Alignas(16) uint8_t constants[PLAN_MAX_CONSTANT_BYTES]; /* for the next submit */
    pyra_catalog *catalog;
    effect_chain chain;
    uint64_t calibration_number; /* for the next submit */
    uint64_t calibrated_from;    /* the first frame that has it */
    uint64_t queued_calibration; /* of the last frame that was only queued */
    chain_readings latest_readings;
    workload work;
    frame_slots slots;
    device_frames *on_device; /* NULL until frames in device memory are wanted */
    device_offer offer;       /* that it was opened with */
    pyra_cuda_buffer offered[PYRA_CUDA_MAX_BUFFERS];
    team *copiers; /* NULL until pyra_process has a frame that is worth them */
    int loan_count;
    loan *loans; /* enough for every input and output */
} assembly;

/* `extras` may be NULL. A NULL `chain` is read from the config. Any other runs on the plugins of
 * the assembly that it came from, until this one inherits them and the parameters. */
pyra_status assembly_open(assembly **opened, const pyra_config *config, const effect_chain *chain,
                          const workload_extras *extras, pyra_error *error);
void assembly_inherit(assembly *self, assembly *previous);

/* Before `self` has had a frame, and only where the calibration suits its frames. */
void assembly_keep_calibration(assembly *self, const assembly *previous);

void assembly_close(assembly *self); /* NULL is fine */

loan *assembly_lend_input(assembly *self, int slot);
loan *assembly_lend_output(assembly *self, const frame_job *job);

/* NULL unless `frame` is on loan from this assembly. It is not read. */
loan *assembly_find_loan(assembly *self, const pyra_frame *frame);

#endif
