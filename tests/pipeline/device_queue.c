/* Streamed frames in device memory, compared bit for bit with the same frames from the host. It has
 * one deliberate device fault. */
#include "driver.h"
#include "rig.h"
#include "sizes.h"

#include <pyrapipe/cuda.h>

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define FRAMES 24
#define REGISTERED 16 /* of the frames; the rest are copied */
#define QUEUE 6
#define WIDTH 1280
#define HEIGHT 720
#define FRAME_BYTES ((size_t)WIDTH * HEIGHT * 2)

static pyra_config hardware;
static host_driver driver;
static void *streams[2];
static uint64_t device;
static uint8_t *pinned; /* the inputs, and then the outputs, as on the device */
static atomic_uint *gate;

static size_t offset_of(uint64_t number, bool is_output)
{
    return (is_output * FRAMES + number) * FRAME_BYTES;
}

static pyra_image image_of(uintptr_t memory, uint64_t number, bool is_output)
{
    pyra_image image;
    pyra_image_wrap(&image, sizeof image, WIDTH, HEIGHT, PYRA_FORMAT_GRAY16,
                    (void *)(memory + offset_of(number, is_output))); /* NOLINT(*-no-int-to-ptr) */
    return image;
}

static pyra_config config_for(int is_isolated, const char *effects)
{
    pyra_config config = hardware;
    config.width = WIDTH;
    config.height = HEIGHT;
    config.effects = effects;
    config.isolation = is_isolated ? PYRA_ISOLATION_PROCESS : PYRA_ISOLATION_NONE;
    config.queue_frames = QUEUE;
    return config;
}

/* The device starts with frames that must not be used. */
static pyra_engine *open_queue(const pyra_config *config)
{
    memset(pinned + offset_of(0, true), 0x5a, FRAMES * FRAME_BYTES);
    pyra_cuda_buffer buffers[2 * REGISTERED];
    for (uint64_t i = 0; i < COUNT_OF(buffers); i++)
        buffers[i] = (pyra_cuda_buffer){image_of(device, i / 2, i % 2).data[0], FRAME_BYTES};
    for (int half = 0; half < 2; half++)
        assert_int_equal(driver.upload(device + offset_of(0, half), pinned + offset_of(0, true),
                                       FRAMES * FRAME_BYTES, streams[0]),
                         0);
    assert_int_equal(driver.synchronize(), 0);
    pyra_engine *engine = open_engine(config);
    pyra_error error;
    require(pyra_cuda_register_queue(engine, buffers, COUNT_OF(buffers), &error), &error);
    return engine;
}

/* Neighbours differ in their parameters at times, and so must not overlap. */
static void vary_parameters(pyra_engine *engine, uint64_t number)
{
    const double gain = number == 9 || number == 11 ? 5 : 2;
    require(pyra_set_values(engine, 0, "gain", &gain, 1, NULL), NULL);
}

static void upload(uint64_t number, void *stream)
{
    const size_t at = offset_of(number, false);
    assert_int_equal(driver.upload(device + at, pinned + at, FRAME_BYTES, stream), 0);
}

static void download(uint64_t number, void *stream)
{
    const size_t at = offset_of(number, true);
    assert_int_equal(driver.download(pinned + at, device + at, FRAME_BYTES, stream), 0);
}

static bool comes_from_host(uint64_t number)
{
    return number == 13 || number == 20;
}

static void submit(pyra_engine *engine, uint64_t number, void *output_stream)
{
    const bool on_host = comes_from_host(number);
    const pyra_image input = image_of(on_host ? (uintptr_t)pinned : device, number, false);
    const pyra_image output = image_of(device, number, true), *inputs = &input;
    pyra_frame *frame = NULL;
    pyra_error error;
    require(pyra_acquire(engine, 0, &frame, &error), &error);
    frame->tag = number;
    vary_parameters(engine, number);
    upload(number, streams[0]);
    require(on_host ? pyra_submit_images(engine, frame, &inputs, 1, &error)
                    : pyra_cuda_submit(engine, frame, &inputs, 1, &output, streams[0],
                                       output_stream, &error),
            &error);
}

static uint64_t receive(pyra_engine *engine, void *output_stream)
{
    pyra_frame *frame = receive_frame(engine);
    const uint64_t number = frame->tag;
    const pyra_image on_host = image_of((uintptr_t)pinned, number, true);
    if (comes_from_host(number)) {
        pyra_image_copy(&on_host, frame->image, NULL);
    } else {
        assert_ptr_equal(frame->image->data[0], image_of(device, number, true).data[0]);
        download(number, output_stream);
    }
    pyra_release(engine, frame);
    return number;
}

static void check_outputs(pyra_config config, uint32_t absent)
{
    assert_int_equal(driver.synchronize(), 0);
    config.isolation = PYRA_ISOLATION_NONE;
    config.rate_num = 0;
    pyra_engine *engine = open_engine(&config);
    const pyra_image expected = allocate_image(WIDTH, HEIGHT, PYRA_FORMAT_GRAY16);
    for (uint64_t number = 0; number < FRAMES; number++) {
        const pyra_image input = image_of((uintptr_t)pinned, number, false);
        vary_parameters(engine, number);
        require(pyra_process(engine, &input, &expected, NULL), NULL);
        if (!(absent >> number & 1) &&
            memcmp(expected.data[0], pinned + offset_of(number, true), FRAME_BYTES) != 0)
            fail_msg("frame %d of %s differs", (int)number, config.effects);
    }
    free(expected.data[0]);
    pyra_close(engine);
}

static void hold_stream(void *stream)
{
    *gate = 0;
    assert_int_equal(host_driver_hold(&driver, (uintptr_t)gate, stream), 0);
}

static void stream_from(pyra_engine *engine, uint64_t submitted, void *output_stream)
{
    for (uint64_t received = 0; received < FRAMES; received++) {
        while (submitted < SMALLER(received + QUEUE, FRAMES))
            submit(engine, submitted++, output_stream);
        assert_int_equal(receive(engine, output_stream), received);
    }
}

static void frames_follow_their_streams_without_holding_up_the_caller(void **state)
{
    (void)state;
    const char *const chains[] = {"detail", "detail denoise", "detail clean"};
    for (int variant = 0; variant < (hardware.levels ? 8 : 12); variant++) {
        pyra_config config = config_for(variant & 1, chains[hardware.levels ? 0 : variant / 4]);
        config.hang_timeout_ns = 300 * NS_PER_MS;
        config.verify_every = variant / 2 == 2 ? 3 : 0;
        config.rate_num = variant / 2 == 3 ? 2000 : 0;
        config.deadline_ns = 60 * NS_PER_S;
        void *output_stream = streams[variant / 2 % 2];
        pyra_engine *engine = open_queue(&config);
        hold_stream(streams[0]);
        for (uint64_t number = 0; number < QUEUE; number++)
            submit(engine, number, output_stream);
        pyra_frame *frame = NULL;
        sleep_ms(variant == 1 ? 700 : 20); /* which is no hang of the worker's */
        assert_int_equal(pyra_acquire(engine, 0, &frame, NULL), PYRA_AGAIN);
        if (variant & 1 || config.verify_every)
            assert_int_equal(pyra_receive(engine, 0, &frame, NULL), PYRA_AGAIN);
        assert_int_not_equal(driver.query(streams[0]), 0);
        *gate = 1;
        stream_from(engine, QUEUE, output_stream);
        const pyra_stats stats = stats_of(engine);
        assert_int_equal(stats.recoveries + stats.mismatches + stats.frames_on_cpu, 0);
        assert_int_equal(stats.frames_out, FRAMES);
        pyra_close(engine);
        check_outputs(config, 0);
    }
}

/* They share state, and in turn the buffers that stand in for unregistered ones. */
static void single_frames_keep_their_order_across_streams(void **state)
{
    (void)state;
    const pyra_config config = config_for(false, hardware.levels ? "detail" : "detail denoise");
    for (int has_queue = 0; has_queue < 2; has_queue++) {
        pyra_engine *engine = open_queue(&config);
        if (!has_queue)
            require(pyra_cuda_register(engine, NULL, 0, NULL), NULL);
        for (uint64_t number = 0; number < FRAMES; number++) {
            const pyra_image input = image_of(device, number, false), *inputs = &input;
            const pyra_image output = image_of(device, number, true);
            void *stream = streams[number % 2];
            if (number == 2)
                hold_stream(stream);
            *gate |= number == 8;
            vary_parameters(engine, number);
            upload(number, stream);
            require(pyra_cuda_process(engine, &inputs, 1, &output, stream, NULL, NULL), NULL);
            download(number, stream);
        }
        pyra_close(engine);
        check_outputs(config, 0);
    }
}

static void a_fault_loses_none_of_the_frames_under_way(void **state)
{
    (void)state;
    const pyra_config config = config_for(true, "detail");
    pyra_engine *engine = open_queue(&config);
    require(pyra_inject(engine, PYRA_DRILL_KILL, 4, 0, NULL), NULL);
    require(pyra_inject(engine, PYRA_DRILL_TRAP, 18, 0, NULL), NULL);
    stream_from(engine, 0, streams[1]);
    assert_eventually(stats_of(engine).recoveries == 2);
    pyra_close(engine);
    check_outputs(config, 0);
}

static void a_full_queue_drops_frames_that_are_still_on_their_way(void **state)
{
    (void)state;
    pyra_config config = config_for(true, "detail");
    config.overrun = PYRA_OVERRUN_DROP_OLDEST;
    pyra_engine *engine = open_queue(&config);
    hold_stream(streams[0]);
    const uint64_t count = 2 * QUEUE + 1; /* none of them from the host */
    for (uint64_t number = 0; number < count; number++)
        submit(engine, number, streams[1]);
    *gate = 1;
    uint32_t received = 0;
    for (uint64_t number = count - QUEUE; number < count; number++) {
        assert_int_equal(receive(engine, streams[1]), number);
        received |= 1U << number;
    }
    assert_int_equal(stats_of(engine).dropped, count - QUEUE);
    pyra_close(engine);
    check_outputs(config, ~received);
}

static void a_stalled_consumer_still_gets_the_newest_frame(void **state)
{
    (void)state;
    pyra_config config = config_for(false, "detail");
    config.overrun = PYRA_OVERRUN_DROP_OLDEST;
    config.queue_frames = 2;
    pyra_engine *engine = open_queue(&config);
    require(pyra_lend(engine, NULL, 0, NULL), NULL); /* which must leave the queue registered */
    for (uint64_t number = 0; number < 6; number++) {
        submit(engine, number, streams[0]);
        assert_eventually(stats_of(engine).frames_out > 0);
    }
    assert_int_equal(receive(engine, streams[0]), 0);
    assert_int_equal(receive(engine, streams[0]), 5);
    pyra_close(engine);
}

static void a_wrong_call_is_refused_and_keeps_the_loan(void **state)
{
    (void)state;
    const pyra_config config = config_for(true, "detail");
    pyra_engine *engine = open_engine(&config);
    const pyra_image input = image_of(device, 0, false), *inputs = &input;
    pyra_image output = image_of(device, 0, true);
    pyra_frame *frame = NULL;
    pyra_error error;
    require(pyra_acquire(engine, 0, &frame, NULL), NULL);
    assert_int_equal(pyra_cuda_submit(engine, frame, &inputs, 1, &output, NULL, NULL, &error),
                     PYRA_ERROR_STATE);
    assert_mentions(error.message, "pyra_cuda_register_queue");
    assert_int_equal(pyra_cuda_register_queue(engine, NULL, 0, NULL), PYRA_AGAIN);
    pyra_release(engine, frame);

    require(pyra_cuda_register_queue(engine, NULL, 0, &error), &error);
    require(pyra_acquire(engine, 0, &frame, NULL), NULL);
    output.height--;
    assert_int_equal(pyra_cuda_submit(engine, frame, &inputs, 1, &output, NULL, NULL, &error),
                     PYRA_ERROR_ARGUMENT);
    assert_mentions(error.message, "the output image is 1280x719");
    output.height++;
    require(pyra_cuda_submit(engine, frame, &inputs, 1, &output, NULL, NULL, &error), &error);
    assert_int_equal(pyra_cuda_submit(engine, frame, &inputs, 1, &output, NULL, NULL, NULL),
                     PYRA_ERROR_ARGUMENT);
    pyra_close(engine); /* with the frame under way */
}

int main(int argc, char **argv)
{
    if (!choose_hardware(argc, argv, &hardware) || !host_driver_open(&driver)) {
        puts("skipped: no usable CUDA device");
        return 77;
    }
    const size_t bytes = offset_of(FRAMES, true);
    if (driver.create_stream(&streams[0], 1) || driver.create_stream(&streams[1], 1) ||
        driver.allocate(&device, bytes) || driver.allocate_pinned((void **)&pinned, bytes + 64))
        return 1;
    gate = (atomic_uint *)(pinned + bytes);
    for (uint64_t number = 0; number < FRAMES; number++) {
        const pyra_image input = image_of((uintptr_t)pinned, number, false);
        fill_frame(&input, number);
    }
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_follow_their_streams_without_holding_up_the_caller),
        cmocka_unit_test(single_frames_keep_their_order_across_streams),
        cmocka_unit_test(a_fault_loses_none_of_the_frames_under_way),
        cmocka_unit_test(a_full_queue_drops_frames_that_are_still_on_their_way),
        cmocka_unit_test(a_stalled_consumer_still_gets_the_newest_frame),
        cmocka_unit_test(a_wrong_call_is_refused_and_keeps_the_loan),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
