/* The caller's own host buffers, used in place. */
#include "rig.h"
#include "sizes.h"

#include <pyrapipe/cuda.h>

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define RING 6
#define LEAD_BYTES 192 /* so that no frame starts a page */

static pyra_config hardware;

typedef struct ring {
    int file;
    uint8_t *mapping;
    size_t frame_bytes, bytes;
} ring;

static ring ring_open(pyra_engine *engine)
{
    pyra_image image;
    ring self = {.file = memfd_create("camera", MFD_CLOEXEC),
                 .frame_bytes = pyra_wrap(engine, 0, &image, sizeof image, NULL)};
    self.bytes = LEAD_BYTES + RING * self.frame_bytes;
    assert_int_equal(ftruncate(self.file, (off_t)self.bytes), 0);
    self.mapping = mmap(NULL, self.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, self.file, 0);
    assert_true(self.mapping != MAP_FAILED);
    return self;
}

static void ring_close(const ring *self)
{
    munmap(self->mapping, self->bytes);
    close(self->file);
}

static pyra_buffer part_of(const ring *self, size_t first, size_t frames, uint32_t flags)
{
    const size_t offset_bytes = LEAD_BYTES + first * self->frame_bytes;
    return (pyra_buffer){self->mapping + offset_bytes, frames * self->frame_bytes, self->file,
                         flags, offset_bytes};
}

static void lend(pyra_engine *engine, const pyra_buffer *buffers, int count)
{
    pyra_error error;
    require(pyra_lend(engine, buffers, count, &error), &error);
}

static pyra_image image_in(pyra_engine *engine, const ring *self, uint64_t number)
{
    pyra_image image;
    pyra_wrap(engine, 0, &image, sizeof image, part_of(self, number % RING, 1, 0).data);
    fill_frame(&image, number);
    return image;
}

static void submit_image(pyra_engine *engine, const pyra_image *image)
{
    pyra_frame *frame = NULL;
    pyra_error error;
    require(pyra_acquire(engine, PYRA_FOREVER, &frame, &error), &error);
    require(pyra_submit_images(engine, frame, &image, 1, &error), &error);
}

static uint32_t check_result(pyra_engine *engine, uint64_t hash)
{
    pyra_frame *frame = receive_frame(engine);
    const uint32_t flags = frame->flags;
    assert_true(hash_image(frame->image) == hash);
    pyra_release(engine, frame);
    return flags;
}

static pyra_config config_for(int is_isolated)
{
    pyra_config config = hardware;
    config.isolation = is_isolated ? PYRA_ISOLATION_PROCESS : PYRA_ISOLATION_NONE;
    return config;
}

static void expect(pyra_config config, uint64_t count, uint64_t *hashes)
{
    config.rate_num = 0;
    pyra_engine *engine = open_engine(&config);
    hash_stream(engine, count, hashes);
    pyra_close(engine);
}

/* The second frame waits a minute for its tick, and changes meanwhile. */
static void a_lent_input_is_read_where_it_is(void **state)
{
    (void)state;
    for (int is_isolated = 0; is_isolated < 2; is_isolated++) {
        pyra_config config = config_for(is_isolated);
        config.rate_num = 1;
        config.rate_den = 60;
        uint64_t hashes[3];
        expect(config, 3, hashes);
        pyra_engine *engine = open_engine(&config);
        const ring camera = ring_open(engine);
        const pyra_buffer whole = part_of(&camera, 0, RING, 0);
        lend(engine, &whole, 1);
        if (config.backend == PYRA_BACKEND_CUDA) /* which must leave them lent */
            require(pyra_cuda_register(engine, NULL, 0, NULL), NULL);
        const pyra_image first = image_in(engine, &camera, 0),
                         second = image_in(engine, &camera, 1);
        submit_image(engine, &first);
        assert_true(check_result(engine, hashes[0]) & PYRA_FRAME_IN_PLACE);
        submit_image(engine, &second);
        fill_frame(&second, 2);
        pyra_finish(engine, PYRA_FINISH_NOW);
        assert_true(check_result(engine, hashes[2]) & PYRA_FRAME_IN_PLACE);
        pyra_close(engine);
        ring_close(&camera);
    }
}

static void any_other_input_is_copied(void **state)
{
    (void)state;
    for (int is_isolated = 0; is_isolated < 2; is_isolated++) {
        const pyra_config config = config_for(is_isolated);
        uint64_t hashes[RING];
        expect(config, RING, hashes);
        pyra_engine *engine = open_engine(&config);
        const ring camera = ring_open(engine);
        pyra_buffer parts[] = {part_of(&camera, 0, 2, 0), part_of(&camera, 3, 1, 0),
                               part_of(&camera, 4, 1, 0)};
        parts[0].bytes--;
        parts[1].descriptor = -1;
        char path[32];
        (void)snprintf(path, sizeof path, "/proc/self/fd/%d", camera.file);
        parts[2].descriptor = open(path, O_RDONLY | O_CLOEXEC);
        lend(engine, parts, 3);
        close(parts[2].descriptor);
        const bool is_alone = !is_isolated && config.backend == PYRA_BACKEND_CPU;
        const bool in_place[RING] = {true, false, false, is_alone, true, false};
        for (uint64_t number = 0; number < RING; number++) {
            const pyra_image image = image_in(engine, &camera, number);
            submit_image(engine, &image);
            assert_int_equal(!!(check_result(engine, hashes[number]) & PYRA_FRAME_IN_PLACE),
                             in_place[number]);
        }
        pyra_image packed;
        pyra_image_wrap(&packed, sizeof packed, config.width, config.height, config.format,
                        parts[0].data);
        fill_frame(&packed, 0);
        submit_image(engine, &packed);
        assert_false(check_result(engine, hashes[0]) & PYRA_FRAME_IN_PLACE);
        pyra_close(engine);
        ring_close(&camera);
    }
}

/* From the third kill on, the worker that takes over is a successor. */
static void lent_buffers_serve_every_worker_and_leave_nothing_behind(void **state)
{
    (void)state;
    pyra_config config = config_for(true);
    config.queue_frames = 2;
    config.verify_every = 2;
    uint64_t hashes[8];
    expect(config, COUNT_OF(hashes), hashes);
    const census before = take_census();
    pyra_engine *engine = open_engine(&config);
    const ring camera = ring_open(engine), screen = ring_open(engine);
    pyra_buffer parts[1 + RING] = {part_of(&camera, 0, RING, 0)};
    for (size_t i = 0; i < RING; i++)
        parts[1 + i] = part_of(&screen, i, 1, PYRA_BUFFER_OUTPUT);
    lend(engine, parts, 1 + RING);
    for (uint64_t number = 0; number < COUNT_OF(hashes); number++) {
        if (number % 2)
            require(pyra_inject(engine, PYRA_DRILL_KILL, 0, 0, NULL), NULL);
        const pyra_image image = image_in(engine, &camera, number);
        submit_image(engine, &image);
        pyra_frame *frame = receive_frame(engine);
        assert_true(hash_image(frame->image) == hashes[number]);
        assert_in_range((uint8_t *)frame->image->data[0] - screen.mapping, 0, screen.bytes - 1);
        pyra_release(engine, frame);
        assert_eventually(stats_of(engine).recoveries == (number + 1) / 2 &&
                          stats_of(engine).worker_count == 2);
    }
    const pyra_image image = image_in(engine, &camera, 3);
    assert_int_equal(pyra_process(engine, &image, &image, NULL), PYRA_ERROR_STATE);
    lend(engine, parts, 1);
    require(pyra_process(engine, &image, &image, NULL), NULL);
    assert_true(hash_image(&image) == hashes[3]);
    pyra_close(engine);
    ring_close(&camera);
    ring_close(&screen);
    if (config.backend == PYRA_BACKEND_CPU) /* a driver keeps threads and descriptors */
        assert_nothing_leaked(&before);
}

static void lending_keeps_the_effect_state(void **state)
{
    (void)state;
    pyra_config config = config_for(true);
    config.effects = "denoise";
    uint64_t hashes[2];
    expect(config, 2, hashes);
    pyra_engine *engine = open_engine(&config);
    const ring camera = ring_open(engine);
    for (uint64_t number = 0; number < 2; number++) {
        const pyra_buffer whole = part_of(&camera, 0, RING, 0);
        lend(engine, &whole, 1);
        const pyra_image image = image_in(engine, &camera, number);
        submit_image(engine, &image);
        assert_false(check_result(engine, hashes[number]) & PYRA_FRAME_STATE_RESTARTED);
    }
    pyra_close(engine);
    ring_close(&camera);
}

static void a_wrong_buffer_is_refused_with_its_cause(void **state)
{
    (void)state;
    const pyra_config config = config_for(true);
    uint64_t hash;
    expect(config, 1, &hash);
    pyra_engine *engine = open_engine(&config);
    const ring camera = ring_open(engine), other = ring_open(engine);
    const pyra_image image = image_in(engine, &camera, 0);
    const pyra_buffer good = part_of(&camera, 0, 1, 0);
    lend(engine, &good, 1);
    const size_t bytes = good.bytes;
    void *copy = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE, other.file, 0);
    const struct {
        pyra_buffer buffer;
        const char *cause;
    } cases[] = {
        {{NULL, bytes, camera.file, 0, LEAD_BYTES}, "it has 0 bytes"},
        {{good.data, bytes - 1, camera.file, 0, LEAD_BYTES}, "a frame needs"},
        {{good.data, bytes, camera.file, 2, LEAD_BYTES}, "a flag"},
        {{good.data, bytes, 999, 0, LEAD_BYTES}, "999, is not open"},
        {{good.data, bytes, camera.file, 0, camera.bytes - 64}, "ends after its file"},
        {{good.data, bytes, camera.file, 0, UINT64_MAX - 63}, "ends after its file"},
        {{good.data, bytes, other.file, 0, LEAD_BYTES}, "not a shared mapping"},
        {{good.data, bytes, camera.file, 0, 0}, "not a shared mapping"},
        {{other.mapping, bytes, other.file, 0, 4096}, "not a shared mapping"}, /* both are zeros */
        {{copy, bytes, other.file, 0, 0}, "not a shared mapping"},
        {{other.mapping + 2, bytes, other.file, PYRA_BUFFER_OUTPUT, 2}, "a multiple of 64"},
        {{camera.mapping, bytes, camera.file, PYRA_BUFFER_OUTPUT, 0}, "overlaps buffer 0"},
    };
    const int descriptors = take_census().descriptors;
    pyra_error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const pyra_buffer pair[] = {good, cases[i].buffer};
        assert_int_equal(pyra_lend(engine, pair, 2, &error), PYRA_ERROR_ARGUMENT);
        assert_mentions(error.message, "buffer 1 ");
        assert_mentions(error.message, cases[i].cause);
    }
    munmap(copy, bytes);
    assert_int_equal(take_census().descriptors, descriptors);
    assert_int_equal(pyra_lend(engine, &good, PYRA_MAX_BUFFERS + 1, NULL), PYRA_ERROR_ARGUMENT);

    pyra_frame *frame = NULL;
    require(pyra_acquire(engine, 0, &frame, NULL), NULL);
    assert_int_equal(pyra_lend(engine, NULL, 0, NULL), PYRA_AGAIN);
    pyra_image narrow = image;
    narrow.width--;
    const pyra_image *inputs[] = {&narrow, &image};
    assert_int_equal(pyra_submit_images(engine, frame, inputs, 1, &error), PYRA_ERROR_ARGUMENT);
    assert_mentions(error.message, "the engine is set for 37x23");
    require(pyra_submit_images(engine, frame, inputs + 1, 1, &error), &error);
    assert_true(check_result(engine, hash) & PYRA_FRAME_IN_PLACE);
    pyra_close(engine);
    ring_close(&camera);
    ring_close(&other);
}

int main(int argc, char **argv)
{
    if (!choose_hardware(argc, argv, &hardware))
        return 77;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lent_input_is_read_where_it_is),
        cmocka_unit_test(any_other_input_is_copied),
        cmocka_unit_test(lent_buffers_serve_every_worker_and_leave_nothing_behind),
        cmocka_unit_test(lending_keeps_the_effect_state),
        cmocka_unit_test(a_wrong_buffer_is_refused_with_its_cause),
    };
    if (hardware.levels)
        cmocka_set_skip_filter("*effect_state");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
