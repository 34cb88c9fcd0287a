/* pyra_process on the caller's own images, as on the CPU without isolation, against copied ones. */
#include "rig.h"
#include "sizes.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define WIDTH 256 /* rows of every format, and of its chroma, need no padding */
#define HEIGHT 38
#define BLANK 0x5a

/* Packed, and `gap_bytes` before a page that cannot be touched. */
typedef struct fenced_image {
    pyra_image image;
    uint8_t *memory;
    size_t bytes; /* up to that page */
} fenced_image;

static size_t page_bytes(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static fenced_image fence(int width, int height, pyra_format format, size_t gap_bytes)
{
    fenced_image made;
    const size_t used_bytes =
        pyra_image_wrap(&made.image, sizeof made.image, width, height, format, NULL) + gap_bytes;
    made.bytes = round_up(used_bytes, page_bytes());
    made.memory = mmap(NULL, made.bytes + page_bytes(), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(made.memory != MAP_FAILED);
    assert_int_equal(mprotect(made.memory + made.bytes, page_bytes(), PROT_NONE), 0);
    memset(made.memory, BLANK, made.bytes);
    pyra_image_wrap(&made.image, sizeof made.image, width, height, format,
                    made.memory + made.bytes - used_bytes);
    return made;
}

static void unfence(const fenced_image *made)
{
    munmap(made->memory, made->bytes + page_bytes());
}

/* The hash of two frames' results. The gap decides the alignment, and with it the way. */
static uint64_t run_fenced(const pyra_config *config, size_t gap_bytes)
{
    pyra_engine *engine = open_engine(config);
    const pyra_format made = config->output_format ? config->output_format : config->format;
    uint64_t hash = 0;
    for (uint64_t number = 0; number < 2; number++) {
        const fenced_image input = fence(config->width, config->height, config->format, gap_bytes),
                           output = fence(config->width, config->height, made, gap_bytes),
                           again = fence(config->width, config->height, made, gap_bytes);
        fill_frame(&input.image, number);
        assert_int_equal(mprotect(input.memory, input.bytes, PROT_READ), 0);
        pyra_error error;
        require(pyra_process(engine, &input.image, &output.image, &error), &error);
        pyra_image_copy(&again.image, &output.image, NULL);
        assert_memory_equal(output.memory, again.memory, output.bytes);
        hash = 3 * hash + hash_image(&output.image);
        unfence(&input);
        unfence(&output);
        unfence(&again);
    }
    pyra_close(engine);
    return hash;
}

static void check_format(pyra_format format, pyra_format output_format, const char *effects)
{
    pyra_config config = small_config(PYRA_ISOLATION_NONE, NULL);
    config.width = WIDTH;
    config.height = HEIGHT;
    config.format = format;
    config.output_format = output_format;
    config.range = PYRA_RANGE_LIMITED;
    config.matrix = PYRA_MATRIX_BT709;
    config.effects = effects;
    config.threads = 2;
    const uint64_t copied = run_fenced(&config, 4);
    if (run_fenced(&config, 0) != copied || run_fenced(&config, 16) != copied)
        fail_msg("%s on %s differs in place", effects, pyra_format_describe(format)->name);
}

static void each_format_gives_the_copied_pixels(void **state)
{
    (void)state;
    for (pyra_format format = 1; pyra_format_describe(format); format++) {
        check_format(format, 0, "detail");
        check_format(format, 0, "clean display");
        check_format(PYRA_FORMAT_RGB24, format, "denoise");
    }
    for (pyra_format format = PYRA_FORMAT_FIRST_RAW; format < PYRA_FORMAT_BAYER_BGGR8; format++)
        check_format(format, PYRA_FORMAT_RGB24, "detail");
}

/* The engine's own rows of this width have the same stride, and the rest of them is padding. */
static void the_pixels_beside_a_crop_stay(void **state)
{
    (void)state;
    pyra_config config = small_config(PYRA_ISOLATION_NONE, NULL);
    config.width = WIDTH - 3;
    pyra_engine *engine = open_engine(&config);
    fenced_image input = fence(WIDTH, config.height, config.format, 0),
                 output = fence(WIDTH, config.height, config.format, 0);
    input.image.width = output.image.width = config.width;
    fill_frame(&input.image, 0);
    pyra_error error;
    require(pyra_process(engine, &input.image, &output.image, &error), &error);
    const uint16_t *samples = output.image.data[0];
    for (int i = 0; i < WIDTH * config.height; i++)
        assert_true(i % WIDTH < config.width || samples[i] == BLANK * 0x101);
    unfence(&input);
    unfence(&output);
    pyra_close(engine);
}

static void two_mappings_of_a_frame_are_one_frame(void **state)
{
    (void)state;
    pyra_config config = small_config(PYRA_ISOLATION_NONE, NULL);
    config.width = WIDTH;
    config.height = 2048;
    config.threads = 2;
    config.effects = "denoise";
    const pyra_image apart = allocate_image(WIDTH, config.height, config.format);
    const size_t bytes = sizeof(uint16_t) * WIDTH * (size_t)config.height;
    const int file = memfd_create("frame", MFD_CLOEXEC);
    assert_int_equal(ftruncate(file, (off_t)bytes), 0);
    pyra_image input = apart, output = apart;
    input.data[0] = mmap(NULL, bytes, PROT_READ, MAP_SHARED, file, 0);
    output.data[0] = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    pyra_engine *engines[] = {open_engine(&config), open_engine(&config)};
    for (uint64_t number = 0; number < 4; number++) {
        fill_frame(&output, number);
        pyra_error error;
        require(pyra_process(engines[0], &input, &apart, &error), &error);
        require(pyra_process(engines[1], &input, &output, &error), &error);
        assert_memory_equal(output.data[0], apart.data[0], bytes);
    }
    pyra_close(engines[0]);
    pyra_close(engines[1]);
    munmap(input.data[0], bytes);
    munmap(output.data[0], bytes);
    close(file);
    free(apart.data[0]);
}

/* Frames this large get threads for their copies, which shows whether there are any. */
static bool is_copied(pyra_config config, size_t gap_bytes, bool is_one_image)
{
    config.width = config.height = 1024;
    config.threads = 4;
    pyra_engine *engine = open_engine(&config);
    const fenced_image input = fence(config.width, config.height, config.format, gap_bytes),
                       output = fence(config.width, config.height, config.format, gap_bytes);
    const int threads = take_census().threads;
    pyra_error error;
    require(pyra_process(engine, &input.image, is_one_image ? &input.image : &output.image, &error),
            &error);
    const bool has_copiers = take_census().threads > threads;
    unfence(&input);
    unfence(&output);
    pyra_close(engine);
    return has_copiers;
}

static void frames_are_copied_only_for_a_reason(void **state)
{
    (void)state;
    const pyra_config plain = small_config(PYRA_ISOLATION_NONE, NULL);
    assert_false(is_copied(plain, 16, false));
    assert_true(is_copied(plain, 2, false));
    assert_true(is_copied(plain, 16, true));
    assert_true(is_copied(small_config(PYRA_ISOLATION_PROCESS, NULL), 16, false));
    pyra_config verified = plain;
    verified.verify_every = 1;
    assert_true(is_copied(verified, 16, false));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_format_gives_the_copied_pixels),
        cmocka_unit_test(the_pixels_beside_a_crop_stay),
        cmocka_unit_test(two_mappings_of_a_frame_are_one_frame),
        cmocka_unit_test(frames_are_copied_only_for_a_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
