/* Frames that are already on the GPU, in and out, with no trip through the host.
 *
 *     size_t bytes = pyra_cuda_wrap(engine, 0, &in, sizeof in, NULL);
 *     cudaMalloc(&buffers[0].data, buffers[0].bytes = bytes);
 *     pyra_cuda_wrap(engine, 0, &in, sizeof in, buffers[0].data);
 *     ... the same for the output, with PYRA_CUDA_OUTPUT ...
 *     pyra_cuda_register(engine, buffers, 2, &error);
 *     pyra_cuda_process(engine, inputs, 1, &out, stream, NULL, &error);    for each frame
 *
 * Streaming, so that frames overlap on the card and a worker's round trip is shared among them:
 *
 *     pyra_cuda_register_queue(engine, buffers, count, &error);
 *     producer                                          consumer
 *     pyra_acquire(engine, timeout, &frame, &e);        pyra_receive(engine, timeout, &result, &e);
 *     pyra_cuda_submit(engine, frame, inputs, 1, &out,  show<<<..., out_stream>>>(result->image);
 *                      in_stream, out_stream, &e);      pyra_release(engine, result);
 *
 * The engine must run on CUDA. Memory and streams belong to the primary context of its device,
 * which is the one that the CUDA runtime uses. The CPU cannot cover for these frames. Under process
 * isolation a worker's fault is recovered from; without isolation it fails the frame, and every
 * later one of this kind. Without CUDA IPC, as on Jetson, a worker gets them through host memory,
 * and the CPU can then cover.
 */
#ifndef PYRAPIPE_CUDA_H
#define PYRAPIPE_CUDA_H

#include <pyrapipe/buffers.h>

#ifdef __cplusplus
extern "C" {
#endif

struct CUstream_st; /* what cudaStream_t and CUstream point to */

#define PYRA_CUDA_OUTPUT (-1)
#define PYRA_CUDA_MAX_BUFFERS 32

/* The same as pyra_wrap of buffers.h: frames lie alike on the host and on the card. */
PYRA_API size_t pyra_cuda_wrap(pyra_engine *engine, int index, pyra_image *image, size_t image_size,
                               void *data);

/* Device memory for one frame. Under process isolation it must come from cudaMalloc, and may be a
 * part of an allocation. */
typedef struct pyra_cuda_buffer {
    void *data;
    size_t bytes;
} pyra_cuda_buffer;

/* Replaces the set of registered buffers, which must stay allocated until the next such call,
 * pyra_reconfigure or pyra_close. A frame is used in place if it starts one of them, on a multiple
 * of 512 bytes, and lies as pyra_cuda_wrap says; the padding of its rows is then the engine's to
 * overwrite. Any other may be copied on the device, and every output of a worker process is.
 *
 * It costs and answers as pyra_reconfigure does, but keeps the parameters. */
PYRA_API pyra_status pyra_cuda_register(pyra_engine *engine, const pyra_cuda_buffer *buffers,
                                        int count, pyra_error *error);

/* As pyra_process_many, for images in device memory with positive strides. The frame follows the
 * work that is queued on `stream`, and precedes what is queued there after the call. It registers
 * an empty set if there is none. `flags` may be NULL, and gets the frame's PYRA_FRAME_ bits.
 *
 * Without isolation, verification or waiting drills, it returns once the frame is queued, and a
 * fault shows as an error of the stream; pyra_get_reading then gives an earlier frame's values.
 * Otherwise it waits for the stream and for the result. */
PYRA_API pyra_status pyra_cuda_process(pyra_engine *engine, const pyra_image *const *inputs,
                                       int input_count, const pyra_image *output,
                                       struct CUstream_st *stream, uint32_t *flags,
                                       pyra_error *error);

/* As pyra_cuda_register, and readies the engine for pyra_cuda_submit. For each frame of the queue,
 * that takes device memory for an input and an output, and with a worker a second output. */
PYRA_API pyra_status pyra_cuda_register_queue(pyra_engine *engine, const pyra_cuda_buffer *buffers,
                                              int count, pyra_error *error);

/* As pyra_submit, with images in device memory instead of the frame's own. It waits neither for the
 * card nor for a stream, unless frames go through host memory. After an error the loan goes on.
 *
 * The frame follows the work that is now queued on `input_stream`. pyra_receive lends it back with
 * `output` as its image, and work that is queued on `output_stream` after that follows the frame.
 * Only that work, or what waits for it, may use the images again; for a frame that is dropped, the
 * work after a later frame of the same input stream. `output_stream` is used inside pyra_receive,
 * and must last until then.
 *
 * It counts against the queue's inputs until it is received, and is never repeated. Where
 * pyra_cuda_process would only queue it, it is ready once queued, with an earlier frame's readings.
 */
PYRA_API pyra_status pyra_cuda_submit(pyra_engine *engine, pyra_frame *frame,
                                      const pyra_image *const *inputs, int input_count,
                                      const pyra_image *output, struct CUstream_st *input_stream,
                                      struct CUstream_st *output_stream, pyra_error *error);

#ifdef __cplusplus
}
#endif
#endif
