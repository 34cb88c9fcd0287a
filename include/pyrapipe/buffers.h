/* The caller's own host memory, such as a camera's ring, used in place.
 *
 *     pyra_buffer ring = {.data = mapping, .bytes = length, .descriptor = memfd};
 *     pyra_lend(engine, &ring, 1, &error);
 *
 *     pyra_wrap(engine, 0, &image, sizeof image, mapping + offset);           for each frame
 *     pyra_acquire(engine, timeout, &frame, &error);
 *     pyra_submit_images(engine, frame, inputs, 1, &error);                   or pyra_process
 *
 * An input is read in place if it lies in a lent buffer, on a multiple of 64 bytes, as pyra_wrap
 * says. Its result then has PYRA_FRAME_IN_PLACE. Any other is copied.
 */
#ifndef PYRAPIPE_BUFFERS_H
#define PYRAPIPE_BUFFERS_H

#include <pyrapipe/pyrapipe.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PYRA_OUTPUT (-1)
#define PYRA_MAX_BUFFERS 32

/* Describes input number `index`, or PYRA_OUTPUT, as the engine wants it in a buffer at `data`. All
 * the inputs of a frame share one buffer. Returns the buffer's length, or 0 for a wrong argument.
 * With NULL for `data`, it only measures. */
PYRA_API size_t pyra_wrap(pyra_engine *engine, int index, pyra_image *image, size_t image_size,
                          void *data);

enum {
    /* Room for one result, on a multiple of 64 bytes. The engine writes it whenever it is not on
     * loan from pyra_receive, and chooses it before its own memory: a result's data[0] tells which
     * it was. It overlaps no other buffer, and pyra_process is refused while there is one. */
    PYRA_BUFFER_OUTPUT = 1 << 0
};

/* It never changes. */
typedef struct pyra_buffer {
    void *data;
    size_t bytes;
    /* The file of which `data` is a shared mapping, and where in it. The descriptor stays the
     * caller's. It is -1 for private memory, which the engine may pass over. */
    int descriptor;
    uint32_t flags;
    uint64_t offset_bytes;
} pyra_buffer;

/* Replaces the set of lent buffers. They must stay mapped, and their files as long, until the next
 * pyra_lend, pyra_reconfigure or pyra_close. It costs and answers as pyra_reconfigure does, but
 * keeps the parameters and effect state. */
PYRA_API pyra_status pyra_lend(pyra_engine *engine, const pyra_buffer *buffers, int count,
                               pyra_error *error);

/* As pyra_submit, with the pixels of `inputs` instead of the frame's own. Those that are read in
 * place must not change until the frame or a later one has been received, or an event has said that
 * it was dropped or has failed. After an error the loan goes on. */
PYRA_API pyra_status pyra_submit_images(pyra_engine *engine, pyra_frame *frame,
                                        const pyra_image *const *inputs, int input_count,
                                        pyra_error *error);

#ifdef __cplusplus
}
#endif
#endif
