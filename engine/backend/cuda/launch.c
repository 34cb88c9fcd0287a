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

typedef struct launch_shape {
    pyra_gpu_role role;
    int level, depth;
    int layers; /* the grid's z */
} launch_shape;

static CUlaunchConfig grid_for(const step_launcher *self, launch_shape shape)
{
    const pyra_gpu_kernel *kernel = self->loaded->kernels[shape.role].shape;
    const pyra_level_map copied = {.width = self->arguments.copy_end - self->arguments.copy_first,
                                   .height = 1};
    const pyra_level_map *level =
        shape.role == PYRA_GPU_COPY ? &copied : &self->levels[shape.level];
    return (CUlaunchConfig){
        .gridDimX = (unsigned)divide_up((size_t)level->width, kernel->tile_width),
        .gridDimY = (unsigned)divide_up((size_t)level->height, kernel->tile_height),
        .gridDimZ = (unsigned)shape.layers,
        .blockDimX = kernel->block_x,
        .blockDimY = kernel->block_y,
        .blockDimZ = 1,
        .hStream = self->stream};
}

/* A cascade does redundant work to save launches, which pays only while the card has room for it.
 */
static int is_small(const step_launcher *self, launch_shape shape)
{
    const CUlaunchConfig grid = grid_for(self, shape);
    return grid.gridDimX * grid.gridDimY * grid.gridDimZ <= (unsigned)self->device->multiprocessors;
}

static int max_depth(const step_launcher *self, pyra_gpu_role role)
{
    return (int)self->loaded->kernels[role].shape->max_depth;
}

static pyra_status launch(step_launcher *self, launch_shape shape, pyra_error *error)
{
    const cuda_device *device = self->device;
    const loaded_kernel *kernel = &self->loaded->kernels[shape.role];
    self->arguments.level = shape.level;
    self->arguments.depth = shape.depth;
    self->arguments.bands_only = shape.role == PYRA_GPU_COLLAPSE && shape.layers > 1;
    if (kernel->shape->texel_bytes && !step_has(self->step, PYRA_TRAIT_LEVELS_IN))
        RETURN_IF_FAILED(buffer_texture(device, self->input, kernel->shape->texel_bytes,
                                        &self->arguments.input_texture, error));

    CUlaunchAttribute overlap = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                 .value.programmaticStreamSerializationAllowed = 1};
    CUlaunchConfig config = grid_for(self, shape);
    config.attrs = &overlap;
    config.numAttrs = self->loaded->overlaps && self->follows_kernel;
    void *arguments[] = {&self->arguments};
    CUDA_TRY(cuLaunchKernelEx, &config, kernel->function, arguments, NULL);
    self->arguments.follows_reduce = shape.role < PYRA_GPU_COLLAPSE;
    self->follows_kernel = 1;
    return PYRA_OK;
}

static pyra_status launch_reduces(step_launcher *self, const program_interruption *interruption,
                                  pyra_error *error)
{
    const int coarsest = self->step->setup.levels - 1, planes = self->step->planes;
    if (!coarsest || !planes)
        return PYRA_OK;
    RETURN_IF_FAILED(launch(self, (launch_shape){PYRA_GPU_LIFT, 0, 1, 1}, error));
    if (interruption) {
        RETURN_IF_FAILED(interruption->enqueue(interruption->user, error));
        self->follows_kernel = 0;
    }
    for (int level = 1; level < coarsest;) {
        /* The odd levels come first, so that the full cascades get the smallest ones. */
        const int depth = (coarsest - level - 1) % max_depth(self, PYRA_GPU_REDUCE_CASCADE) + 1;
        launch_shape shape = {PYRA_GPU_REDUCE_CASCADE, level, depth, planes};
        if (depth == 1 || !is_small(self, shape))
            shape = (launch_shape){PYRA_GPU_REDUCE, level, 1, planes};
        RETURN_IF_FAILED(launch(self, shape, error));
        level += shape.depth;
    }
    return PYRA_OK;
}

/* The bands of every level from `finest` up in one launch, and then their sum. */
static pyra_status launch_small_collapses(step_launcher *self, int finest, pyra_error *error)
{
    const plan_step *step = self->step;
    int level = step->setup.levels - 1;
    RETURN_IF_FAILED(
        launch(self, (launch_shape){PYRA_GPU_COLLAPSE, finest, 0, level - finest + 1}, error));
    while (level > finest && step->outputs && !step_has(step, PYRA_TRAIT_KEEP_BANDS)) {
        const int depth = SMALLER(level - finest, max_depth(self, PYRA_GPU_SUM_CASCADE));
        level -= depth;
        RETURN_IF_FAILED(
            launch(self, (launch_shape){PYRA_GPU_SUM_CASCADE, level, depth, step->outputs}, error));
    }
    return PYRA_OK;
}

static pyra_status launch_step(step_launcher *self, const program_interruption *interruption,
                               pyra_error *error)
{
    RETURN_IF_FAILED(launch_reduces(self, interruption, error));
    const int coarsest = self->step->setup.levels - 1;
    int level = coarsest;
    while (level > 1 &&
           is_small(self, (launch_shape){PYRA_GPU_SUM_CASCADE, level - 1, 0, self->step->outputs}))
        level--;
    if (coarsest)
        RETURN_IF_FAILED(launch_small_collapses(self, level, error));
    while (--level > 0)
        RETURN_IF_FAILED(launch(self, (launch_shape){PYRA_GPU_COLLAPSE, level, 0, 1}, error));
    return launch(self, (launch_shape){PYRA_GPU_FINISH, 0, 0, 1}, error);
}

/* `self` is the last step's launcher, with the frame's own input. */
static pyra_status copy_untouched(step_launcher *self, const untouched_span *span,
                                  const cuda_buffer *output, pyra_error *error)
{
    if (span->row_bytes > 1) { /* whole planes, not the spare bytes of packed rows */
        const size_t texel_bytes = self->loaded->kernels[PYRA_GPU_COPY].shape->texel_bytes;
        self->arguments.copy_first = (int32_t)(span->offset_bytes / texel_bytes);
        self->arguments.copy_end = (int32_t)((span->offset_bytes + span->row_bytes) / texel_bytes);
        return launch(self, (launch_shape){PYRA_GPU_COPY, 0, 0, 1}, error);
    }
    const CUdeviceptr from = self->input->address + span->offset_bytes;
    const CUdeviceptr to = output->address + span->offset_bytes;
    const CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                .srcDevice = from,
                                .srcPitch = span->stride_bytes,
                                .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                .dstDevice = to,
                                .dstPitch = span->stride_bytes,
                                .WidthInBytes = span->row_bytes,
                                .Height = span->rows};
    return span->rows ? CUDA_CALL(self->device, error, cuMemcpy2DAsync, &copy, self->stream)
                      : PYRA_OK;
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
        launcher.input = buffers->input;
        if (s == last)
            RETURN_IF_FAILED(copy_untouched(&launcher, &program->plan->untouched, output, error));
    }
    return PYRA_OK;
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
