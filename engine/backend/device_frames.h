/* The host's side of frames in device memory: which buffers a back end may use, and the copies
 * and waits on the caller's streams. Calls for different berths may run at once. */
#ifndef ENGINE_BACKEND_DEVICE_FRAMES_H
#define ENGINE_BACKEND_DEVICE_FRAMES_H

#include "backend.h"

typedef struct device_frames device_frames;

typedef struct device_offer {
    const pyra_cuda_buffer *buffers;
    int count, berths;
    /* Workers reach device memory over CUDA IPC if this is set and the card has it. Otherwise their
     * frames go through slots, as any other. */
    bool may_export;
    /* For streamed frames, or NULL. See device_frames_watch. */
    void (*on_arrival)(void *user, uint64_t frame_number);
    void *user;
} device_offer;

/* Fills in `table`. It and `plan` outlive what is opened. */
pyra_status device_frames_open(device_frames **opened, device_table *table, const frame_plan *plan,
                               const pyra_config *config, const device_offer *offer,
                               pyra_error *error);
void device_frames_close(device_frames *self); /* waits for on_arrival to return; NULL is fine */

typedef struct device_call {
    const pyra_image *const *inputs; /* they and the output fit the plan */
    const pyra_image *output;
    struct CUstream_st *input_stream, *output_stream;
    bool is_streamed; /* otherwise an awaited frame waits for its stream, before and after */
    bool may_inline;  /* this thread will start it, and the two streams are one */
} device_call;

/* The route has its mode and berth. Chooses the buffers, and gets the input there. Where that is
 * `input_slot`, the mode becomes DEVICE_NONE. */
pyra_status device_frames_put(device_frames *self, const device_call *call, void *input_slot,
                              frame_route *route, pyra_error *error);

/* For an awaited frame that has been put. True if its input may not be there yet; a thread then
 * calls on_arrival when it is, unless another frame has taken the berth. */
bool device_frames_watch(device_frames *self, frame_route route, uint64_t frame_number);

/* For a frame that is only queued: either runs it from this thread on the back end in the host,
 * which has no job, or readies it for whichever thread will. The second follows a false. */
bool device_frames_launch(device_frames *self, const backend_job *job, backend_result *result);
void device_frames_defer(device_frames *self, frame_route route);

/* After the back end has finished; `output` becomes the call's. With NULL for the last two, it only
 * keeps the streams in order. */
pyra_status device_frames_take(device_frames *self, frame_route route, void *output_slot,
                               pyra_image *output, pyra_error *error);

#endif
