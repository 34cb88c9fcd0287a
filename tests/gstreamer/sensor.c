/* A mosaic's rows, and the sensor's properties while playing. */
#include "rig.h"

#include <gst/video/video.h>

enum { WIDTH = 18, HEIGHT = 8, USUAL_STRIDE = 20 };

static void start_mosaic(void)
{
    rig_set("effects", "");
    gst_harness_set_caps_str(harness, "video/x-bayer,format=rggb,width=18,height=8,framerate=30/1",
                             "video/x-raw,format=RGBx");
}

/* Evenly red 100, green 60 and blue 40, amid white padding. */
static GstBuffer *mosaic(gsize offset, gsize stride)
{
    static const guint8 samples[2][2] = {{100, 60}, {60, 40}};
    GstBuffer *buffer = buffer_filled(offset + stride * HEIGHT, 255);
    for (gsize y = 0; y < HEIGHT; y++)
        for (gsize x = 0; x < WIDTH; x++)
            gst_buffer_memset(buffer, offset + y * stride + x, samples[y % 2][x % 2], 1);
    return buffer;
}

static void expect_colour(GstBuffer *input, guint8 red, guint8 green, guint8 blue)
{
    g_autoptr(GstBuffer) output = rig_filter(input);
    guint8 pixels[WIDTH * HEIGHT][4];
    assert_int_equal(gst_buffer_extract(output, 0, pixels, sizeof pixels), sizeof pixels);
    const guint8 expected[] = {red, green, blue};
    for (size_t i = 0; i < G_N_ELEMENTS(pixels); i++)
        assert_memory_equal(pixels[i], expected, sizeof expected);
}

static void rows_may_be_padded_packed_or_placed_by_meta(void **state)
{
    (void)state;
    start_mosaic();
    expect_colour(mosaic(0, USUAL_STRIDE), 100, 60, 40);
    expect_colour(mosaic(0, WIDTH), 100, 60, 40);
    GstBuffer *placed = mosaic(5, 31);
    gst_buffer_add_video_meta_full(placed, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_ENCODED,
                                   WIDTH, HEIGHT, 1, (gsize[GST_VIDEO_MAX_PLANES]){5},
                                   (gint[GST_VIDEO_MAX_PLANES]){31});
    expect_colour(placed, 100, 60, 40);
}

static void a_short_buffer_is_dropped_with_a_warning(void **state)
{
    (void)state;
    start_mosaic();
    assert_int_equal(gst_harness_push(harness, buffer_filled(WIDTH * HEIGHT - 1, 0)), GST_FLOW_OK);
    assert_null(gst_harness_try_pull(harness));
    rig_expect_message(GST_MESSAGE_WARNING, "143 bytes cannot be mapped as 18x8 rggb");
    expect_colour(mosaic(0, WIDTH), 100, 60, 40);
}

static void new_values_show_on_the_next_frame(void **state)
{
    (void)state;
    start_mosaic();
    expect_colour(mosaic(0, WIDTH), 100, 60, 40);
    rig_set("white-balance", "2,0.5");
    expect_colour(mosaic(0, WIDTH), 200, 60, 20);
    rig_set("white-balance", "1,2,3");
    expect_colour(mosaic(0, WIDTH), 100, 120, 120);
    rig_set("white-balance", "");
    rig_set("black-level", "40");
    expect_colour(mosaic(0, WIDTH), 60 * 255 / 215, 20 * 255 / 215 + 1, 0);
}

static void a_mistake_while_playing_is_a_warning_and_is_taken_back(void **state)
{
    (void)state;
    rig_set("white-balance", "2,1");
    start_mosaic();
    const char *const mistakes[][3] = {{"white-balance", "2", "R,G,B or R,B"},
                                       {"white-balance", "1,0", "gains above 0"},
                                       {"white-balance", "1,much", "'1,much'"},
                                       {"black-level", "300", "black"}};
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        rig_set(mistakes[i][0], mistakes[i][1]);
        expect_colour(mosaic(0, WIDTH), 200, 60, 40);
        rig_expect_message(GST_MESSAGE_WARNING, mistakes[i][2]);
        g_autofree gchar *gains = NULL;
        gdouble level = -1;
        g_object_get(harness->element, "white-balance", &gains, "black-level", &level, NULL);
        assert_string_equal(gains, "2,1");
        assert_true(level == 0);
    }
}

static void at_the_start_a_mistake_is_an_error(void **state)
{
    (void)state;
    rig_set("white-balance", "warm");
    start_mosaic();
    assert_int_equal(gst_harness_push(harness, mosaic(0, WIDTH)), GST_FLOW_NOT_NEGOTIATED);
    rig_expect_message(GST_MESSAGE_ERROR, "white-balance is 'warm'");
}

int main(void)
{
    gst_init(NULL, NULL);
    const struct CMUnitTest tests[] = {
        WITH_ELEMENT(rows_may_be_padded_packed_or_placed_by_meta),
        WITH_ELEMENT(a_short_buffer_is_dropped_with_a_warning),
        WITH_ELEMENT(new_values_show_on_the_next_frame),
        WITH_ELEMENT(a_mistake_while_playing_is_a_warning_and_is_taken_back),
        WITH_ELEMENT(at_the_start_a_mistake_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
