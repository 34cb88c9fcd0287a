/* Frames in device memory that is not registered, compared bit for bit with the same frames from
 * the host. They return often enough to be used in place. */
#include "driver.h"
#include "rig.h"
#include "sizes.h"

#include <pyrapipe/cuda.h>

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#define PLACES 80 /* more than an engine remembers */
#define PLACE_BYTES ((size_t)64 << 10)
#define ALL_BYTES (PLACES * PLACE_BYTES)
#define VISITS 6

static pyra_config hardware;
static host_driver driver;
static void *streams[2];
static uint64_t device;
static uint8_t *expected, *pinned; /* mirrors of the device's memory */
static atomic_uint *gate;

typedef struct engine_pair {
    pyra_engine *on_device, *on_host;
} engine_pair;

static void allocate_and_fill(void)
{
    static uint64_t seed;
    for (size_t at = 0; at < ALL_BYTES; at++)
        expected[at] = pinned[at] = (uint8_t)next_random(&seed);
    assert_int_equal(driver.allocate(&device, ALL_BYTES), 0);
    assert_int_equal(driver.upload(device, pinned, ALL_BYTES, streams[0]), 0);
    assert_int_equal(driver.synchronize(), 0);
}

/* All of it, so that a write to an input, to padding or past an output shows. */
static void compare_and_free(void)
{
    assert_int_equal(driver.synchronize(), 0);
    assert_int_equal(driver.download(pinned, device, ALL_BYTES, streams[0]), 0);
    assert_int_equal(driver.synchronize(), 0);
    for (size_t at = 0; at < ALL_BYTES; at++)
        if (pinned[at] != expected[at])
            fail_msg("byte %zu of place %zu differs", at % PLACE_BYTES, at / PLACE_BYTES);
    assert_int_equal(driver.release(device), 0);
}

static engine_pair open_pair(const char *effects, pyra_format format, int width)
{
    pyra_config config = hardware;
    config.width = width;
    config.height = 48;
    config.format = format;
    config.effects = hardware.levels ? "detail" : effects;
    config.isolation = PYRA_ISOLATION_NONE;
    return (engine_pair){open_engine(&config), open_engine(&config)};
}

static void close_pair(engine_pair pair)
{
    assert_int_equal(stats_of(pair.on_device).recoveries, 0);
    pyra_close(pair.on_device);
    pyra_close(pair.on_host);
}

static pyra_image image_at(pyra_engine *engine, int index, uintptr_t address)
{
    pyra_image image;
    void *data = (void *)address; /* NOLINT(performance-no-int-to-ptr) */
    assert_in_range(pyra_cuda_wrap(engine, index, &image, sizeof image, data), 1, PLACE_BYTES);
    return image;
}

static void process(engine_pair pair, size_t from_bytes, size_t to_bytes, void *stream)
{
    pyra_image input = image_at(pair.on_device, 0, device + from_bytes);
    pyra_image output = image_at(pair.on_device, PYRA_CUDA_OUTPUT, device + to_bytes);
    const pyra_image *inputs = &input;
    pyra_error error;
    require(pyra_cuda_process(pair.on_device, &inputs, 1, &output, stream, NULL, &error), &error);

    static _Alignas(512) uint8_t result[PLACE_BYTES];
    const pyra_image aside = image_at(pair.on_host, PYRA_CUDA_OUTPUT, (uintptr_t)result);
    input = image_at(pair.on_host, 0, (uintptr_t)expected + from_bytes);
    output = image_at(pair.on_host, PYRA_CUDA_OUTPUT, (uintptr_t)expected + to_bytes);
    require(pyra_process(pair.on_host, &input, &aside, &error), &error);
    require(pyra_image_copy(&output, &aside, &error), &error);
}

/* Each result is the next input, so a frame that is stale or out of order spoils all later ones. */
static void go_round(engine_pair pair, size_t first, size_t count)
{
    for (size_t i = 0; i < VISITS * count; i++)
        process(pair, (first + i % count) * PLACE_BYTES, (first + (i + 1) % count) * PLACE_BYTES,
                streams[i % 2]);
}

static void a_ring_gives_the_hosts_pixels_and_touches_nothing_else(void **state)
{
    (void)state;
    const char *const chains[] = {"detail", "denoise detail", "clean"};
    const pyra_format formats[] = {PYRA_FORMAT_GRAY16, PYRA_FORMAT_NV12, PYRA_FORMAT_RGB24,
                                   PYRA_FORMAT_BGRA};
    for (size_t i = 0; i < COUNT_OF(chains) * (hardware.levels ? 1 : COUNT_OF(formats)); i++) {
        for (int width = 250; width <= 256; width += 6) { /* with padding, and without */
            const engine_pair pair =
                open_pair(chains[i % COUNT_OF(chains)], formats[i / COUNT_OF(chains)], width);
            allocate_and_fill();
            go_round(pair, 1, 3);
            compare_and_free();
            close_pair(pair);
        }
    }
}

static void an_output_may_overlap_its_input(void **state)
{
    (void)state;
    const engine_pair pair = open_pair("detail", PYRA_FORMAT_GRAY16, 256);
    allocate_and_fill();
    for (size_t i = 0; i < (size_t)3 * VISITS; i++)
        process(pair, PLACE_BYTES, PLACE_BYTES - 4096 + i % 3 * 4096, streams[0]);
    compare_and_free();
    close_pair(pair);
}

static void memory_may_be_freed_between_frames(void **state)
{
    (void)state;
    const engine_pair pair = open_pair("detail", PYRA_FORMAT_NV12, 256);
    for (int round = 0; round < 6; round++) {
        allocate_and_fill();
        go_round(pair, 0, 16);
        compare_and_free();
    }
    close_pair(pair);
}

/* While the stream is held, a new ring displaces buffers whose frames have run, and strangers then
 * come for the places of that ring, whose frames have not. */
static void new_buffers_do_not_hold_up_the_caller(void **state)
{
    (void)state;
    const engine_pair pair = open_pair("detail", PYRA_FORMAT_NV12, 256);
    allocate_and_fill();
    for (size_t first = 2; first < PLACES; first += 2)
        go_round(pair, first, 2);
    assert_int_equal(driver.synchronize(), 0);
    *gate = 0;
    assert_int_equal(host_driver_hold(&driver, (uintptr_t)gate, streams[0]), 0);
    go_round(pair, 0, 2);
    for (size_t place = 2; place < PLACES; place += 2)
        process(pair, place * PLACE_BYTES, (place + 1) * PLACE_BYTES, streams[0]);
    assert_int_not_equal(driver.query(streams[0]), 0);
    *gate = 1;
    compare_and_free();
    close_pair(pair);
}

int main(int argc, char **argv)
{
    if (!choose_hardware(argc, argv, &hardware) || !host_driver_open(&driver)) {
        puts("skipped: no usable CUDA device");
        return 77;
    }
    if (driver.create_stream(&streams[0], 1) || driver.create_stream(&streams[1], 1) ||
        driver.allocate_pinned((void **)&pinned, 2 * ALL_BYTES + 64))
        return 1;
    expected = pinned + ALL_BYTES;
    gate = (atomic_uint *)(expected + ALL_BYTES);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ring_gives_the_hosts_pixels_and_touches_nothing_else),
        cmocka_unit_test(an_output_may_overlap_its_input),
        cmocka_unit_test(memory_may_be_freed_between_frames),
        cmocka_unit_test(new_buffers_do_not_hold_up_the_caller),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
