/* Packed, Bayer and uncalibrated frames through the public API, against plain references. */
#include "driver.h"
#include "rig.h"
#include "sensor_reference.h"
#include "sizes.h"

#include <pyrapipe/cuda.h>

#include <math.h>
#include <stdlib.h>

#define NEUTRAL "detail:gain=1"
static const int sizes[][2] = {{2, 2}, {3, 5}, {9, 4}, {16, 8}, {23, 7}, {MOST_WIDTH, MOST_HEIGHT}};
static pyra_config hardware;

static void use_size(size_t index)
{
    width = sizes[index % COUNT_OF(sizes)][0];
    height = sizes[index % COUNT_OF(sizes)][1];
}

static pyra_engine *open_for(pyra_config config)
{
    config.size = sizeof config;
    config.width = width;
    config.height = height;
    config.backend = hardware.backend;
    config.isolation = config.isolation ? config.isolation : PYRA_ISOLATION_NONE;
    config.effects = config.effects ? config.effects : NEUTRAL;
    return open_engine(&config);
}

/* `wanted` is in units of `white`. */
static void assert_picture(const pyra_image *image, double white, double tolerance)
{
    const pyra_format_info *info = pyra_format_describe(image->format);
    const int channels = info->channels[0].step;
    const double top = info->sample_bytes == 4 ? 1 : (1 << info->bits) - 1;
    EACH_SAMPLE (x, y) {
        for (int c = 0; c < channels; c++) {
            const void *row = (const char *)image->data[0] + y * image->stride_bytes[0];
            const int at = x * channels + c;
            const double got = info->sample_bytes == 1   ? ((const uint8_t *)row)[at]
                               : info->sample_bytes == 2 ? ((const uint16_t *)row)[at]
                                                         : (double)((const float *)row)[at];
            const double exact = wanted[c][y][x] / white * top;
            const double expected = top == 1 ? exact : fmin(fmax(exact, 0), top);
            if (!(fabs(got - expected) <= tolerance))
                fail_msg("%dx%d %s has %g, not %g, at %d,%d in channel %d", width, height,
                         info->name, got, expected, x, y, c);
        }
    }
}

static void assert_gives(pyra_engine *engine, pyra_format from, pyra_format to, double white,
                         double tolerance)
{
    const pyra_image input = image_of(raw, from), output = allocate_image(width, height, to);
    pyra_error error;
    require(pyra_process(engine, &input, &output, &error), &error);
    assert_picture(&output, white, tolerance);
    free(input.data[0]);
    free(output.data[0]);
}

static void packed_formats_are_exact(void **state)
{
    (void)state;
    static const struct {
        const char *name;
        uint8_t bytes[6]; /* of 0x123, 0x2ab, 0x3fe, 0x040 */
        size_t row_bytes; /* of five */
    } formats[] = {{"mono10P", {0x23, 0xad, 0xea, 0x3f, 0x10}, 7},
                   {"MONO12P", {0x23, 0xb1, 0x2a, 0xfe, 0x03, 0x04}, 8},
                   {"Mono12Packed", {0x12, 0xb3, 0x2a, 0x3f, 0x0e, 0x04}, 8},
                   {"y10p", {0x48, 0xaa, 0xff, 0x10, 0x2f}, 10},
                   {"Y12P", {0x12, 0x2a, 0xb3, 0x3f, 0x04, 0x0e}, 9}};
    for (size_t f = 0; f < COUNT_OF(formats); f++) {
        const pyra_format format = pyra_format_from_name(formats[f].name);
        const pyra_format_info *info = pyra_format_describe(format);
        uint8_t bytes[6] = {0};
        for (size_t x = 0; x < 4; x++)
            put_sample(info, bytes, x, (double[]){0x123, 0x2ab, 0x3fe, 0x040}[x]);
        assert_memory_equal(bytes, formats[f].bytes, sizeof bytes);
        assert_int_equal(pyra_plane_row_bytes(format, 0, 5), formats[f].row_bytes);
        for (size_t size = 0; size < COUNT_OF(sizes); size++) {
            use_size(size);
            EACH_SAMPLE (x, y)
                wanted[0][y][x] = raw[y][x] = roll(1 << info->bits);
            pyra_engine *engine = open_for((pyra_config){.format = format, .verify_every = 1});
            assert_gives(engine, format, info->bits == 10 ? PYRA_FORMAT_GRAY10 : PYRA_FORMAT_GRAY12,
                         (1 << info->bits) - 1, 1e-9);
            assert_int_equal(stats_of(engine).mismatches, 0);
            pyra_close(engine);
        }
    }
}

static void check_mosaic(pyra_config config, pyra_bayer bayer)
{
    const int bits = config.bits ? config.bits : pyra_format_describe(config.format)->bits;
    const double white = (1 << bits) - 1, black = (double)config.black_level;
    EACH_SAMPLE (x, y) {
        const double gain = (double)config.white_balance[color_at(bayer, x, y)];
        raw[y][x] = roll(white + 1);
        corrected[y][x] = fmin((raw[y][x] - black) / (white - black) * (gain > 0 ? gain : 1), 1);
    }
    demosaic(corrected, bayer);
    config.threads = 3;
    pyra_engine *engine = open_for(config);
    assert_gives(engine, config.format,
                 config.output_format ? config.output_format
                 : bits == 8          ? PYRA_FORMAT_RGB24
                                      : PYRA_FORMAT_RGB48,
                 1, 0.55);
    pyra_close(engine);
}

static void mosaics_are_filtered_as_in_the_paper(void **state)
{
    (void)state;
    const int storages = PYRA_FORMAT_BAYER_BGGR8 - PYRA_FORMAT_BAYER_RGGB8;
    for (int i = 0; i < 4 * storages; i++) {
        const pyra_format format = (pyra_format)(PYRA_FORMAT_BAYER_RGGB8 + i);
        const pyra_bayer bayer = (pyra_bayer)(PYRA_BAYER_RGGB + i / storages);
        assert_int_equal(pyra_format_from_name(pyra_format_describe(format)->name), format);
        use_size((size_t)i);
        check_mosaic((pyra_config){.format = format}, bayer);
        use_size((size_t)i + 1);
        check_mosaic(
            (pyra_config){.format = format, .black_level = 16, .white_balance = {1.7f, 0, 1.3f}},
            bayer);
    }
    for (size_t i = 0; i < 4 * COUNT_OF(sizes); i++) {
        const pyra_bayer bayer = (pyra_bayer)(PYRA_BAYER_RGGB + i / COUNT_OF(sizes));
        use_size(i);
        check_mosaic((pyra_config){.format = PYRA_FORMAT_GRAY16, .bits = 10, .bayer = bayer},
                     bayer);
        check_mosaic((pyra_config){.format = PYRA_FORMAT_GRAY,
                                   .bayer = bayer,
                                   .output_format = i % 2 ? PYRA_FORMAT_RGB48 : PYRA_FORMAT_RGB24},
                     bayer);
    }
    assert_int_equal(pyra_format_from_name("bayer_gbrg16le"), PYRA_FORMAT_BAYER_GBRG16);
    assert_int_equal(pyra_format_from_name("BayerGR12Packed"), PYRA_FORMAT_BAYER_GRBG12PACKED);
    assert_int_equal(pyra_format_from_name("BayerBG8"), PYRA_FORMAT_BAYER_BGGR8);
    assert_int_equal(pyra_format_from_name("SRGGB10P"), PYRA_FORMAT_BAYER_RGGB10_MIPI);
}

/* Makes up a sensor and a frame, and calibrates the engine for it. */
static pyra_status calibrate(pyra_engine *engine, pyra_format format, pyra_bayer bayer, int given)
{
    make_up_sensor(format, bayer, given);
    const pyra_image images[] = {image_of(dark, format), image_of(flat, PYRA_FORMAT_GRAYF32),
                                 image_of(marks, PYRA_FORMAT_GRAY)};
    const pyra_status status =
        pyra_calibrate(engine, given & DARK ? &images[0] : NULL, given & FLAT ? &images[1] : NULL,
                       given & DEFECTS ? &images[2] : NULL, NULL);
    for (size_t i = 0; i < COUNT_OF(images); i++)
        free(images[i].data[0]);
    return status;
}

static void calibration_follows_its_formula(void **state)
{
    (void)state;
    static const struct {
        pyra_format from, to;
        pyra_bayer bayer;
        double white, tolerance;
    } cases[] = {{PYRA_FORMAT_GRAY, PYRA_FORMAT_GRAY, 0, 255, 0.51},
                 {PYRA_FORMAT_MONO12P, PYRA_FORMAT_GRAY12, 0, 4095, 0.65},
                 {PYRA_FORMAT_MONO12PACKED, PYRA_FORMAT_GRAYF32, 0, 4095, 3e-5},
                 {PYRA_FORMAT_Y10P, PYRA_FORMAT_GRAY10, 0, 1023, 0.55},
                 {PYRA_FORMAT_GRAY14, PYRA_FORMAT_GRAY14, 0, 16383, 0.65},
                 {PYRA_FORMAT_GRAY16, PYRA_FORMAT_GRAY16, 0, 65535, 0.55},
                 {PYRA_FORMAT_GRAYF32, PYRA_FORMAT_GRAYF32, 0, 1, 1e-6},
                 {PYRA_FORMAT_BAYER_GBRG8, PYRA_FORMAT_RGB24, PYRA_BAYER_GBRG, 255, 0.53},
                 {PYRA_FORMAT_BAYER_GRBG10P, PYRA_FORMAT_RGB24, PYRA_BAYER_GRBG, 1023, 0.53}};
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        use_size(COUNT_OF(sizes) - 1 - i % 2);
        const pyra_format from = cases[i / 2].from, to = cases[i / 2].to;
        pyra_engine *engine = open_for(
            (pyra_config){.format = from, .output_format = to, .calibrates = 1, .verify_every = 2});
        for (int given = ALL; given >= 0; given--) {
            assert_int_equal(calibrate(engine, from, cases[i / 2].bayer, given), PYRA_OK);
            assert_gives(engine, from, to, cases[i / 2].white, cases[i / 2].tolerance);
        }
        assert_int_equal(stats_of(engine).mismatches, 0);
        pyra_close(engine);
    }
}

static void submit_raw(pyra_engine *engine)
{
    const pyra_image input = image_of(raw, PYRA_FORMAT_MONO12P);
    pyra_frame *frame = NULL;
    require(pyra_acquire(engine, PYRA_FOREVER, &frame, NULL), NULL);
    require(pyra_image_copy(frame->image, &input, NULL), NULL);
    require(pyra_submit(engine, frame, NULL), NULL);
    free(input.data[0]);
}

static void a_frame_keeps_the_calibration_of_its_submit_through_a_failover(void **state)
{
    (void)state;
    static plane expected[2];
    use_size(4);
    /* After the first, no frame has its tick until the stream is hurried. */
    pyra_engine *engine = open_for((pyra_config){.format = PYRA_FORMAT_MONO12P,
                                                 .calibrates = 1,
                                                 .rate_num = 1,
                                                 .rate_den = 3600,
                                                 .isolation = PYRA_ISOLATION_PROCESS});
    submit_raw(engine);
    pyra_release(engine, receive_frame(engine));
    require(pyra_inject(engine, PYRA_DRILL_KILL, 2, 0, NULL), NULL);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(calibrate(engine, PYRA_FORMAT_MONO12P, 0, ALL), PYRA_OK);
        memcpy(expected[i], wanted[0], sizeof(plane));
        submit_raw(engine);
    }
    assert_int_equal(calibrate(engine, PYRA_FORMAT_MONO12P, 0, ALL), PYRA_AGAIN);
    pyra_finish(engine, PYRA_FINISH_NOW);
    for (int i = 0; i < 2; i++) {
        pyra_frame *frame = receive_frame(engine);
        memcpy(wanted[0], expected[i], sizeof(plane));
        assert_picture(frame->image, 4095, 0.65);
        assert_true(i > 0 || frame->flags & PYRA_FRAME_REPLAYED);
        pyra_release(engine, frame);
    }
    pyra_close(engine);
}

static void overlapping_frames_have_their_own_calibrations(void **state)
{
    (void)state;
    static plane expected[2];
    use_size(5);
    pyra_engine *engine = open_for((pyra_config){.format = PYRA_FORMAT_MONO12P, .calibrates = 1});
    for (int round = 0; round < 4; round++) {
        for (int i = 0; i < 6; i++) {
            if (i % 3 == 0)
                assert_int_equal(calibrate(engine, PYRA_FORMAT_MONO12P, 0, ALL), PYRA_OK);
            memcpy(expected[i / 3], wanted[0], sizeof(plane));
            submit_raw(engine);
        }
        for (int i = 0; i < 6; i++) {
            pyra_frame *frame = receive_frame(engine);
            memcpy(wanted[0], expected[i / 3], sizeof(plane));
            assert_picture(frame->image, 4095, 0.65);
            pyra_release(engine, frame);
        }
    }
    pyra_close(engine);
}

/* On a card, every other one of these drills spoils the table. */
static void verification_covers_the_calibration(void **state)
{
    (void)state;
    use_size(5);
    pyra_engine *engine = open_for((pyra_config){.format = PYRA_FORMAT_MONO12P,
                                                 .calibrates = 1,
                                                 .verify_every = 1,
                                                 .white_balance = {1, 1, 1}});
    assert_int_equal(calibrate(engine, PYRA_FORMAT_MONO12P, 0, ALL), PYRA_OK);
    require(pyra_inject(engine, PYRA_DRILL_CORRUPT, 3, 3, NULL), NULL);
    for (int frame = 0; frame < 13; frame++)
        assert_gives(engine, PYRA_FORMAT_MONO12P, PYRA_FORMAT_GRAY12, 4095, 0.65);
    const pyra_stats stats = stats_of(engine);
    assert_int_equal(stats.mismatches, 4);
    assert_true(hardware.backend != PYRA_BACKEND_CUDA || stats.frames_on_cuda >= 9);
    pyra_close(engine);
}

static void frames_in_device_memory_are_calibrated(void **state)
{
    (void)state;
    use_size(5);
    const size_t half_bytes = 65536;
    host_driver driver;
    uint64_t memory = 0;
    assert_true(host_driver_open(&driver) && driver.allocate(&memory, 2 * half_bytes) == 0);
    for (pyra_isolation how = PYRA_ISOLATION_PROCESS; how <= PYRA_ISOLATION_NONE; how++) {
        pyra_engine *engine =
            open_for((pyra_config){.format = PYRA_FORMAT_Y12P, .calibrates = 1, .isolation = how});
        for (int round = 0; round < 3; round++) {
            assert_int_equal(calibrate(engine, PYRA_FORMAT_Y12P, 0, ALL), PYRA_OK);
            const pyra_image host[] = {image_of(raw, PYRA_FORMAT_Y12P),
                                       allocate_image(width, height, PYRA_FORMAT_GRAY12)};
            pyra_image card[2];
            size_t bytes[2];
            for (size_t i = 0; i < 2; i++)
                bytes[i] = pyra_image_wrap(&card[i], sizeof *card, width, height, host[i].format,
                                           /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
                                           (void *)(memory + i * half_bytes));
            assert_int_equal(driver.upload(memory, host[0].data[0], bytes[0], NULL), 0);
            require(pyra_cuda_process(engine, &(const pyra_image *){card}, 1, card + 1, NULL, NULL,
                                      NULL),
                    NULL);
            assert_int_equal(driver.download(host[1].data[0], memory + half_bytes, bytes[1], NULL),
                             0);
            assert_int_equal(driver.synchronize(), 0);
            assert_picture(host + 1, 4095, 0.65);
            free(host[0].data[0]);
            free(host[1].data[0]);
        }
        pyra_close(engine);
    }
    driver.release(memory);
}

static void a_calibration_outlasts_refusals_and_other_effects(void **state)
{
    (void)state;
    use_size(4);
    pyra_config config = {.size = sizeof config,
                          .width = width,
                          .height = height,
                          .format = PYRA_FORMAT_GRAY12,
                          .effects = "clean display",
                          .calibrates = 1,
                          .isolation = PYRA_ISOLATION_PROCESS};
    pyra_engine *engine = open_for(config);
    assert_int_equal(calibrate(engine, config.format, 0, ALL), PYRA_OK);
    const pyra_image same = image_of(dark, config.format);
    pyra_image narrow = same;
    narrow.width--;
    pyra_error error;
    assert_int_equal(pyra_calibrate(engine, NULL, &narrow, NULL, &error), PYRA_ERROR_ARGUMENT);
    assert_mentions(error.message, "flat image is 22x7");
    assert_int_equal(pyra_calibrate(engine, &same, &same, NULL, &error), PYRA_ERROR_ARGUMENT);
    assert_mentions(error.message, "no pixel is good");
    config.effects = NEUTRAL;
    require(pyra_reconfigure(engine, &config, &error), &error);
    assert_gives(engine, config.format, config.format, 4095, 0.65);
    config.calibrates = 0;
    require(pyra_reconfigure(engine, &config, &error), &error);
    assert_int_equal(pyra_calibrate(engine, &same, NULL, NULL, NULL), PYRA_ERROR_STATE);
    free(same.data[0]);
    pyra_close(engine);
}

static void inputs_of_other_formats_join_a_mosaic(void **state)
{
    (void)state;
    use_size(4);
    EACH_SAMPLE (x, y) {
        raw[y][x] = roll(256);
        dark[y][x] = roll(1024);
        marks[y][x] = 0;
    }
    pyra_engine *engine =
        open_for((pyra_config){.format = PYRA_FORMAT_BAYER_BGGR8,
                               .input_formats = {[1] = PYRA_FORMAT_BAYER_RGGB10P, PYRA_FORMAT_GRAY},
                               .effects = "blend",
                               .isolation = PYRA_ISOLATION_PROCESS});
    for (int mask = 0; mask <= 255; mask += 255) {
        EACH_SAMPLE (x, y)
            marks[y][x] = mask;
        const pyra_image images[] = {
            image_of(raw, PYRA_FORMAT_BAYER_BGGR8), image_of(dark, PYRA_FORMAT_BAYER_RGGB10P),
            image_of(marks, PYRA_FORMAT_GRAY), allocate_image(width, height, PYRA_FORMAT_RGB24)};
        require(pyra_process_many(engine, (const pyra_image *[]){images, images + 1, images + 2}, 3,
                                  images + 3, NULL),
                NULL);
        demosaic(mask ? raw : dark, mask ? PYRA_BAYER_BGGR : PYRA_BAYER_RGGB);
        assert_picture(images + 3, mask ? 255 : 1023, 0.55);
        for (size_t i = 0; i < COUNT_OF(images); i++)
            free(images[i].data[0]);
    }
    pyra_close(engine);
}

static void settings_that_cannot_apply_are_refused(void **state)
{
    (void)state;
    static const struct {
        pyra_config config;
        const char *words;
    } cases[] = {
        {{.format = PYRA_FORMAT_RGB24, .calibrates = 1}, "not rgb24"},
        {{.format = PYRA_FORMAT_GRAY, .white_balance = {2}}, "white balance is for"},
        {{.format = PYRA_FORMAT_BAYER_RGGB8, .white_balance = {NAN}}, "gains up to"},
        {{.format = PYRA_FORMAT_BAYER_RGGB8, .bayer = PYRA_BAYER_BGGR}, "another Bayer"},
        {{.format = PYRA_FORMAT_Y10P, .black_level = 1023}, "black level"},
        {{.format = PYRA_FORMAT_Y10P, .bits = 8}, "always has 10"},
        {{.format = PYRA_FORMAT_GRAY, .output_format = PYRA_FORMAT_Y10P}, "input only"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        pyra_config config = cases[i].config;
        config.size = sizeof config;
        config.width = config.height = 8;
        config.backend = hardware.backend;
        pyra_engine *engine = NULL;
        pyra_error error;
        assert_int_equal(pyra_open(&config, &engine, &error), PYRA_ERROR_ARGUMENT);
        assert_mentions(error.message, cases[i].words);
    }
}

int main(int argc, char **argv)
{
    if (!choose_hardware(argc, argv, &hardware))
        return 77;
    if (hardware.backend != PYRA_BACKEND_CUDA)
        cmocka_set_skip_filter("*device_memory*");
    /* It keeps a card's context, which each of the many engines would otherwise make anew. */
    use_size(0);
    pyra_engine *holder = open_for((pyra_config){.format = PYRA_FORMAT_GRAY});
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packed_formats_are_exact),
        cmocka_unit_test(mosaics_are_filtered_as_in_the_paper),
        cmocka_unit_test(calibration_follows_its_formula),
        cmocka_unit_test(a_frame_keeps_the_calibration_of_its_submit_through_a_failover),
        cmocka_unit_test(overlapping_frames_have_their_own_calibrations),
        cmocka_unit_test(verification_covers_the_calibration),
        cmocka_unit_test(frames_in_device_memory_are_calibrated),
        cmocka_unit_test(a_calibration_outlasts_refusals_and_other_effects),
        cmocka_unit_test(inputs_of_other_formats_join_a_mosaic),
        cmocka_unit_test(settings_that_cannot_apply_are_refused),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pyra_close(holder);
    return failures;
}
