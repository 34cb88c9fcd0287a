#include "program.h"

#include "motion_plan.h"
#include "sensor.h"
#include "sizes.h"

pyra_status program_open(cuda_program *program, const cuda_device *device, const frame_plan *plan,
                         CUstream stream, pyra_error *error)
{
    program->device = device;
    program->plan = plan;
    RETURN_IF_FAILED(checker_open(&program->checker, device, error));
    for (int s = 0; s < plan->step_count; s++)
        RETURN_IF_FAILED(module_load(&program->modules[s], device, &plan->steps[s], stream, error));
    for (const plan_step *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (step->setup.channel && !program->branches[step->setup.channel - 1])
            CUDA_TRY(cuStreamCreate, &program->branches[step->setup.channel - 1],
                     CU_STREAM_NON_BLOCKING);
    }
    if (program->branches[0]) {
        CUDA_TRY(cuEventCreate, &program->forked, CU_EVENT_DISABLE_TIMING);
        CUDA_TRY(cuEventCreate, &program->joined, CU_EVENT_DISABLE_TIMING);
    }
    return launch_list_make(&program->launches, plan, program->modules, device->multiprocessors,
                            error);
}

void program_close(cuda_program *program)
{
    for (int i = 0; i < SIDE_BRANCHES && program->branches[i]; i++)
        program->device->cuStreamDestroy(program->branches[i]);
    if (program->forked)
        program->device->cuEventDestroy(program->forked);
    if (program->joined)
        program->device->cuEventDestroy(program->joined);
    checker_close(&program->checker);
    for (int s = 0; s < PLAN_MAX_STEPS; s++)
        if (program->modules[s].handle)
            program->device->cuModuleUnload(program->modules[s].handle);
}

pyra_status program_set_constants(const cuda_program *program, const void *constants,
                                  CUstream stream, pyra_error *error)
{
    const cuda_device *device = program->device;
    for (int s = 0; s < program->plan->step_count; s++) {
        const plan_step *step = &program->plan->steps[s];
        CUDA_TRY(cuMemcpyHtoDAsync, program->modules[s].constants,
                 (const char *)constants + step->constant_offset_bytes,
                 step->plugin->constant_bytes, stream);
    }
    return PYRA_OK;
}

static void point_at(cuda_buffer *const *buffers, void *pointers[BUFFER_COUNT])
{
    for (int buffer = 0; buffer < BUFFER_COUNT; buffer++)
        pointers[buffer] = buffer_pointer(buffers[buffer]);
}

static pyra_status launch_kernel(const cuda_device *device, CUfunction function,
                                 CUlaunchConfig config, bool overlaps, void *arguments,
                                 pyra_error *error)
{
    CUlaunchAttribute overlap = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                 .value.programmaticStreamSerializationAllowed = 1};
    config.attrs = &overlap;
    config.numAttrs = overlaps;
    return CUDA_CALL(device, error, cuLaunchKernelEx, &config, function, &arguments, NULL);
}

static pyra_status enqueue_kernel(const cuda_program *program, const cuda_launch *launch,
                                  cuda_buffer *const *buffers, bool follows_kernel, CUstream stream,
                                  pyra_error *error)
{
    const cuda_device *device = program->device;
    const plan_pass *pass = launch->pass;
    const plan_step *step = &program->plan->steps[pass->step];
    void *pointers[BUFFER_COUNT];
    point_at(buffers, pointers);
    pyra_gpu_launch arguments = launch->arguments;
    arguments.input = pointers[pass->input];
    arguments.output = pointers[pass->output];
    arguments.work = pointers[BUFFER_WORK];
    arguments.next_state = pointers[pass->next_state];
    arguments.state = pointers[arguments.is_unmoved ? BUFFER_STATE : pass->state];
    arguments.counters = step_counters(step, pointers);
    arguments.summary = step_summary(step, pass->round, pointers);
    arguments.next_summary = step_summary(step, pass->round + 1, pointers);
    arguments.motion = motion_field(step, pointers);
    RETURN_IF_FAILED(
        buffer_texture(device, buffers[BUFFER_WORK], 16, &arguments.work_texture, error));
    RETURN_IF_FAILED(
        buffer_texture(device, buffers[pass->state], 16, &arguments.state_texture, error));
    if (launch->kernel->shape.texel_bytes && pass->input != pass->state)
        RETURN_IF_FAILED(buffer_texture(device, buffers[pass->input],
                                        launch->kernel->shape.texel_bytes, &arguments.input_texture,
                                        error));

    CUlaunchConfig config = launch->grid;
    config.hStream = stream;
    return launch_kernel(device, launch->kernel->function, config,
                         follows_kernel && program->modules[pass->step].overlaps, &arguments,
                         error);
}

static pyra_status enqueue_motion(const cuda_program *program, const plan_pass *pass,
                                  cuda_buffer *const *buffers, bool follows_kernel, CUstream stream,
                                  pyra_error *error)
{
    const plan_step *step = &program->plan->steps[pass->step];
    const cuda_checker *checker = &program->checker;
    const bool overlaps = follows_kernel && checker->overlaps;
    void *pointers[BUFFER_COUNT];
    point_at(buffers, pointers);
    CUlaunchConfig config = {
        .gridDimY = 1, .gridDimZ = 1, .blockDimY = 1, .blockDimZ = 1, .hStream = stream};
    if (pass->kind == PASS_SEARCH) {
        pyra_search search = motion_search(step, pass->level, pointers);
        config.gridDimX = (unsigned)divide_up((size_t)search.across, PYRA_SEARCH_BLOCKS);
        config.gridDimY = (unsigned)search.down;
        config.blockDimX = 32 * PYRA_SEARCH_WARPS;
        return launch_kernel(program->device, checker->kernels[CHECK_SEARCH], config, overlaps,
                             &search, error);
    }
    pyra_move move = motion_move(step, pointers);
    for (int level = pass->level; level < step->setup.levels; level++)
        config.gridDimX += (unsigned)pyra_move_tiles(&move, level);
    config.blockDimX = PYRA_MOVE_WIDTH;
    return launch_kernel(program->device, checker->kernels[CHECK_MOVE], config, overlaps, &move,
                         error);
}

static pyra_status enqueue_developing(const cuda_program *program, const plan_pass *pass,
                                      cuda_buffer *const *buffers, CUstream stream,
                                      pyra_error *error)
{
    void *pointers[BUFFER_COUNT];
    point_at(buffers, pointers);
    pyra_develop how = sensor_bind(program->plan, pass, pointers);
    const bool corrects = pass->kind == PASS_CORRECT;
    const int groups_down = corrects ? how.height : PYRA_DEMOSAIC_GROUPS_DOWN(&how);
    const CUlaunchConfig config = {
        .gridDimX = (unsigned)divide_up((size_t)how.width, (size_t)32 * PYRA_DEVELOP_WIDTH),
        .gridDimY = (unsigned)divide_up((size_t)groups_down, PYRA_DEVELOP_WARPS),
        .gridDimZ = 1,
        .blockDimX = 32,
        .blockDimY = PYRA_DEVELOP_WARPS,
        .blockDimZ = 1,
        .hStream = stream};
    return launch_kernel(program->device,
                         program->checker.kernels[corrects ? CHECK_CORRECT : CHECK_DEMOSAIC],
                         config, false, &how, error);
}

static pyra_status enqueue_call(const cuda_program *program, const plan_pass *pass,
                                cuda_buffer *const *buffers, CUstream stream, pyra_error *error)
{
    const cuda_device *device = program->device;
    const cuda_buffer *output = buffers[pass->output];
    if (pass->kind == PASS_CORRECT || pass->kind == PASS_DEMOSAIC)
        return enqueue_developing(program, pass, buffers, stream, error);
    if (pass->kind == PASS_CLEAR) /* a buffer of our own has kept the zeros that it began with */
        return output->is_borrowed ? CUDA_CALL(device, error, cuMemsetD8Async, output->address, 0,
                                               output->bytes, stream)
                                   : PYRA_OK;
    if (pass->kind == PASS_TOUCH_UP) {
        const pyra_check_launch arguments = {.first = buffers[pass->input]->address,
                                             .second = output->address,
                                             .bytes = program->plan->touch_up.bytes,
                                             .touch_up = program->plan->touch_up};
        return checker_enqueue(&program->checker, CHECK_TOUCH_UP, arguments, stream, error);
    }
    const untouched_span *span = &program->plan->untouched;
    const CUDA_MEMCPY2D copy = {.srcMemoryType = CU_MEMORYTYPE_DEVICE,
                                .srcDevice = buffers[pass->input]->address + span->offset_bytes,
                                .srcPitch = span->stride_bytes,
                                .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                                .dstDevice = output->address + span->offset_bytes,
                                .dstPitch = span->stride_bytes,
                                .WidthInBytes = span->row_bytes,
                                .Height = span->rows};
    return CUDA_CALL(device, error, cuMemcpy2DAsync, &copy, stream);
}

static bool is_motion(const cuda_launch *launch)
{
    return launch->pass->kind == PASS_SEARCH || launch->pass->kind == PASS_MOVE;
}

static CUstream stream_of(const cuda_program *program, int branch, CUstream stream)
{
    return branch > 1 ? program->branches[branch - 2] : stream;
}

/* Branches come in rising order. They start where the first did, and `stream` waits for each. */
static pyra_status change_branch(const cuda_program *program, int from, int to, CUstream stream,
                                 pyra_error *error)
{
    const cuda_device *device = program->device;
    if (from > 1) {
        CUDA_TRY(cuEventRecord, program->joined, stream_of(program, from, stream));
        CUDA_TRY(cuStreamWaitEvent, stream, program->joined, 0);
    }
    if (to && (!from || to < from))
        CUDA_TRY(cuEventRecord, program->forked, stream);
    if (to > 1)
        CUDA_TRY(cuStreamWaitEvent, stream_of(program, to, stream), program->forked, 0);
    return PYRA_OK;
}

pyra_status program_enqueue(const cuda_program *program, const cuda_binding *binding, int begin,
                            int end, CUstream stream, pyra_error *error)
{
    int branch = 0;
    for (int i = begin; i < end; i++) {
        const cuda_launch *launch = &program->launches.at[i];
        const bool stays = launch->pass->branch == branch;
        if (!stays)
            RETURN_IF_FAILED(change_branch(program, branch, launch->pass->branch, stream, error));
        branch = launch->pass->branch;
        CUstream own = stream_of(program, branch, stream);
        const bool follows_kernel =
            i > begin && stays && (launch[-1].kernel || is_motion(launch - 1));
        if (launch->kernel)
            RETURN_IF_FAILED(
                enqueue_kernel(program, launch, binding->buffers, follows_kernel, own, error));
        else if (is_motion(launch))
            RETURN_IF_FAILED(enqueue_motion(program, launch->pass, binding->buffers, follows_kernel,
                                            own, error));
        else
            RETURN_IF_FAILED(enqueue_call(program, launch->pass, binding->buffers, own, error));
    }
    return change_branch(program, branch, 0, stream, error);
}

pyra_status program_capture(const cuda_program *program, const cuda_binding *binding,
                            CUstream stream, CUgraphExec *graph, pyra_error *error)
{
    const cuda_device *device = program->device;
    /* Relaxed, so that textures can be made on the way, and the host's threads are not held up. */
    CUDA_TRY(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_RELAXED);
    pyra_status status =
        program_enqueue(program, binding, 0, program->launches.count, stream, error);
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
