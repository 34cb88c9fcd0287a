/* All that pyra_reconfigure replaces: the effects, their plan, the frames and the loans of them. */
#ifndef ENGINE_PIPELINE_SESSION_H
#define ENGINE_PIPELINE_SESSION_H

#include "frame_queue.h"
#include "workload.h"

typedef struct loan {
    pyra_frame frame;
    bool is_lent, is_output;
    int slot;
    pyra_image images[PYRA_MAX_INPUTS];
    const pyra_image *image_list[PYRA_MAX_INPUTS];
} loan;

typedef struct session {
    _Alignas(16) uint8_t constants[PLAN_MAX_CONSTANT_BYTES]; /* for the next submit */
    pyra_catalog *catalog;
    effect_chain chain;
    workload work;
    frame_slots slots;
    device_frames *on_device; /* NULL until frames in device memory are wanted */
    int loan_count;
    loan *loans; /* enough for every input and output */
} session;

pyra_status session_open(session **opened, const pyra_config *config, pyra_error *error);

/* A session with the same work that also takes frames in device memory. It runs on the plugins of
 * the one that `chain` came from, until it inherits them and the parameters. */
pyra_status session_open_on_device(session **opened, const pyra_config *config,
                                   const effect_chain *chain, const pyra_cuda_buffer *buffers,
                                   int count, pyra_error *error);
void session_inherit(session *self, session *previous);

void session_close(session *self); /* NULL is fine */

pyra_frame *session_lend_input(session *self, int slot);
pyra_frame *session_lend_output(session *self, const queued_frame *result);

/* NULL unless `frame` is on loan from this session. It is not read. */
loan *session_find_loan(session *self, const pyra_frame *frame);

#endif
