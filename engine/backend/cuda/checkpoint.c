#include "checkpoint.h"

#include "clock.h"
#include "mapping.h"

#define PIECE_BYTES ((size_t)4 << 20) /* a frame's download may have to wait for one */
#define NAP_NS 200000
#define LONGEST_NS NS_PER_S

static atomic_int frames_under_way; /* of every engine that this worker serves */

void checkpoint_note_frames(int change)
{
    frames_under_way += change;
}

static bool is_wanted(const cuda_cells *cells, const checkpoint_order *order)
{
    return !*order->is_called_off && cells->frame_numbers[order->cell] == order->frame_number;
}

static bool copy_pieces(const cuda_cells *cells, const checkpoint_order *order, CUstream stream,
                        CUevent copied)
{
    const cuda_device *device = cells->device;
    const size_t bytes = cell_bytes(cells->plan);
    uint8_t *target = cells->options->host_cells + (size_t)order->host_cell * bytes;
    map_pages(target, bytes);
    const int64_t until_ns = monotonic_ns() + LONGEST_NS;
    for (size_t at = 0; at < bytes;) {
        if (!is_wanted(cells, order) || monotonic_ns() > until_ns)
            return false;
        if (frames_under_way > 0) {
            nanosleep(&(struct timespec){.tv_nsec = NAP_NS}, NULL);
            continue;
        }
        const size_t piece_bytes = SMALLER(PIECE_BYTES, bytes - at);
        if (device->cuMemcpyDtoHAsync(target + at, cells->at[order->cell].address + at, piece_bytes,
                                      stream) != CUDA_SUCCESS ||
            device->cuEventRecord(copied, stream) != CUDA_SUCCESS ||
            device->cuEventSynchronize(copied) != CUDA_SUCCESS)
            return false;
        at += piece_bytes;
    }
    return is_wanted(cells, order);
}

bool checkpoint_save(const cuda_cells *cells, const checkpoint_order *order)
{
    const cuda_device *device = cells->device;
    CUstream stream = NULL;
    CUevent copied = NULL;
    const bool is_whole =
        order->cell < MAX_CELLS && order->host_cell < cells->options->host_cell_count &&
        order->frame_number > 0 &&
        device->cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS &&
        device->cuEventCreate(&copied, CU_EVENT_DISABLE_TIMING | CU_EVENT_BLOCKING_SYNC) ==
            CUDA_SUCCESS &&
        copy_pieces(cells, order, stream, copied);
    if (copied)
        device->cuEventDestroy(copied);
    if (stream)
        device->cuStreamDestroy(stream);
    return is_whole;
}
