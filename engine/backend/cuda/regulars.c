#include "regulars.h"

#define COPIED_VISITS 3

static void dismiss(regular *known, const cuda_device *device)
{
    buffer_free(device, &known->buffer);
    if (known->left)
        device->cuEventDestroy(known->left);
    *known = (regular){0};
}

/* A newcomer takes the place of the longest absent, unless a kernel may still read its texture. */
static regular *find_place(regular_set *self, graph_set *graphs, loose_frame frame, size_t bytes)
{
    const cuda_device *device = graphs->program->device;
    regular *oldest = self->at;
    for (regular *known = self->at; known < self->at + MAX_REGULARS; known++) {
        if (known->buffer.address == frame.address && known->buffer.bytes == bytes &&
            known->allocation == frame.allocation)
            return known;
        if (known->last_visit < oldest->last_visit)
            oldest = known;
    }
    if (oldest->left) {
        if (device->cuEventQuery(oldest->left) != CUDA_SUCCESS)
            return NULL;
        graphs_forget(graphs, &oldest->buffer);
    }
    dismiss(oldest, device);
    oldest->buffer = (cuda_buffer){frame.address, bytes, .is_borrowed = 1};
    oldest->allocation = frame.allocation;
    return oldest;
}

/* With every texture that a kernel may ask for, so that a failure costs only a copy. */
static pyra_status equip(regular *known, const cuda_device *device, pyra_error *error)
{
    uint64_t texture;
    for (unsigned texel_bytes = 4; texel_bytes <= 16; texel_bytes *= 2)
        RETURN_IF_FAILED(buffer_texture(device, &known->buffer, texel_bytes, &texture, error));
    return CUDA_CALL(device, error, cuEventCreate, &known->left, CU_EVENT_DISABLE_TIMING);
}

regular *regulars_visit(regular_set *self, graph_set *graphs, loose_frame frame, size_t bytes)
{
    regular *known = frame.address ? find_place(self, graphs, frame, bytes) : NULL;
    if (!known)
        return NULL;
    known->last_visit = ++self->visits;
    if (known->visits < COPIED_VISITS)
        known->visits++;
    else if (!known->left && equip(known, graphs->program->device, NULL) != PYRA_OK)
        known->left = NULL;
    return known->left ? known : NULL;
}

void regulars_close(regular_set *self, const cuda_device *device)
{
    for (regular *known = self->at; known < self->at + MAX_REGULARS; known++)
        dismiss(known, device);
}
