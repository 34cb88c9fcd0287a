#include "checker.h"

#include "code.h"
#include "sizes.h"

#include "cuda/fatbin.h"

#include <stdatomic.h>
#include <string.h>

#define BLOCKS_PER_MULTIPROCESSOR 8
#define SEAL_THREADS 1024
#define LINE_WORDS 8
#define PAGES_AT_ONCE 8
#define TASK_WORDS ((size_t)64 * PYRA_CHECKSUM_PAGE_WORDS)

pyra_status checker_open(cuda_checker *checker, const cuda_device *device, pyra_error *error)
{
    static const char *const names[CHECK_KERNELS] = {
        "touch_up", "search_blocks", "move_state", "checksum",    "compare", "flip",
        "trap",     "stall",         "seal",       "scan_planes", "correct", "demosaic"};
    *checker = (cuda_checker){.device = device};
    RETURN_IF_FAILED(cuda_load_code(device, pyra_fatbin, pyra_fatbin_architectures, "this pyrapipe",
                                    &checker->module, error));
    for (int i = 0; i < CHECK_KERNELS; i++)
        CUDA_TRY(cuModuleGetFunction, &checker->kernels[i], checker->module, names[i]);
    return cuda_can_overlap(device, checker->kernels[CHECK_SEARCH], &checker->overlaps, error);
}

void checker_close(cuda_checker *checker)
{
    if (checker->module)
        checker->device->cuModuleUnload(checker->module);
}

static pyra_status launch(const cuda_checker *checker, check_kernel kernel, size_t blocks,
                          unsigned threads, void *arguments, CUstream stream, pyra_error *error)
{
    const cuda_device *device = checker->device;
    const size_t most_blocks = (size_t)device->multiprocessors * BLOCKS_PER_MULTIPROCESSOR;
    const CUlaunchConfig config = {.gridDimX = (unsigned)SMALLER(blocks, most_blocks),
                                   .gridDimY = 1,
                                   .gridDimZ = 1,
                                   .blockDimX = threads,
                                   .blockDimY = 1,
                                   .blockDimZ = 1,
                                   .hStream = stream};
    return CUDA_CALL(device, error, cuLaunchKernelEx, &config, checker->kernels[kernel], &arguments,
                     NULL);
}

pyra_status checker_enqueue(const cuda_checker *checker, check_kernel kernel,
                            pyra_check_launch arguments, CUstream stream, pyra_error *error)
{
    const size_t blocks = divide_up(arguments.bytes / 16, PYRA_CHECK_THREADS);
    return launch(checker, kernel, LARGER(blocks, 1), blocks ? PYRA_CHECK_THREADS : 1, &arguments,
                  stream, error);
}

pyra_status checker_enqueue_seal(const cuda_checker *checker, check_kernel kernel,
                                 pyra_seal *arguments, CUstream stream, pyra_error *error)
{
    return kernel == CHECK_SEAL
               ? launch(checker, kernel, 1, SEAL_THREADS, arguments, stream, error)
               : launch(checker, kernel, SIZE_MAX, PYRA_CHECK_THREADS, arguments, stream, error);
}

/* A vector wider than the baseline's registers would be kept on the stack. */
typedef uint64_t word_pair __attribute__((vector_size(16), may_alias));

typedef struct checksum_run {
    const uint64_t *words;
    size_t count;
    atomic_uint_least64_t sum;
} checksum_run;

/* Hardware prefetch starts anew in each page, so several are read side by side. */
static inline uint64_t sum_pages(const uint64_t *words, size_t first, int pages, size_t page_words)
{
    word_pair pairs[PAGES_AT_ONCE] = {{0}};
    for (size_t i = first; i < first + page_words; i += LINE_WORDS) {
        for (int page = 0; page < pages; page++) {
            const word_pair *line =
                (const word_pair *)(words + i + (size_t)page * PYRA_CHECKSUM_PAGE_WORDS);
            pairs[page] += (line[0] + line[1]) + (line[2] + line[3]);
        }
    }
    uint64_t sum = 0;
    for (int page = 0; page < pages; page++)
        sum += (pairs[page][0] + pairs[page][1]) *
               pyra_checksum_weight(first + (size_t)page * PYRA_CHECKSUM_PAGE_WORDS);
    return sum;
}

static void sum_task(void *argument, int task, int thread)
{
    (void)thread;
    checksum_run *run = argument;
    const size_t page_words = PYRA_CHECKSUM_PAGE_WORDS;
    const size_t end = SMALLER(((size_t)task + 1) * TASK_WORDS, run->count);
    size_t at = (size_t)task * TASK_WORDS;
    uint64_t sum = 0;
    for (; at + PAGES_AT_ONCE * page_words <= end; at += PAGES_AT_ONCE * page_words)
        sum += sum_pages(run->words, at, PAGES_AT_ONCE, page_words);
    for (; at < end; at += page_words)
        sum += sum_pages(run->words, at, 1, SMALLER(page_words, end - at));
    atomic_fetch_add(&run->sum, sum);
}

uint64_t host_checksum(team *threads, const void *data, size_t bytes)
{
    checksum_run run = {.words = data, .count = bytes / sizeof *run.words};
    team_run(threads, sum_task, &run, (int)divide_up(run.count, TASK_WORDS));
    return atomic_load(&run.sum);
}

pyra_status pyra_device_query(int index, pyra_device_info *info, pyra_error *error)
{
    if (!info || info->size < offsetof(pyra_device_info, code) + sizeof info->code)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "set the size to sizeof(pyra_device_info)");
    cuda_device device;
    const pyra_status found = cuda_device_find(&device, index, error);
    if (found != PYRA_OK)
        return found;
    size_t memory_bytes;
    if (CUDA_CALL(&device, error, cuDeviceTotalMem, &memory_bytes, device.handle) != PYRA_OK)
        return PYRA_ERROR_BACKEND;
    memcpy(info->name, device.name, sizeof info->name);
    info->major = device.architecture / 10;
    info->minor = device.architecture % 10;
    info->memory_bytes = memory_bytes;
    info->usable =
        cuda_describe_code(&device, pyra_fatbin_architectures, info->code, sizeof info->code);
    return PYRA_OK;
}
