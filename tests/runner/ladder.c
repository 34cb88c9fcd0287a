/* Cheaper frames: which plans there are, and that each keeps the tone of the whole chain. */
#include "protocol.h"
#include "rig.h"
#include "station.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

static pyra_catalog *catalog;
static workload work;
static runner_station station;
static int ends[2];

static pyra_config config_for(const char *effects, pyra_format format)
{
    pyra_config config = small_config(PYRA_ISOLATION_NONE, NULL);
    config.width = 203;
    config.height = 131;
    config.format = format;
    config.effects = effects;
    config.range = PYRA_RANGE_LIMITED;
    config.matrix = PYRA_MATRIX_BT709;
    config.threads = 2;
    config.deadline_ns = 1;
    config.if_late = PYRA_IF_LATE_REDUCE;
    return config;
}

static void open_cover(const char *effects, pyra_format format)
{
    const pyra_config config = config_for(effects, format);
    effect_chain chain;
    pyra_error error;
    require(chain_parse(&chain, catalog, effects, &error), &error);
    require(workload_create(&work, &config, &chain, &(workload_extras){0}, &error), &error);
    require(ladder_constants(&work.ladder, &work.plan, &chain,
                             frame_memory_constants(&work.memory, 0), &error),
            &error);
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends), 0);
    station = (runner_station){.work = &work};
    require(station_open(&station, false, true, ends[1], &error), &error);
}

static void close_cover(void)
{
    station_close(&station);
    workload_free(&work);
    close(ends[0]);
    close(ends[1]);
}

static pyra_image input_image(int index)
{
    return layout_image(&work.plan.inputs[index], frame_memory_input(&work.memory, 0));
}

static pyra_image output_image(void)
{
    return layout_image(&work.plan.output, frame_memory_output(&work.memory, 0));
}

static state_report run(int rung, state_source source, bool restarts)
{
    const backend_job job = {
        .input = frame_memory_input(&work.memory, 0),
        .constants = frame_memory_constants(&work.memory, 0),
        .output = memset(frame_memory_output(&work.memory, 0), 0, work.plan.output_bytes),
        .restart_state = restarts,
        .source = source};
    require(station_start(&station, &job, rung, NULL), NULL);
    runner_answer done;
    int file = -1;
    require(answer_receive(ends[0], &done, &file), NULL);
    return done.state;
}

/* Of the samples in a band of rows of one plane, on the scale from 0 to 1. */
static double brightness(int plane, int band)
{
    const pyra_image image = output_image();
    const pyra_format_info *info = pyra_format_describe(image.format);
    const size_t count =
        pyra_plane_row_bytes(image.format, plane, image.width & ~1) / info->sample_bytes;
    const int rows = pyra_plane_rows(image.format, plane, image.height) / 4;
    double sum = 0;
    for (int y = (band + 1) * rows - 1; y >= band * rows; y--) {
        const void *row = (const char *)image.data[plane] + y * image.stride_bytes[plane];
        for (size_t x = 0; x < count; x++)
            sum += info->sample_bytes == 1   ? ((const uint8_t *)row)[x] / 255.0
                   : info->sample_bytes == 2 ? ((const uint16_t *)row)[x] / 65535.0
                                             : (double)((const float *)row)[x];
    }
    return sum / (double)count / rows;
}

static void each_rung_keeps_the_tone(void **state)
{
    (void)state;
    static const struct {
        const char *effects;
        pyra_format format;
        int rungs;
    } cases[] = {{"detail", PYRA_FORMAT_BGRA, 2},
                 {"denoise detail", PYRA_FORMAT_NV12, 3},
                 {"clean display", PYRA_FORMAT_GRAY16, 3},
                 {"clean display detail", PYRA_FORMAT_YUV420P, 4},
                 {"tonemap:range=0.5", PYRA_FORMAT_RGB48, 2},
                 {"tonemap:range=0.5", PYRA_FORMAT_YUYV422, 2},
                 {"display:invert=1", PYRA_FORMAT_GRAYF32, 2},
                 {"clean display", PYRA_FORMAT_BAYER_RGGB8, 2},
                 {"fuse", PYRA_FORMAT_P010, 2},
                 {"laplacian", PYRA_FORMAT_GRAY, 1}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        open_cover(cases[i].effects, cases[i].format);
        assert_int_equal(work.ladder.count, cases[i].rungs);
        for (int input = 0; input < work.plan.input_count; input++) {
            const pyra_image image = input_image(input);
            fill_frame(&image, (uint64_t)input);
        }
        const int bands = 4 * pyra_format_describe(work.plan.output.format)->plane_count;
        /* `detail` steepens the ends of the ramp. */
        const double allowed = (strstr(cases[i].effects, "detail") ? 16 : 3) / 255.0;
        double whole[PYRA_MAX_PLANES * 4];
        const state_source source = {.origin = STATE_IN_OWN_CELL,
                                     .cell = run(0, (state_source){0}, true).cell};
        for (int rung = 0; rung < work.ladder.count; rung++) {
            if (rung)
                run(rung, source, false);
            double drift = 0;
            for (int at = 0; at < bands; at++) {
                const double found = brightness(at / 4, at % 4);
                whole[at] = rung ? whole[at] : found;
                drift += (found - whole[at]) / bands;
                if (fabs(found - whole[at]) > allowed)
                    fail_msg("%s at rung %d has %.3f for %.3f", cases[i].effects, rung, found,
                             whole[at]);
            }
            assert_true(fabs(drift) < 2 / 255.0);
        }
        close_cover();
    }
}

static void brighten_input(void)
{
    const pyra_image image = input_image(0);
    for (int y = 0; y < image.height; y++)
        for (int x = 0; x < image.width; x++)
            ((uint16_t *)((char *)image.data[0] + y * image.stride_bytes[0]))[x] += 3000;
}

/* The window lags behind a brighter scene, so a rung that began anew would be darker at once. */
static void a_slow_window_moves_on_through_every_rung_and_back(void **state)
{
    (void)state;
    double exact[12];
    for (int reduces = 0; reduces < 2; reduces++) {
        open_cover("clean display:speed=0.1", PYRA_FORMAT_GRAY16);
        const pyra_image image = input_image(0);
        fill_frame(&image, 0);
        state_source source = {.origin = STATE_IN_OWN_CELL,
                               .cell = run(0, (state_source){0}, true).cell};
        brighten_input();
        for (int frame = 0; frame < 12; frame++) {
            const int rung = reduces && frame < 10 ? 1 + frame / 5 : 0;
            const state_report report = run(rung, source, false);
            source.takes_board = rung > 0;
            source.cell = rung ? source.cell : report.cell;
            assert_false(report.has_lost_state);
            exact[frame] = reduces ? exact[frame] : brightness(0, 1);
            assert_true(fabs(brightness(0, 1) - exact[frame]) < 2 / 255.0);
        }
        assert_true(exact[0] - exact[11] > 8 / 255.0);
        close_cover();
    }
}

static void only_a_tone_that_begins_anew_is_reported(void **state)
{
    (void)state;
    for (int has_tone = 0; has_tone < 2; has_tone++) {
        open_cover(has_tone ? "clean display" : "denoise detail", PYRA_FORMAT_GRAY16);
        assert_int_equal(run(1, (state_source){0}, true).has_lost_state, has_tone);
        assert_false(run(1, (state_source){.takes_board = true}, true).has_lost_state);
        close_cover();
    }
}

/* No chain makes a deadline of a nanosecond. */
static void a_reduced_frame_is_flagged_and_counted_and_only_if_asked_for(void **state)
{
    (void)state;
    for (int variant = 0; variant < 4; variant++) {
        pyra_config config = config_for("denoise detail", PYRA_FORMAT_NV12);
        config.isolation = variant & 1 ? PYRA_ISOLATION_PROCESS : PYRA_ISOLATION_NONE;
        config.if_late = variant & 2 ? PYRA_IF_LATE_REDUCE : PYRA_IF_LATE_EXACT;
        pyra_engine *engine = open_engine(&config);
        const pyra_image input = allocate_image(config.width, config.height, config.format);
        fill_frame(&input, 7);
        const pyra_stats stats = stats_of(engine);
        for (int i = 0; i < stats.worker_count; i++) /* or one might be the quicker */
            signal_worker(stats.worker_pids[i], SIGSTOP);
        submit_frame(engine, 7);
        pyra_frame *frame = receive_frame(engine);
        assert_int_equal(!!(frame->flags & PYRA_FRAME_REDUCED), config.if_late);
        assert_int_equal(hash_image(frame->image) == hash_image(&input), config.if_late);
        assert_int_equal(stats_of(engine).reduced, config.if_late);
        free(input.data[0]);
        pyra_close(engine);
    }
}

int main(void)
{
    require(pyra_catalog_open(NULL, &catalog, NULL), NULL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_rung_keeps_the_tone),
        cmocka_unit_test(a_slow_window_moves_on_through_every_rung_and_back),
        cmocka_unit_test(only_a_tone_that_begins_anew_is_reported),
        cmocka_unit_test(a_reduced_frame_is_flagged_and_counted_and_only_if_asked_for),
    };
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    pyra_catalog_close(catalog);
    return failures;
}
