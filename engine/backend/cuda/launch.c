/* The launches of one frame. */
#include "program.h"

#include "sizes.h"

typedef struct step_launcher {
    const cuda_device *device;
    const plan_step *step;
    const program_step *loaded;
    const pyra_level_map *levels;
    cuda_buffer *input;
    CUstream stream;
    pyra_gpu_launch arguments;
    int follows_kernel;
} step_launcher;

static pyra_status launch(step_launcher *self, pyra_gpu_role role, int level, pyra_error *error)
{
    const cuda_device *device = self->device;
    const loaded_kernel *kernel = &self->loaded->kernels[role];
    const pyra_gpu_kernel *shape = kernel->shape;
    self->arguments.level = level;
    if (shape->texel_bytes && !step_has(self->step, PYRA_TRAIT_LEVELS_IN))
        RETURN_IF_FAILED(buffer_texture(device, self->input, shape->texel_bytes,
                                        &self->arguments.input_texture, error));

    CUlaunchAttribute overlap = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                 .value.programmaticStreamSerializationAllowed = 1};
    CUlaunchConfig config = {.gridDimX = 1,
                             .gridDimY = 1,
                             .gridDimZ = role == PYRA_GPU_REDUCE ? (unsigned)self->step->planes : 1,
                             .blockDimX = shape->block_x,
                             .blockDimY = shape->block_y,
                             .blockDimZ = 1,
                             .hStream = self->stream,
                             .attrs = &overlap,
                             .numAttrs = self->loaded->overlaps && self->follows_kernel};
    const int reduces = role == PYRA_GPU_LIFT || role == PYRA_GPU_REDUCE;
    if (role == PYRA_GPU_TAIL) {
        config.sharedMemBytes = self->loaded->tail_bytes;
    } else {
        const pyra_level_map *written = &self->levels[level + reduces];
        config.gridDimX = (unsigned)divide_up((size_t)written->width, shape->tile_width);
        config.gridDimY = (unsigned)divide_up((size_t)written->height, shape->tile_height);
    }
    void *arguments[] = {&self->arguments};
    CUDA_TRY(cuLaunchKernelEx, &config, kernel->function, arguments, NULL);
    self->arguments.follows_reduce = reduces;
    self->follows_kernel = 1;
    return PYRA_OK;
}

static pyra_status launch_step(step_launcher *self, const program_interruption *interruption,
                               pyra_error *error)
{
    const int tail_level = self->loaded->tail_level;
    const int top = tail_level ? tail_level : self->step->setup.levels - 1;
    for (int level = 0; level < top && self->step->planes; level++) {
        RETURN_IF_FAILED(launch(self, level ? PYRA_GPU_REDUCE : PYRA_GPU_LIFT, level, error));
        if (level == 0 && interruption) {
            RETURN_IF_FAILED(interruption->enqueue(interruption->user, error));
            self->follows_kernel = 0;
        }
    }
    if (tail_level)
        RETURN_IF_FAILED(launch(self, PYRA_GPU_TAIL, tail_level, error));
    for (int level = tail_level ? top - 1 : top; level >= 0; level--)
        RETURN_IF_FAILED(launch(self, level ? PYRA_GPU_COLLAPSE : PYRA_GPU_FINISH, level, error));
    return PYRA_OK;
}

static pyra_status copy_untouched(const cuda_program *program, const frame_buffers *buffers,
                                  CUstream stream, pyra_error *error)
{
    const cuda_device *device = program->device;
    const untouched_span *span = &program->plan->untouched;
    const CUdeviceptr from = buffers->input->address + span->offset_bytes;
    const CUdeviceptr to = buffers->output->address + span->offset_bytes;
    if (span->rows == 1)
        return CUDA_CALL(device, error, cuMemcpyDtoDAsync, to, from, span->row_bytes, stream);
    const CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                .srcDevice = from,
                                .srcPitch = span->stride_bytes,
                                .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                .dstDevice = to,
                                .dstPitch = span->stride_bytes,
                                .WidthInBytes = span->row_bytes,
                                .Height = span->rows};
    return span->rows ? CUDA_CALL(device, error, cuMemcpy2DAsync, &copy, stream) : PYRA_OK;
}

pyra_status program_enqueue(const cuda_program *program, const frame_buffers *buffers,
                            const program_interruption *interruption, CUstream stream,
                            pyra_error *error)
{
    const cuda_device *device = program->device;
    const int last = program->plan->step_count - 1;
    for (int s = 0; s <= last; s++) {
        const plan_step *step = &program->plan->steps[s];
        const cuda_buffer *output = s == last ? buffers->output : &buffers->between[s % 2];
        cuda_buffer *state = step_has(step, PYRA_TRAIT_LEVELS_IN) ? buffers->input : buffers->state;
        const cuda_buffer *next_state =
            step_has(step, PYRA_TRAIT_LEVELS_OUT) ? output : buffers->next_state;
        step_launcher launcher = {.device = device,
                                  .step = step,
                                  .loaded = &program->steps[s],
                                  .levels = program->levels.steps[s],
                                  .input = s == 0 ? buffers->input : &buffers->between[(s - 1) % 2],
                                  .stream = stream,
                                  .arguments = {.output = buffer_pointer(output),
                                                .work = buffer_pointer(buffers->work),
                                                .next_state = buffer_pointer(next_state),
                                                .follows_reduce = 1},
                                  .follows_kernel = s > 0};
        pyra_gpu_launch *arguments = &launcher.arguments;
        RETURN_IF_FAILED(
            buffer_texture(device, buffers->work, 16, &arguments->work_texture, error));
        RETURN_IF_FAILED(buffer_texture(device, state, 16, &arguments->state_texture, error));
        RETURN_IF_FAILED(launch_step(&launcher, s == last ? interruption : NULL, error));
    }
    return copy_untouched(program, buffers, stream, error);
}

pyra_status program_capture(const cuda_program *program, const frame_buffers *buffers,
                            CUstream stream, CUgraphExec *graph, pyra_error *error)
{
    const cuda_device *device = program->device;
    /* Relaxed, so that textures can be made on the way, and the host's threads are not held up. */
    CUDA_TRY(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_RELAXED);
    pyra_status status = program_enqueue(program, buffers, NULL, stream, error);
    CUgraph captured = NULL;
    const CUresult ended = device->cuStreamEndCapture(stream, &captured);
    if (status == PYRA_OK)
        status = cuda_check(device, ended, "cuStreamEndCapture", error);
    if (status == PYRA_OK)
        status = CUDA_CALL(device, error, cuGraphInstantiateWithFlags, graph, captured, 0);
    if (captured)
        device->cuGraphDestroy(captured);
    return status == PYRA_OK ? CUDA_CALL(device, error, cuGraphUpload, *graph, stream) : status;
}
