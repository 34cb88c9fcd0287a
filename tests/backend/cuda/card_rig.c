#include "card_rig.h"

#include "sizes.h"

#include <stdio.h>
#include <stdlib.h>

#define HOST_FRAMES 6

void set_number(const char *variable, int value)
{
    char text[16];
    (void)snprintf(text, sizeof text, "%d", value);
    setenv(variable, text, 1);
}

void play(const char *machine)
{
    static const char *const settings[] = {"STAND_IN_ARCHITECTURE", "STAND_IN_DRIVER_VERSION",
                                           "STAND_IN_MEMORY_MIB",   "STAND_IN_COMPILED_FOR",
                                           "STAND_IN_DENY",         "STAND_IN_CARD_FILE",
                                           "STAND_IN_COLD_FILE",    "CUDA_DISABLE_PTX_JIT"};
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        unsetenv(settings[i]);
    /* Before any failure, which would stick to this process. */
    unsetenv("STAND_IN_MACHINE");
    assert_int_equal(cuInit(0), CUDA_SUCCESS);
    setenv("STAND_IN_MACHINE", machine, 1);
    setenv("LD_LIBRARY_PATH", STAND_IN_FOLDER, 1);
    int major = 0, minor = 0;
    cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, 0);
    cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, 0);
    set_number("STAND_IN_ARCHITECTURE", LARGER(10 * major + minor, NEWEST_ARCHITECTURE));
}

pyra_config identity_config(pyra_isolation isolation, event_notes *notes)
{
    pyra_config config = small_config(isolation, notes);
    config.backend = PYRA_BACKEND_CUDA;
    config.levels = 1;
    return config;
}

pyra_config idle_config(pyra_isolation isolation)
{
    static const char *const plugins[] = {IDLE_PLUGIN, NULL};
    pyra_config config = identity_config(isolation, NULL);
    config.plugins = plugins;
    config.effects = "idle";
    config.format = PYRA_FORMAT_YUV420P;
    config.levels = 3;
    config.deadline_ns = 60 * NS_PER_S; /* so that no slow frame moves */
    return config;
}

int frames_measured(pyra_engine *engine)
{
    double rounds = 0;
    assert_int_equal(pyra_get_reading(engine, NULL, 0, "rounds", &rounds, NULL), PYRA_OK);
    return (int)rounds / 2;
}

pyra_status refusal(const pyra_config *config, pyra_error *error)
{
    pyra_engine *engine = NULL;
    const pyra_status status = pyra_open(config, &engine, error);
    pyra_close(engine);
    assert_true(status < 0);
    return status;
}

void check_host_frames(pyra_engine *engine, const pyra_config *config)
{
    uint64_t hashes[HOST_FRAMES] = {0};
    hash_stream(engine, HOST_FRAMES, hashes);
    const pyra_image sent = allocate_image(config->width, config->height, config->format);
    for (uint64_t number = 0; number < HOST_FRAMES; number++) {
        fill_frame(&sent, number);
        assert_true(hashes[number] == hash_image(&sent));
    }
    free(sent.data[0]);
    assert_int_equal(stats_of(engine).backend, PYRA_BACKEND_CUDA);
}

device_pair pair_open(pyra_engine *engine, bool is_registered)
{
    CUcontext context;
    assert_int_equal(cuDevicePrimaryCtxRetain(&context, 0), CUDA_SUCCESS);
    assert_int_equal(cuCtxPushCurrent(context), CUDA_SUCCESS);
    device_pair pair;
    const size_t bytes =
        round_up(pyra_cuda_wrap(engine, 0, &pair.input, sizeof pair.input, NULL), 512);
    assert_int_equal(cuMemAlloc(&pair.memory, 2 * bytes), CUDA_SUCCESS);
    char *memory = (char *)pair.memory; /* NOLINT(performance-no-int-to-ptr) */
    pyra_cuda_wrap(engine, 0, &pair.input, sizeof pair.input, memory + bytes);
    pyra_cuda_wrap(engine, PYRA_CUDA_OUTPUT, &pair.output, sizeof pair.output, memory);
    const pyra_cuda_buffer buffers[] = {{memory, bytes}, {memory + bytes, bytes}};
    pyra_error error;
    if (is_registered && pyra_cuda_register(engine, buffers, 2, &error) != PYRA_OK)
        fail_msg("%s", error.message);
    return pair;
}

void pair_close(const device_pair *pair)
{
    CUcontext context;
    assert_int_equal(cuMemFree(pair->memory), CUDA_SUCCESS);
    assert_int_equal(cuCtxPopCurrent(&context), CUDA_SUCCESS);
}

uint32_t check_device_frame(pyra_engine *engine, const device_pair *pair)
{
    static uint64_t seed;
    const pyra_image *input = &pair->input;
    for (int plane = 0; plane < pyra_format_describe(input->format)->plane_count; plane++) {
        const int rows = pyra_plane_rows(input->format, plane, input->height);
        for (ptrdiff_t at = 0; at < rows * input->stride_bytes[plane]; at++)
            ((uint8_t *)input->data[plane])[at] = (uint8_t)next_random(&seed);
    }
    const uint64_t sent = hash_image(input);
    uint32_t flags = 0;
    pyra_error error;
    if (pyra_cuda_process(engine, &input, 1, &pair->output, NULL, &flags, &error) != PYRA_OK)
        fail_msg("%s", error.message);
    assert_true(hash_image(input) == sent);
    for (int plane = 0; plane < pyra_format_describe(input->format)->plane_count; plane++) {
        for (int y = 0; y < pyra_plane_rows(input->format, plane, input->height); y++) {
            const ptrdiff_t row = y * input->stride_bytes[plane];
            assert_memory_equal((char *)pair->output.data[plane] + row,
                                (char *)input->data[plane] + row,
                                pyra_plane_row_bytes(input->format, plane, input->width));
        }
    }
    return flags;
}
