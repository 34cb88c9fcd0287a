#include "device_frames.h"

#include "placement.h"
#include "porter.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(sizeof(CUipcMemHandle) == sizeof((device_buffer *)0)->handle, "a handle must fit");

/* What a berth remembers of its frame's call. */
typedef struct berth_call {
    pyra_image output;
    CUstream output_stream;
    bool is_streamed, is_inline, has_lost_input;
    loose_frame loose_input, loose_output; /* whose copies are left to the back end */
} berth_call;

struct device_frames {
    cuda_device device;
    const frame_plan *plan;
    device_table *table;
    bool uses_slots; /* the table is then empty */
    device_hatch hatch;
    berth_call *calls; /* by berth, from 1 */
    porter *porter;    /* for streamed frames */
};

static pyra_status describe_buffer(const device_frames *self, device_buffer *buffer,
                                   pyra_error *error)
{
    const cuda_device *device = &self->device;
    CUdeviceptr base = 0;
    size_t bytes = 0;
    CUDA_TRY(cuMemGetAddressRange, &base, &bytes, buffer->address);
    buffer->offset_bytes = buffer->address - base;
    if (buffer->bytes > bytes - buffer->offset_bytes)
        return FAIL(error, PYRA_ERROR_ARGUMENT,
                    "it has %zu bytes, and its allocation ends after %zu", buffer->bytes,
                    bytes - buffer->offset_bytes);
    if (self->table->is_exported) {
        CUipcMemHandle handle;
        CUDA_TRY(cuIpcGetMemHandle, &handle, base);
        memcpy(buffer->handle, &handle, sizeof handle);
    }
    return PYRA_OK;
}

/* Orin has no IPC, and on any integrated GPU a slot is as near as the device's own memory. */
static bool can_export(const cuda_device *device)
{
    CUdeviceptr trial;
    CUipcMemHandle handle;
    if (device->is_integrated || device->cuMemAlloc(&trial, 1) != CUDA_SUCCESS)
        return false;
    const CUresult result = device->cuIpcGetMemHandle(&handle, trial);
    device->cuMemFree(trial);
    return result == CUDA_SUCCESS;
}

static pyra_status add_berths(const device_frames *self, pyra_error *error)
{
    const cuda_device *device = &self->device;
    device_table *table = self->table;
    const size_t bytes = berth_offset_bytes(table, self->plan, 1 + table->berths, 0);
    CUdeviceptr address = 0;
    CUDA_TRY(cuMemAlloc, &address, bytes);
    table->buffers[OWN_BUFFER] = (device_buffer){.address = address, .bytes = bytes};
    /* Kernels read the padding of rows, which no copy fills. */
    CUDA_TRY(cuMemsetD8Async, address, 0, bytes, CU_STREAM_PER_THREAD);
    CUDA_TRY(cuStreamSynchronize, CU_STREAM_PER_THREAD);
    return describe_buffer(self, &table->buffers[OWN_BUFFER], error);
}

static pyra_status fill_table(device_frames *self, const device_offer *offer, pyra_error *error)
{
    const cuda_device *device = &self->device;
    device_table *table = self->table;
    table->hatch = table->is_exported ? NULL : &self->hatch;
    self->uses_slots = table->is_exported && !(offer->may_export && can_export(device));
    if (self->uses_slots)
        table->is_exported = 0;
    else
        RETURN_IF_FAILED(add_berths(self, error));
    for (int berth = 1; berth <= table->berths; berth++) {
        CUDA_TRY(cuEventCreate, &self->hatch.events[berth].ready, CU_EVENT_DISABLE_TIMING);
        CUDA_TRY(cuEventCreate, &self->hatch.events[berth].done, CU_EVENT_DISABLE_TIMING);
    }
    table->count = self->uses_slots ? 0 : 1 + offer->count;
    for (int i = 0; i < offer->count; i++) {
        device_buffer *buffer = &table->buffers[1 + i];
        *buffer = (device_buffer){.address = (uintptr_t)offer->buffers[i].data,
                                  .bytes = offer->buffers[i].bytes};
        if (describe_buffer(self, buffer, error) != PYRA_OK)
            return FAIL(error, PYRA_ERROR_ARGUMENT,
                        "buffer %d is not device memory that can be registered: %s", i,
                        error ? error->message : "");
    }
    return PYRA_OK;
}

static pyra_status equip(device_frames *self, int device, const device_offer *offer,
                         pyra_error *error)
{
    const size_t count = 1 + (size_t)offer->berths;
    self->calls = calloc(count, sizeof *self->calls);
    self->hatch.events = calloc(count, sizeof *self->hatch.events);
    if (!self->calls || !self->hatch.events)
        return FAIL_MEMORY(error, count * sizeof *self->calls, "frames on the device");
    RETURN_IF_FAILED(cuda_device_open(&self->device, device, error));
    RETURN_IF_FAILED(IN_CONTEXT(&self->device, error, fill_table(self, offer, error)));
    return offer->on_arrival && !self->uses_slots
               ? porter_open(&self->porter, &self->device, self->hatch.events, offer, error)
               : PYRA_OK;
}

pyra_status device_frames_open(device_frames **opened, device_table *table, const frame_plan *plan,
                               const pyra_config *config, const device_offer *offer,
                               pyra_error *error)
{
    device_frames *self = calloc(1, sizeof *self);
    if (!self)
        return FAIL_MEMORY(error, sizeof *self, "frames on the device");
    *self = (device_frames){.plan = plan, .table = table, .hatch.lock = PTHREAD_MUTEX_INITIALIZER};
    *table = (device_table){.berths = offer->berths,
                            .is_exported = config->isolation == PYRA_ISOLATION_PROCESS};
    const pyra_status status = equip(self, config->device, offer, error);
    if (status == PYRA_OK)
        *opened = self;
    else
        device_frames_close(self);
    return status;
}

void device_frames_close(device_frames *self)
{
    if (!self)
        return;
    porter_close(self->porter);
    const cuda_device *device = &self->device;
    const device_table *table = self->table;
    if (device->context && cuda_device_enter(device, NULL) == PYRA_OK) {
        for (int berth = 1; berth <= table->berths; berth++) {
            const berth_events *events = &self->hatch.events[berth];
            if (events->done) {
                device->cuEventSynchronize(events->done);
                device->cuEventDestroy(events->done);
            }
            if (events->ready)
                device->cuEventDestroy(events->ready);
        }
        if (table->buffers[OWN_BUFFER].address)
            device->cuMemFree(table->buffers[OWN_BUFFER].address);
        cuda_device_leave(device, PYRA_OK);
    }
    cuda_device_close(&self->device);
    free(self->calls);
    free(self->hatch.events);
    free(self);
}

/* Nothing unless one allocation on this card holds all the bytes. */
static loose_frame find_loose(const cuda_device *device, CUdeviceptr address, size_t bytes)
{
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                   CU_POINTER_ATTRIBUTE_CONTEXT, CU_POINTER_ATTRIBUTE_BUFFER_ID};
    unsigned type = 0, is_managed = 0;
    int card = -1;
    CUcontext context = NULL; /* pools and mappings have none */
    unsigned long long allocation = 0;
    void *answers[] = {&type, &is_managed, &card, (void *)&context, &allocation};
    CUdeviceptr base = 0;
    size_t all_bytes = 0;
    const bool is_usable =
        device->cuPointerGetAttributes(COUNT_OF(names), names, answers, address) == CUDA_SUCCESS &&
        type == CU_MEMORYTYPE_DEVICE && !is_managed && card == device->handle &&
        (!context || context == device->context) &&
        device->cuMemGetAddressRange(&base, &all_bytes, address) == CUDA_SUCCESS &&
        address + bytes <= base + all_bytes;
    return is_usable ? (loose_frame){address, allocation} : (loose_frame){0};
}

/* The registered buffer that holds the images as the kernels want them, or else OWN_BUFFER. Then
 * `loose`, unless it is NULL, gets images that have no padding, which would not be ours to touch.
 */
static int find_buffer(const device_frames *self, const pyra_image *const *images,
                       const image_layout *layouts, int count, size_t bytes, loose_frame *loose)
{
    const uint64_t address = (uintptr_t)images[0]->data[0];
    if (address % (uint64_t)self->device.texture_align_bytes ||
        !images_lie_at(images, layouts, count, address))
        return OWN_BUFFER;
    for (int index = 1; index < self->table->count; index++)
        if (self->table->buffers[index].address == address &&
            self->table->buffers[index].bytes >= bytes)
            return index;
    if (loose && layouts_fill(layouts, count, bytes))
        *loose = find_loose(&self->device, address, bytes);
    return OWN_BUFFER;
}

static void choose_buffers(const device_frames *self, const device_call *call, frame_route *route)
{
    const frame_plan *plan = self->plan;
    berth_call *kept = &self->calls[route->berth];
    route->input = find_buffer(self, call->inputs, plan->inputs, plan->input_count,
                               plan->input_bytes, kept->is_inline ? &kept->loose_input : NULL);
    route->output = find_buffer(self, &call->output, &plan->output, 1, plan->output_bytes,
                                kept->is_inline ? &kept->loose_output : NULL);
    const uintptr_t from = (uintptr_t)call->inputs[0]->data[0];
    const uintptr_t to = (uintptr_t)call->output->data[0];
    const bool overlap = (route->input != OWN_BUFFER || kept->loose_input.address) &&
                         from < to + plan->output_bytes && to < from + plan->input_bytes;
    if (self->table->is_exported || overlap) {
        route->output = OWN_BUFFER;
        kept->loose_output = (loose_frame){0};
    }
}

static CUdeviceptr berth_address(const device_frames *self, int berth, int part)
{
    return self->table->buffers[OWN_BUFFER].address +
           berth_offset_bytes(self->table, self->plan, berth, part);
}

typedef struct copy_end {
    CUmemorytype type; /* says which address counts */
    char *on_host;
    CUdeviceptr on_device;
    size_t stride_bytes;
} copy_end;

/* Between the caller's image and a part of the frame's berth, or else the slot. */
static pyra_status copy_planes(const device_frames *self, const pyra_image *image,
                               const image_layout *layout, int berth, int part, void *slot,
                               CUstream stream, pyra_error *error)
{
    const bool is_input = part == 0;
    const CUdeviceptr address = berth_address(self, berth, part);
    for (int plane = 0; plane < pyra_format_describe(layout->format)->plane_count; plane++) {
        const size_t offset_bytes = layout->plane_offset_bytes[plane];
        const copy_end ours = {self->uses_slots ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE,
                               (char *)slot + offset_bytes, address + offset_bytes,
                               layout->stride_bytes[plane]};
        const copy_end theirs = {CU_MEMORYTYPE_DEVICE, NULL, (uintptr_t)image->data[plane],
                                 (size_t)image->stride_bytes[plane]};
        const copy_end *from = is_input ? &theirs : &ours, *to = is_input ? &ours : &theirs;
        const CUDA_MEMCPY2D copy = {
            .srcMemoryType = from->type,
            .srcHost = from->on_host,
            .srcDevice = from->on_device,
            .srcPitch = from->stride_bytes,
            .dstMemoryType = to->type,
            .dstHost = to->on_host,
            .dstDevice = to->on_device,
            .dstPitch = to->stride_bytes,
            .WidthInBytes = pyra_plane_row_bytes(layout->format, plane, layout->width),
            .Height = (size_t)pyra_plane_rows(layout->format, plane, layout->height)};
        const CUresult result = self->device.cuMemcpy2DAsync(&copy, stream);
        if (result != CUDA_SUCCESS && self->uses_slots) /* the slot is about to be given back */
            self->device.cuStreamSynchronize(stream);
        if (result == CUDA_ERROR_INVALID_VALUE)
            return FAIL(error, PYRA_ERROR_ARGUMENT,
                        "plane %d of the %s image does not lie in device memory", plane,
                        is_input ? "input" : "output");
        RETURN_IF_FAILED(cuda_check(&self->device, result, "cuMemcpy2DAsync", error));
    }
    return PYRA_OK;
}

static bool waits_for_stream(const berth_call *call, frame_route route)
{
    return route.mode == DEVICE_NONE || (route.mode == DEVICE_AWAITED && !call->is_streamed);
}

static pyra_status hand_over(const device_frames *self, const device_call *call, void *slot,
                             frame_route *route, pyra_error *error)
{
    const cuda_device *device = &self->device;
    const berth_events *events = &self->hatch.events[route->berth];
    berth_call *kept = &self->calls[route->berth];
    CUstream stream = call->input_stream;
    /* A stream of another context must fail this call, and not the back end. */
    CUcontext context = NULL;
    *kept = (berth_call){*call->output, call->output_stream, call->is_streamed,
                         .is_inline = call->may_inline && route->mode == DEVICE_QUEUED &&
                                      device->cuStreamGetCtx(stream, &context) == CUDA_SUCCESS &&
                                      context == device->context};
    choose_buffers(self, call, route);
    CUDA_TRY(cuStreamWaitEvent, stream, events->done, 0); /* the berth's last frame */
    if (route->input == OWN_BUFFER && !kept->loose_input.address) {
        pyra_status status = PYRA_OK;
        for (int i = 0; i < self->plan->input_count && status == PYRA_OK; i++)
            status = copy_planes(self, call->inputs[i], &self->plan->inputs[i], route->berth, 0,
                                 slot, stream, error);
        device->cuEventRecord(events->done, stream); /* in case the frame never runs */
        RETURN_IF_FAILED(status);
    }
    if (waits_for_stream(kept, *route))
        return CUDA_CALL(device, error, cuStreamSynchronize, stream);
    return kept->is_inline ? PYRA_OK
                           : CUDA_CALL(device, error, cuEventRecord, events->ready, stream);
}

pyra_status device_frames_put(device_frames *self, const device_call *call, void *input_slot,
                              frame_route *route, pyra_error *error)
{
    if (self->uses_slots)
        route->mode = DEVICE_NONE;
    return IN_CONTEXT(&self->device, error, hand_over(self, call, input_slot, route, error));
}

bool device_frames_watch(device_frames *self, frame_route route, uint64_t frame_number)
{
    if (waits_for_stream(&self->calls[route.berth], route))
        return false;
    porter_watch(self->porter, route.berth, frame_number);
    return true;
}

bool device_frames_launch(device_frames *self, const backend_job *job, backend_result *result)
{
    const berth_call *call = &self->calls[job->route.berth];
    backend_job direct = *job;
    direct.is_inline = call->is_inline;
    direct.stream = call->output_stream;
    direct.loose_input = call->loose_input;
    direct.loose_output = call->loose_output;
    pthread_mutex_lock(&self->hatch.lock);
    backend *hardware = self->hatch.hardware;
    const bool has_started = hardware && hardware->start(hardware, &direct, NULL) == PYRA_OK;
    if (has_started)
        hardware->finish(hardware, result, NULL);
    pthread_mutex_unlock(&self->hatch.lock);
    return has_started;
}

static pyra_status leave_to_runner(const device_frames *self, int berth, pyra_error *error)
{
    const cuda_device *device = &self->device;
    const berth_call *call = &self->calls[berth];
    const berth_events *events = &self->hatch.events[berth];
    if (call->loose_input.address) {
        CUDA_TRY(cuMemcpyDtoDAsync, berth_address(self, berth, 0), call->loose_input.address,
                 self->plan->input_bytes, call->output_stream);
        CUDA_TRY(cuEventRecord, events->done, call->output_stream);
    }
    return CUDA_CALL(device, error, cuEventRecord, events->ready, call->output_stream);
}

/* A runner gets no loose frame: given up for lost, it could use one after the caller has freed it.
 */
void device_frames_defer(device_frames *self, frame_route route)
{
    berth_call *call = &self->calls[route.berth];
    if (call->is_inline)
        call->has_lost_input =
            IN_CONTEXT(&self->device, NULL, leave_to_runner(self, route.berth, NULL)) != PYRA_OK;
    call->is_inline = false;
    call->loose_input = call->loose_output = (loose_frame){0};
}

static pyra_status take_back(const device_frames *self, frame_route route, void *slot,
                             pyra_error *error)
{
    const cuda_device *device = &self->device;
    const berth_call *call = &self->calls[route.berth];
    CUevent done = self->hatch.events[route.berth].done;
    CUstream stream = call->output_stream;
    if (!call->is_inline)
        CUDA_TRY(cuStreamWaitEvent, stream, done, 0);
    if (call->has_lost_input)
        return FAIL(error, PYRA_ERROR_DEVICE, "the input could not be queued on its stream");
    const bool copies = slot && route.output == OWN_BUFFER && !call->loose_output.address;
    const pyra_status status = copies
                                   ? copy_planes(self, &call->output, &self->plan->output,
                                                 route.berth, 1 + route.worker, slot, stream, error)
                                   : PYRA_OK;
    if (copies || (call->is_inline && (route.input == OWN_BUFFER || route.output == OWN_BUFFER)))
        CUDA_TRY(cuEventRecord, done, stream);
    RETURN_IF_FAILED(status);
    return copies && waits_for_stream(call, route)
               ? CUDA_CALL(device, error, cuStreamSynchronize, stream)
               : PYRA_OK;
}

pyra_status device_frames_take(device_frames *self, frame_route route, void *output_slot,
                               pyra_image *output, pyra_error *error)
{
    if (output)
        *output = self->calls[route.berth].output;
    return IN_CONTEXT(&self->device, error, take_back(self, route, output_slot, error));
}
