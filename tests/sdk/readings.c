/* pyra_reading_query and pyra_get_reading, in this process and through a worker. */
#include "bed.h"
#include "driver.h"
#include "sizes.h"

#include <pyrapipe/cuda.h>

static const pyra_isolation isolations[] = {PYRA_ISOLATION_NONE, PYRA_ISOLATION_PROCESS};

static pyra_config isolated_config(const char *effects, pyra_isolation isolation)
{
    pyra_config config = sdk_config(effects, 64, 23, PYRA_FORMAT_GRAY);
    config.isolation = isolation;
    return config;
}

static double reading_of(pyra_engine *engine, const pyra_frame *frame, int step, const char *name)
{
    double value = 0;
    assert_int_equal(pyra_get_reading(engine, frame, step, name, &value, NULL), PYRA_OK);
    return value;
}

static void assert_no_reading_yet(pyra_engine *engine, int step)
{
    double value = 7;
    assert_int_equal(pyra_get_reading(engine, NULL, step, "total", &value, NULL), PYRA_AGAIN);
    assert_near(value, 7, 0);
}

static void submit_flat(pyra_engine *engine, int code)
{
    pyra_frame *frame = NULL;
    assert_int_equal(pyra_acquire(engine, 60 * NS_PER_S, &frame, NULL), PYRA_OK);
    fill_plane(frame->image, 0, code);
    assert_int_equal(pyra_submit(engine, frame, NULL), PYRA_OK);
}

static void the_list_is_known_before_any_frame(void **state)
{
    (void)state;
    pyra_config config = sdk_config("expose detail census", 8, 8, PYRA_FORMAT_GRAY16);
    config.bits = 12;
    pyra_engine *engine = open_engine(&config);
    pyra_reading_info info = {.size = sizeof info};
    assert_int_equal(pyra_reading_query(engine, 0, &info, NULL), PYRA_OK);
    assert_true(info.size == sizeof info && info.step == 0 && info.codes_per_unit == 0);
    assert_string_equal(info.effect, "expose");
    assert_string_equal(info.name, "gain");
    assert_int_equal(pyra_reading_query(engine, 4, &info, NULL), PYRA_OK);
    assert_true(info.step == 2 && info.codes_per_unit == 4095);
    assert_string_equal(info.name, "average");
    assert_string_equal(info.help, "of luma");
    assert_int_equal(pyra_reading_query(engine, 8, &info, NULL), PYRA_OK);
    assert_int_equal(pyra_reading_query(engine, 9, &info, NULL), PYRA_END);

    config.format = PYRA_FORMAT_GRAYF32;
    config.bits = 0;
    assert_int_equal(pyra_reconfigure(engine, &config, NULL), PYRA_OK);
    assert_int_equal(pyra_reading_query(engine, 4, &info, NULL), PYRA_OK);
    assert_near(info.codes_per_unit, 0, 0);

    struct {
        pyra_reading_info known;
        int newer;
    } grown = {.known.size = sizeof grown, .newer = 1};
    assert_int_equal(pyra_reading_query(engine, 0, &grown.known, NULL), PYRA_OK);
    assert_true(grown.known.size == sizeof grown && grown.newer == 0);

    config.effects = "detail";
    assert_int_equal(pyra_reconfigure(engine, &config, NULL), PYRA_OK);
    assert_int_equal(pyra_reading_query(engine, 0, &info, NULL), PYRA_END);
    pyra_close(engine);
}

static void the_latest_readings_come_with_a_frame_and_go_with_the_chain(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(isolations); i++) {
        /* recall is several steps in the plan, and shows the last frame. */
        pyra_config config = isolated_config("census recall census", isolations[i]);
        const test_bed bed = bed_open(config);
        assert_no_reading_yet(bed.engine, 2);
        fill_plane(&bed.input, 0, 204);
        bed_process(&bed);
        assert_near(reading_of(bed.engine, NULL, 0, "average"), 0.8, 2e-6);
        assert_near(reading_of(bed.engine, NULL, 2, "Average"), 0, 0);
        assert_near(reading_of(bed.engine, NULL, 2, "total"), 64 * 23, 0);

        config.effects = "no-such-effect";
        assert_true(pyra_reconfigure(bed.engine, &config, NULL) < 0);
        assert_near(reading_of(bed.engine, NULL, 0, "average"), 0.8, 2e-6);

        config.effects = "detail detail detail detail detail detail detail census";
        assert_int_equal(pyra_reconfigure(bed.engine, &config, NULL), PYRA_OK);
        assert_no_reading_yet(bed.engine, 7);
        bed_process(&bed);
        assert_near(reading_of(bed.engine, NULL, 7, "late_level"), 1 + 96.0 / 480, 1e-6);
        bed_close(&bed);
    }
}

static void a_held_frame_keeps_its_own_readings(void **state)
{
    (void)state;
    enum { HELD = 6 };
    for (size_t i = 0; i < COUNT_OF(isolations); i++) {
        const test_bed bed = bed_open(isolated_config("census", isolations[i]));
        pyra_frame *held[HELD];
        for (int n = 0; n < HELD; n++)
            submit_flat(bed.engine, 10 * n);
        assert_eventually(stats_of(bed.engine).frames_out == HELD);
        assert_near(bed_reading(&bed, "frames"), HELD, 0);
        for (int n = 0; n < HELD; n++)
            held[n] = receive_frame(bed.engine);
        for (int n = 0; n < HELD; n++) {
            assert_near(reading_of(bed.engine, held[n], 0, "frames"), n + 1, 0);
            assert_near(reading_of(bed.engine, held[n], 0, "quantile"), 10 * n + 0.5, 1e-4);
        }
        bed_close(&bed);
    }
}

static void a_repeat_has_the_readings_of_the_frame_that_it_shows(void **state)
{
    (void)state;
    pyra_config config = isolated_config("census", PYRA_ISOLATION_NONE);
    config.rate_num = 200;
    config.underrun = PYRA_UNDERRUN_REPEAT;
    const test_bed bed = bed_open(config);
    submit_flat(bed.engine, 77);
    pyra_release(bed.engine, receive_frame(bed.engine));
    const pyra_frame *repeat = receive_frame(bed.engine);
    assert_true(repeat->flags & PYRA_FRAME_REPEATED);
    assert_near(reading_of(bed.engine, repeat, 0, "quantile"), 77.5, 1e-4);
    bed_close(&bed);
}

static void a_replayed_frame_has_the_readings_of_its_winner(void **state)
{
    (void)state;
    pyra_config config = isolated_config("census", PYRA_ISOLATION_PROCESS);
    config.no_standby = 0; /* or the CPU would cover for a card before the first checkpoint */
    pyra_engine *engine = open_engine(&config);
    submit_flat(engine, 1);
    pyra_release(engine, receive_frame(engine));
    assert_int_equal(pyra_inject(engine, PYRA_DRILL_KILL, 0, 0, NULL), PYRA_OK);
    submit_flat(engine, 2);
    const pyra_frame *frame = receive_frame(engine);
    assert_true(frame->flags & PYRA_FRAME_REPLAYED);
    assert_near(reading_of(engine, frame, 0, "frames"), 2, 0);
    assert_near(reading_of(engine, frame, 0, "quantile"), 2.5, 1e-4);
    pyra_close(engine);
}

static void assert_wrong(pyra_engine *engine, const pyra_frame *frame, int step, const char *name,
                         const char *part)
{
    double value = 0;
    pyra_error error;
    assert_int_equal(pyra_get_reading(engine, frame, step, name, &value, &error),
                     PYRA_ERROR_ARGUMENT);
    assert_mentions(error.message, part);
}

static void a_wrong_question_is_an_error_even_before_a_frame(void **state)
{
    (void)state;
    const test_bed bed = bed_open(isolated_config("census detail", PYRA_ISOLATION_NONE));
    assert_wrong(NULL, NULL, 0, "total", "`engine` is NULL");
    assert_wrong(bed.engine, NULL, -1, "total", "no step -1");
    assert_wrong(bed.engine, NULL, 2, "total", "no step 2");
    assert_wrong(bed.engine, NULL, 0, "tota", "census has no reading \"tota\"");
    assert_wrong(bed.engine, NULL, 1, "total", "detail has no reading");
    assert_wrong(bed.engine, NULL, 0, NULL, "NULL");
    assert_int_equal(pyra_get_reading(bed.engine, NULL, 0, "total", NULL, NULL),
                     PYRA_ERROR_ARGUMENT);

    pyra_frame *frame = NULL;
    assert_int_equal(pyra_acquire(bed.engine, 0, &frame, NULL), PYRA_OK);
    assert_wrong(bed.engine, frame, 0, "total", "pyra_receive");
    pyra_release(bed.engine, frame);
    submit_flat(bed.engine, 0);
    frame = receive_frame(bed.engine);
    pyra_release(bed.engine, frame);
    assert_wrong(bed.engine, frame, 0, "total", "pyra_receive");

    pyra_reading_info info = {0};
    assert_int_equal(pyra_reading_query(bed.engine, 0, NULL, NULL), PYRA_ERROR_ARGUMENT);
    assert_int_equal(pyra_reading_query(bed.engine, 0, &info, NULL), PYRA_ERROR_ARGUMENT);
    info.size = sizeof info;
    assert_int_equal(pyra_reading_query(bed.engine, -1, &info, NULL), PYRA_ERROR_ARGUMENT);
    bed_close(&bed);
}

/* A frame that is only queued may have no readings yet, or an earlier frame's, but no others. */
static void frames_on_the_card_have_readings(void **state)
{
    (void)state;
    host_driver driver;
    uint8_t pixels[16384];
    uint64_t address = 0;
    memset(pixels, 77, sizeof pixels);
    assert_true(host_driver_open(&driver) && driver.allocate(&address, 2 * sizeof pixels) == 0);
    assert_true(driver.upload(address, pixels, sizeof pixels, NULL) == 0 &&
                driver.synchronize() == 0);
    uint8_t *memory = (uint8_t *)address; /* NOLINT(performance-no-int-to-ptr) */
    for (size_t i = 0; i < COUNT_OF(isolations); i++) {
        const test_bed bed = bed_open(isolated_config("census", isolations[i]));
        pyra_image image, result;
        const pyra_image *input = &image;
        assert_in_range(pyra_cuda_wrap(bed.engine, 0, &image, sizeof image, memory), 1,
                        sizeof pixels);
        pyra_cuda_wrap(bed.engine, PYRA_CUDA_OUTPUT, &result, sizeof result,
                       memory + sizeof pixels);
        for (int frame = 1; frame <= 5; frame++) {
            pyra_error error;
            require(pyra_cuda_process(bed.engine, &input, 1, &result, NULL, NULL, &error), &error);
            assert_int_equal(driver.synchronize(), 0);
            const bool is_queued = isolations[i] == PYRA_ISOLATION_NONE;
            double frames = 0;
            if (pyra_get_reading(bed.engine, NULL, 0, "frames", &frames, NULL) == PYRA_AGAIN) {
                assert_true(is_queued && frame == 1);
                continue;
            }
            assert_in_range((int)frames, frame - is_queued, frame);
            assert_near(bed_reading(&bed, "quantile"), 77.5, 1e-4);
        }
        bed_close(&bed);
    }
    driver.release(address);
}

int run_reading_cases(void)
{
    const struct CMUnitTest readings[] = {
        cmocka_unit_test(the_list_is_known_before_any_frame),
        cmocka_unit_test(the_latest_readings_come_with_a_frame_and_go_with_the_chain),
        cmocka_unit_test(a_held_frame_keeps_its_own_readings),
        cmocka_unit_test(a_repeat_has_the_readings_of_the_frame_that_it_shows),
        cmocka_unit_test(a_replayed_frame_has_the_readings_of_its_winner),
        cmocka_unit_test(a_wrong_question_is_an_error_even_before_a_frame),
    };
    const struct CMUnitTest on_the_card[] = {cmocka_unit_test(frames_on_the_card_have_readings)};
    const int failures = cmocka_run_group_tests(readings, NULL, NULL);
    return backend_under_test == PYRA_BACKEND_CUDA
               ? failures + cmocka_run_group_tests(on_the_card, NULL, NULL)
               : failures;
}
