/* Streams, which run their work at once unless they capture it, with their graphs and events. */
#include "kernels.h"
#include "memory.h"

#include "clock.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_NODES 512
#define MAX_MEMBERS 4

/* A kernel; or else rows to copy, or with no source to fill. */
typedef struct node {
    CUfunction function;
    kernel_arguments arguments;
    char *to;
    const char *from;
    size_t to_stride_bytes, from_stride_bytes, row_bytes, rows;
    unsigned char fill;
} node;

struct CUgraph_st {
    int count;
    CUstream members[MAX_MEMBERS]; /* while it is captured, from the one that began */
    node nodes[MAX_NODES];
};

struct CUgraphExec_st {
    struct CUgraph_st graph;
};

struct CUstream_st {
    CUgraph capture;
    int last_node, joined_node; /* counted from 1: its latest, and that which the first awaits */
    const atomic_uint *gate;    /* of its last `hold`, or NULL */
};

struct CUevent_st {
    _Atomic int64_t recorded_ns;
    const atomic_uint *_Atomic gate;
    CUstream captured_in;
    int captured_node;
};

/* A kernel's fault is reported by the calls after its launch. */
static void run(const node *work)
{
    if (work->function && context_state() == CUDA_SUCCESS) {
        const CUresult fault = work->function->code->run(work->function->step, &work->arguments);
        if (fault != CUDA_SUCCESS)
            context_spoil(fault);
    }
    for (size_t row = 0; row < work->rows; row++) {
        char *to = work->to + row * work->to_stride_bytes;
        if (work->from)
            memcpy(to, work->from + row * work->from_stride_bytes, work->row_bytes);
        else
            memset(to, work->fill, work->row_bytes);
    }
}

static bool is_created(CUstream stream)
{
    return stream && stream != CU_STREAM_LEGACY && stream != CU_STREAM_PER_THREAD;
}

static bool is_capturing(CUstream stream)
{
    return is_created(stream) && stream->capture;
}

static const atomic_uint *gate_of(CUstream stream)
{
    return is_created(stream) ? stream->gate : NULL;
}

static CUresult look_at(const atomic_uint *gate)
{
    return gate && *gate == 0 ? CUDA_ERROR_NOT_READY : context_state();
}

static CUresult wait_at(const atomic_uint *gate)
{
    while (look_at(gate) == CUDA_ERROR_NOT_READY)
        usleep(100);
    return context_state();
}

static CUresult enqueue(CUstream stream, const node *work)
{
    TRY(context_state());
    if (!is_capturing(stream)) {
        run(work);
        return CUDA_SUCCESS;
    }
    if (stream->capture->count == MAX_NODES)
        abort();
    stream->capture->nodes[stream->capture->count++] = *work;
    stream->last_node = stream->capture->count;
    return CUDA_SUCCESS;
}

static CUresult enqueue_copy(CUstream stream, void *to, const void *from, size_t bytes)
{
    const node work = {.to = to, .from = from, .row_bytes = bytes, .rows = 1};
    return to && from ? enqueue(stream, &work) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dstDevice, const void *srcHost, size_t ByteCount,
                           CUstream hStream)
{
    return enqueue_copy(hStream, device_bytes(dstDevice, ByteCount), srcHost, ByteCount);
}

CUresult cuMemcpyDtoHAsync(void *dstHost, CUdeviceptr srcDevice, size_t ByteCount, CUstream hStream)
{
    return enqueue_copy(hStream, dstHost, device_bytes(srcDevice, ByteCount), ByteCount);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream)
{
    stand_in_counted.device_copies++;
    return enqueue_copy(hStream, device_bytes(dstDevice, ByteCount),
                        device_bytes(srcDevice, ByteCount), ByteCount);
}

CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D *pCopy, CUstream hStream)
{
    const size_t row_bytes = pCopy->WidthInBytes, last_row = pCopy->Height - 1;
    const node work = {
        .to = pCopy->dstMemoryType == CU_MEMORYTYPE_HOST
                  ? pCopy->dstHost
                  : device_bytes(pCopy->dstDevice, last_row * pCopy->dstPitch + row_bytes),
        .from = pCopy->srcMemoryType == CU_MEMORYTYPE_HOST
                    ? pCopy->srcHost
                    : device_bytes(pCopy->srcDevice, last_row * pCopy->srcPitch + row_bytes),
        .to_stride_bytes = pCopy->dstPitch,
        .from_stride_bytes = pCopy->srcPitch,
        .row_bytes = row_bytes,
        .rows = pCopy->Height};
    if (!work.to || !work.from || row_bytes > pCopy->dstPitch || row_bytes > pCopy->srcPitch)
        return CUDA_ERROR_INVALID_VALUE;
    stand_in_counted.device_copies++;
    return enqueue(hStream, &work);
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream)
{
    const node work = {.to = device_bytes(dstDevice, N), .row_bytes = N, .rows = 1, .fill = uc};
    return work.to ? enqueue(hStream, &work) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f, void **kernelParams,
                          void **extra)
{
    (void)extra;
    for (unsigned i = 0; i < config->numAttrs; i++)
        stand_in_counted.overlapped_launches +=
            config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    node work = {.function = f};
    memcpy(&work.arguments, kernelParams[0], f->code->argument_bytes);
    return enqueue(config->hStream, &work);
}

CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra)
{
    (void)f, (void)gridDimX, (void)gridDimY, (void)gridDimZ, (void)blockDimX, (void)blockDimY,
        (void)blockDimZ, (void)sharedMemBytes, (void)extra;
    hStream->gate = *(const atomic_uint **)kernelParams[0];
    return context_state();
}

static CUresult made(const void *object)
{
    return object ? CUDA_SUCCESS : CUDA_ERROR_OUT_OF_MEMORY;
}

static CUresult destroy(void *object)
{
    free(object);
    return context_state();
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags)
{
    (void)Flags;
    TRY(context_state());
    return made(*phStream = calloc(1, sizeof **phStream));
}

CUresult cuStreamDestroy(CUstream hStream)
{
    return destroy(hStream);
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    return wait_at(gate_of(hStream));
}

CUresult cuStreamQuery(CUstream hStream)
{
    return look_at(gate_of(hStream));
}

static void join_capture(CUstream stream, CUgraph capture)
{
    int place = 0;
    while (capture->members[place])
        if (++place == MAX_MEMBERS)
            abort();
    capture->members[place] = stream;
    *stream = (struct CUstream_st){.capture = capture};
}

/* An event of a capture draws the stream into it. */
CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned Flags)
{
    (void)Flags;
    TRY(hEvent ? context_state() : CUDA_ERROR_INVALID_HANDLE);
    CUstream source = hEvent->captured_in;
    if (!is_capturing(source))
        return CUDA_SUCCESS;
    if (!hStream->capture)
        join_capture(hStream, source->capture);
    if (hStream == source->capture->members[0])
        source->joined_node = hEvent->captured_node;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream hStream, CUstreamCaptureMode mode)
{
    (void)mode;
    TRY(context_state());
    CUgraph capture = calloc(1, sizeof *capture);
    if (capture)
        join_capture(hStream, capture);
    return made(capture);
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph *phGraph)
{
    CUgraph graph = *phGraph = hStream->capture;
    bool is_joined = true;
    for (int i = 0; i < MAX_MEMBERS && graph->members[i]; i++) {
        CUstream member = graph->members[i];
        is_joined &= member == hStream || member->joined_node == member->last_node;
        member->capture = NULL;
    }
    return is_joined ? context_state() : CUDA_ERROR_STREAM_CAPTURE_UNJOINED;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph,
                                     unsigned long long flags)
{
    (void)flags;
    TRY(context_state());
    TRY(made(*phGraphExec = malloc(sizeof **phGraphExec)));
    (*phGraphExec)->graph = *hGraph;
    return CUDA_SUCCESS;
}

CUresult cuGraphUpload(CUgraphExec hGraphExec, CUstream hStream)
{
    (void)hGraphExec, (void)hStream;
    return context_state();
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream)
{
    const struct CUgraph_st *graph = &hGraphExec->graph;
    stand_in_counted.graph_launches++;
    for (int i = 0; i < graph->count; i++)
        TRY(enqueue(hStream, &graph->nodes[i]));
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph hGraph)
{
    return destroy(hGraph);
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec)
{
    return destroy(hGraphExec);
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags)
{
    (void)Flags;
    TRY(context_state());
    return made(*phEvent = calloc(1, sizeof **phEvent));
}

CUresult cuEventDestroy(CUevent hEvent)
{
    return destroy(hEvent);
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    if (is_capturing(hStream) || hEvent->captured_in) {
        hEvent->captured_in = is_capturing(hStream) ? hStream : NULL;
        hEvent->captured_node = hEvent->captured_in ? hStream->last_node : 0;
    }
    hEvent->recorded_ns = monotonic_ns();
    hEvent->gate = gate_of(hStream);
    return context_state();
}

CUresult cuEventQuery(CUevent hEvent)
{
    return hEvent ? look_at(hEvent->gate) : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuEventSynchronize(CUevent hEvent)
{
    return hEvent ? wait_at(hEvent->gate) : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd)
{
    *pMilliseconds = (float)(hEnd->recorded_ns - hStart->recorded_ns) / NS_PER_MS;
    return context_state();
}
