#include "frame_memory.h"

#include "cells.h"
#include "descriptor.h"
#include "failure.h"
#include "sizes.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#define PAGE_BYTES 4096 /* the smallest there is */
#define LARGEST_PAGE_BYTES 65536
#define GAUGE_BYTES 64 /* a cache line */

frame_memory frame_memory_measure(const frame_plan *plan, frame_counts counts)
{
    frame_memory memory = {.counts = counts, .file = -1};
    memory.constants_offset_bytes = round_up(plan->input_bytes, 64) + GAUGE_BYTES;
    memory.input_slot_bytes =
        round_up(memory.constants_offset_bytes + (size_t)counts.constant_bytes, PAGE_BYTES);
    memory.output_slot_bytes = round_up(plan->output_bytes, PAGE_BYTES);
    memory.shared_bytes =
        memory.input_slot_bytes * (size_t)counts.inputs +
        memory.output_slot_bytes * (size_t)(counts.shared_outputs - counts.lent_outputs);
    memory.shared_bytes += counts.has_board ? BOARD_BYTES : 0;
    memory.cells_bytes = (size_t)counts.host_cells * cell_bytes(plan);
    memory.table_bytes = plan->buffer_bytes[BUFFER_CALIBRATION];
    memory.reserve_bytes = memory.output_slot_bytes * (size_t)counts.reserve_outputs;
    return memory;
}

static pyra_status map(uint8_t **mapping, size_t bytes, int flags, int file, pyra_error *error)
{
    void *address = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, file,
                         file < 0 ? 0 : (off_t)FRAME_MEMORY_PREFACE_BYTES);
    if (address == MAP_FAILED)
        return FAIL(error, PYRA_ERROR_MEMORY, "cannot map %zu bytes for frames: %m", bytes);
    if (file < 0)
        madvise(address, bytes, MADV_HUGEPAGE); /* a hint: fewer faults and TLB misses */
    *mapping = address;
    return PYRA_OK;
}

/* On a multiple of any page's size, so that they are pinned apart from the frames. */
static size_t cells_offset_bytes(const frame_memory *memory)
{
    return memory->cells_bytes ? round_up(memory->shared_bytes, LARGEST_PAGE_BYTES)
                               : memory->shared_bytes;
}

/* Likewise, so that they are not pinned. */
static size_t tables_offset_bytes(const frame_memory *memory)
{
    const size_t bytes = cells_offset_bytes(memory) + memory->cells_bytes;
    return memory->table_bytes ? round_up(bytes, LARGEST_PAGE_BYTES) : bytes;
}

static size_t mapped_bytes(const frame_memory *memory)
{
    return tables_offset_bytes(memory) + 2 * memory->table_bytes;
}

static pyra_status map_shared(frame_memory *memory, int file, pyra_error *error)
{
    RETURN_IF_FAILED(map(&memory->shared, mapped_bytes(memory),
                         file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED, file, error));
    memory->cells = memory->shared + cells_offset_bytes(memory);
    return PYRA_OK;
}

static pyra_status create_file(frame_memory *memory, pyra_error *error)
{
    const size_t bytes = FRAME_MEMORY_PREFACE_BYTES + mapped_bytes(memory);
    struct rlimit limit;
    /* Past this limit, ftruncate would raise SIGXFSZ in the host. */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes)
        return FAIL(error, PYRA_ERROR_LIMIT,
                    "shared frames need %zu bytes and the file size limit (ulimit -f) is %zu",
                    bytes, (size_t)limit.rlim_cur);
    memory->file =
        above_standard_streams(memfd_create("pyrapipe-frames", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (memory->file < 0 || ftruncate(memory->file, (off_t)bytes) != 0 ||
        fcntl(memory->file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0)
        return FAIL_ERRNO(error, errno, "cannot make a memfd of %zu bytes for frames", bytes);
    return PYRA_OK;
}

pyra_status frame_memory_create(frame_memory *memory, const lent_memory *lent, bool for_workers,
                                pyra_error *error)
{
    memory->lent = *lent;
    pyra_status status = for_workers ? create_file(memory, error) : PYRA_OK;
    if (status == PYRA_OK)
        status = map_shared(memory, memory->file, error);
    if (status == PYRA_OK && memory->reserve_bytes > 0)
        status =
            map(&memory->reserve, memory->reserve_bytes, MAP_PRIVATE | MAP_ANONYMOUS, -1, error);
    if (status != PYRA_OK)
        frame_memory_free(memory);
    return status;
}

frame_files frame_memory_files(const frame_memory *memory)
{
    frame_files files = {1 + memory->lent.extents.count, {memory->file}};
    for (int i = 1; i < files.count; i++)
        files.at[i] = memory->lent.buffers[i - 1].file;
    return files;
}

pyra_status frame_memory_attach(frame_memory *memory, const lent_extents *lent,
                                const frame_files *files, pyra_error *error)
{
    if (files->count != 1 + lent->count)
        return FAIL(error, PYRA_ERROR_SYSTEM, "the worker has too few descriptors (ulimit -n)");
    const int file = files->at[0];
    struct stat status;
    if (fstat(file, &status) != 0 ||
        (size_t)status.st_size != FRAME_MEMORY_PREFACE_BYTES + mapped_bytes(memory))
        return FAIL(error, PYRA_ERROR_BACKEND, "the host's frame memory does not fit the plan");
    RETURN_IF_FAILED(map_shared(memory, file, error));
    return lent_memory_attach(&memory->lent, lent, files->at + 1, error);
}

int frame_memory_spans(const frame_memory *memory, host_span spans[MAX_HOST_SPANS])
{
    spans[0] = (host_span){memory->shared, memory->shared_bytes};
    for (int i = 0; i < memory->lent.extents.count; i++)
        spans[1 + i] =
            (host_span){memory->lent.buffers[i].mapping, memory->lent.buffers[i].mapped_bytes};
    return 1 + memory->lent.extents.count;
}

void frame_memory_free(frame_memory *memory)
{
    if (memory->shared)
        munmap(memory->shared, mapped_bytes(memory));
    if (memory->reserve)
        munmap(memory->reserve, memory->reserve_bytes);
    close_descriptor(memory->file);
    lent_memory_free(&memory->lent);
    memory->shared = memory->reserve = NULL;
    memory->file = -1;
}

/* From the end, because a worker maps the same pages from the start. In step, each would wait for
 * the other's faults. */
void frame_memory_touch(const frame_memory *memory)
{
    for (size_t page = divide_up(memory->shared_bytes, PAGE_BYTES); page-- > 0;)
        memory->shared[page * PAGE_BYTES] = 0;
    for (size_t offset = 0; offset < memory->reserve_bytes; offset += PAGE_BYTES)
        memory->reserve[offset] = 0;
}

uint8_t *frame_memory_board(const frame_memory *memory)
{
    return memory->counts.has_board ? memory->shared + memory->shared_bytes - BOARD_BYTES : NULL;
}

void *frame_memory_input(const frame_memory *memory, int slot)
{
    return memory->shared + memory->input_slot_bytes * (size_t)slot;
}

void *frame_memory_constants(const frame_memory *memory, int slot)
{
    return (uint8_t *)frame_memory_input(memory, slot) + memory->constants_offset_bytes;
}

_Atomic uint64_t *frame_memory_gauge(const frame_memory *memory, int slot)
{
    return (void *)((uint8_t *)frame_memory_constants(memory, slot) - GAUGE_BYTES);
}

void *frame_memory_table(const frame_memory *memory, uint64_t number)
{
    return memory->shared + tables_offset_bytes(memory) + number % 2 * memory->table_bytes;
}

/* The number lies beside the gauge. */
void frame_memory_choose_calibration(const frame_memory *memory, int slot, uint64_t number)
{
    frame_memory_gauge(memory, slot)[1] = number;
}

job_calibration frame_memory_calibration(const frame_memory *memory, int slot)
{
    const uint64_t number = memory->table_bytes ? frame_memory_gauge(memory, slot)[1] : 0;
    return (job_calibration){frame_memory_table(memory, number), number};
}

/* The host may be writing it, so it has a number that no frame's will have. */
job_calibration frame_memory_any_calibration(const frame_memory *memory)
{
    return (job_calibration){frame_memory_table(memory, FIRST_CALIBRATION),
                             memory->table_bytes ? UINT64_MAX : 0};
}

void *frame_memory_output(const frame_memory *memory, int slot)
{
    const int reserve_slot = slot - memory->counts.shared_outputs;
    if (reserve_slot >= 0)
        return memory->reserve + memory->output_slot_bytes * (size_t)reserve_slot;
    if (slot < memory->counts.lent_outputs)
        return memory->lent.buffers[slot].view;
    return (uint8_t *)frame_memory_input(memory, memory->counts.inputs) +
           memory->output_slot_bytes * (size_t)(slot - memory->counts.lent_outputs);
}

void *frame_memory_result(const frame_memory *memory, int slot)
{
    return slot < memory->counts.lent_outputs ? memory->lent.buffers[slot].data
                                              : frame_memory_output(memory, slot);
}
