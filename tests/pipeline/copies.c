/* pyra_process on frames large enough for several threads and slices, against streamed ones. */
#include "rig.h"
#include "sizes.h"

#include <signal.h>
#include <stdlib.h>

#define FRAMES 4
#define BLANK 0x5a

static pyra_config hardware;

/* Rows are `spare_bytes` apart, and bottom-up if that is odd. Free `*memory`. */
static pyra_image spread_image(const pyra_config *config, size_t spare_bytes, uint8_t **memory,
                               size_t *bytes)
{
    pyra_image image;
    *bytes =
        pyra_image_wrap(&image, sizeof image, config->width, config->height, config->format, NULL) +
        3 * (size_t)config->height * 2 * spare_bytes;
    uint8_t *at = *memory = memset(malloc(*bytes), BLANK, *bytes);
    for (int plane = 0; plane < pyra_format_describe(image.format)->plane_count; plane++) {
        const ptrdiff_t stride_bytes = image.stride_bytes[plane] + 2 * (ptrdiff_t)spare_bytes;
        const ptrdiff_t rows = pyra_plane_rows(image.format, plane, image.height);
        image.data[plane] = spare_bytes % 2 ? at + (rows - 1) * stride_bytes : at;
        image.stride_bytes[plane] = spare_bytes % 2 ? -stride_bytes : stride_bytes;
        at += rows * stride_bytes;
    }
    return image;
}

/* The whole memory is compared, so that a byte written between rows shows. */
static void check_frame(pyra_engine *engine, const pyra_config *config, uint64_t number,
                        uint64_t hash)
{
    uint8_t *memories[3];
    size_t bytes;
    const pyra_image input = spread_image(config, number * 7, &memories[0], &bytes);
    const pyra_image output = spread_image(config, number / 2 * 5, &memories[1], &bytes);
    const pyra_image again = spread_image(config, number / 2 * 5, &memories[2], &bytes);
    fill_frame(&input, number);
    pyra_error error;
    require(pyra_process(engine, &input, &output, &error), &error);
    assert_true(hash_image(&output) == hash);
    pyra_image_copy(&again, &output, NULL);
    assert_memory_equal(memories[1], memories[2], bytes);
    require(pyra_process(engine, &input, &input, &error), &error);
    assert_true(hash_image(&input) == hash);
    for (size_t i = 0; i < COUNT_OF(memories); i++)
        free(memories[i]);
}

static pyra_config config_for(int width, int height, pyra_format format, pyra_isolation isolation)
{
    pyra_config config = hardware;
    config.width = width;
    config.height = height;
    config.format = format;
    config.isolation = isolation;
    config.threads = 4;
    config.queue_frames = 2;
    return config;
}

static void any_stride_gives_the_streams_pixels(void **state)
{
    (void)state;
    const pyra_config configs[] = {
        config_for(2048, 1024, PYRA_FORMAT_GRAY16, PYRA_ISOLATION_NONE), /* whole slices */
        config_for(1999, 1201, PYRA_FORMAT_YUV420P, PYRA_ISOLATION_PROCESS),
        config_for(32768, 13, PYRA_FORMAT_RGBA64, PYRA_ISOLATION_PROCESS), /* rows span tasks */
    };
    for (const pyra_config *config = configs; config < configs + COUNT_OF(configs); config++) {
        pyra_engine *engine = open_engine(config);
        uint64_t hashes[FRAMES];
        hash_stream(engine, FRAMES, hashes);
        for (uint64_t number = 0; number < FRAMES; number++)
            check_frame(engine, config, number, hashes[number]);
        pyra_close(engine);
    }
}

/* It has been told of the slices, and wakes to a frame that it has lost. */
static void a_stopped_worker_spoils_no_later_frame(void **state)
{
    (void)state;
    const pyra_config config = config_for(1920, 1080, PYRA_FORMAT_GRAY16, PYRA_ISOLATION_PROCESS);
    pyra_engine *engine = open_engine(&config);
    uint64_t hashes[FRAMES];
    hash_stream(engine, FRAMES, hashes);
    for (uint64_t number = 0; number < FRAMES; number++) {
        assert_eventually(stats_of(engine).worker_count == 2);
        const pid_t worker = stats_of(engine).worker_pids[0];
        signal_worker(worker, SIGSTOP);
        check_frame(engine, &config, number, hashes[number]);
        kill(worker, SIGCONT);
    }
    assert_true(stats_of(engine).replayed > 0);
    pyra_close(engine);
}

int main(int argc, char **argv)
{
    if (!choose_hardware(argc, argv, &hardware))
        return 77;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_stride_gives_the_streams_pixels),
        cmocka_unit_test(a_stopped_worker_spoils_no_later_frame),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
