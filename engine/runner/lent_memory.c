#include "lent_memory.h"

#include "descriptor.h"
#include "failure.h"
#include "mapping.h"
#include "placement.h"
#include "sizes.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* Adds the next buffer of the extents. */
static pyra_status map_next(lent_memory *self, int file, bool is_output, pyra_error *error)
{
    const int index = self->extents.count++;
    lent_buffer *buffer = &self->buffers[index];
    const uint64_t offset_bytes = self->extents.at[index].offset_bytes;
    const size_t lead_bytes = offset_bytes % (size_t)sysconf(_SC_PAGESIZE);
    const size_t bytes = lead_bytes + self->extents.at[index].bytes;
    const off_t start = (off_t)(offset_bytes - lead_bytes);
    /* An input is never written, but the driver pins only what could be. */
    void *mapping = is_output || self->extents.are_pinned
                        ? mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, start)
                        : MAP_FAILED;
    if (mapping == MAP_FAILED && !is_output)
        mapping = mmap(NULL, bytes, PROT_READ, MAP_SHARED, file, start);
    if (mapping == MAP_FAILED)
        return FAIL(error, errno == ENOMEM ? PYRA_ERROR_MEMORY : PYRA_ERROR_ARGUMENT,
                    "descriptor %d cannot be mapped: %m", file);
    buffer->mapping = mapping;
    buffer->mapped_bytes = bytes;
    buffer->view = (uint8_t *)mapping + lead_bytes;
    return PYRA_OK;
}

static pyra_status check_overlaps(const pyra_buffer *buffers, int count, pyra_error *error)
{
    for (const pyra_buffer *output = buffers; output < buffers + count; output++)
        for (const pyra_buffer *other = buffers; other < buffers + count; other++)
            if (output->flags & PYRA_BUFFER_OUTPUT && other != output &&
                ((uintptr_t)output->data - (uintptr_t)other->data < other->bytes ||
                 (uintptr_t)other->data - (uintptr_t)output->data < output->bytes))
                return FAIL(error, PYRA_ERROR_ARGUMENT,
                            "buffer %td is an output and overlaps buffer %td", output - buffers,
                            other - buffers);
    return PYRA_OK;
}

static pyra_status check_buffer(const pyra_buffer *given, const frame_plan *plan, pyra_error *error)
{
    const bool is_output = given->flags & PYRA_BUFFER_OUTPUT;
    const size_t needed_bytes = is_output ? plan->output_bytes : plan->input_bytes;
    if (given->flags & ~(uint32_t)PYRA_BUFFER_OUTPUT)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "it has a flag that this pyrapipe lacks");
    if (!given->data || given->bytes < needed_bytes || given->bytes > PTRDIFF_MAX)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "it has %zu bytes, and a frame needs %zu",
                    given->data ? given->bytes : 0, needed_bytes);
    if (is_output && (uintptr_t)given->data % PYRA_ROW_ALIGN_BYTES)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "an output must start on a multiple of %d bytes",
                    PYRA_ROW_ALIGN_BYTES);
    if (given->descriptor < 0)
        return PYRA_OK;
    struct stat file;
    if (fstat(given->descriptor, &file) != 0)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "its descriptor, %d, is not open",
                    given->descriptor);
    const uint64_t file_bytes = (uint64_t)file.st_size;
    if (S_ISREG(file.st_mode) &&
        (given->offset_bytes > file_bytes || given->bytes > file_bytes - given->offset_bytes))
        return FAIL(error, PYRA_ERROR_ARGUMENT,
                    "it ends after its file, which has %" PRIu64 " bytes", file_bytes);
    return PYRA_OK;
}

static pyra_status add_buffer(lent_memory *self, const pyra_buffer *given, bool for_workers,
                              pyra_error *error)
{
    const bool is_output = given->flags & PYRA_BUFFER_OUTPUT;
    lent_extents *extents = &self->extents;
    lent_buffer *buffer = &self->buffers[extents->count];
    if (for_workers && given->descriptor < 0)
        return PYRA_OK;
    *buffer = (lent_buffer){.data = given->data, .view = given->data, .file = -1};
    extents->at[extents->count].offset_bytes = given->offset_bytes;
    extents->at[extents->count].bytes = given->bytes;
    extents->outputs += is_output;
    if (given->descriptor < 0) {
        extents->count++;
        return PYRA_OK;
    }
    RETURN_IF_FAILED(map_next(self, given->descriptor, is_output, error));
    const size_t last = given->bytes - 1;
    if (mappings_differ(buffer->data, buffer->view) ||
        mappings_differ(buffer->data + last, buffer->view + last))
        return FAIL(error, PYRA_ERROR_ARGUMENT,
                    "it is not a shared mapping of descriptor %d at offset %" PRIu64,
                    given->descriptor, given->offset_bytes);
    buffer->file = fcntl(given->descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return buffer->file < 0 ? FAIL_ERRNO(error, errno, "cannot keep its descriptor") : PYRA_OK;
}

pyra_status lent_memory_open(lent_memory *self, const pyra_buffer *buffers, int count,
                             const frame_plan *plan, bool for_workers, bool are_pinned,
                             pyra_error *error)
{
    RETURN_IF_FAILED(check_overlaps(buffers, count, error));
    self->extents.are_pinned = are_pinned;
    for (int turn = 0; turn < 2 * count; turn++) {
        const pyra_buffer *given = &buffers[turn % count];
        if (((given->flags & PYRA_BUFFER_OUTPUT) != 0) != (turn < count))
            continue;
        pyra_status status = check_buffer(given, plan, error);
        if (status == PYRA_OK)
            status = add_buffer(self, given, for_workers, error);
        if (status != PYRA_OK) {
            lent_memory_free(self);
            return FAIL(error, status, "buffer %d cannot be lent: %s", turn % count,
                        error ? error->message : "");
        }
    }
    return PYRA_OK;
}

pyra_status lent_memory_attach(lent_memory *self, const lent_extents *extents, const int *files,
                               pyra_error *error)
{
    self->extents = *extents;
    self->extents.count = 0;
    for (int i = 0; i < extents->count; i++) {
        self->buffers[i].file = -1;
        RETURN_IF_FAILED(map_next(self, files[i], i < extents->outputs, error));
    }
    return PYRA_OK;
}

void lent_memory_free(lent_memory *self)
{
    for (; self->extents.count > 0; self->extents.count--) {
        const lent_buffer *buffer = &self->buffers[self->extents.count - 1];
        if (buffer->mapping)
            munmap(buffer->mapping, buffer->mapped_bytes);
        close_descriptor(buffer->file);
    }
}

int lent_memory_list(const lent_memory *self, pyra_buffer buffers[PYRA_MAX_BUFFERS])
{
    const lent_extents *extents = &self->extents;
    for (int i = 0; i < extents->count; i++)
        buffers[i] = (pyra_buffer){
            self->buffers[i].data, extents->at[i].bytes, self->buffers[i].file,
            i < extents->outputs ? PYRA_BUFFER_OUTPUT : 0, extents->at[i].offset_bytes};
    return extents->count;
}

frame_route lent_memory_route(const lent_memory *self, const frame_plan *plan,
                              const pyra_image *const *inputs)
{
    const uintptr_t start = (uintptr_t)inputs[0]->data[0];
    if (start % PYRA_ROW_ALIGN_BYTES ||
        !images_lie_at(inputs, plan->inputs, plan->input_count, start))
        return (frame_route){0};
    for (int i = self->extents.outputs; i < self->extents.count; i++) {
        const frame_route route = {.input = 1 + i,
                                   .lent_offset_bytes = start - (uintptr_t)self->buffers[i].data};
        if (lent_memory_reach(self, route, plan->input_bytes))
            return route;
    }
    return (frame_route){0};
}

const void *lent_memory_reach(const lent_memory *self, frame_route route, size_t bytes)
{
    if (route.input > self->extents.count)
        return NULL;
    const uint64_t lent_bytes = self->extents.at[route.input - 1].bytes;
    return route.lent_offset_bytes <= lent_bytes && bytes <= lent_bytes - route.lent_offset_bytes
               ? self->buffers[route.input - 1].view + route.lent_offset_bytes
               : NULL;
}
