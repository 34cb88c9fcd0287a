/* Drives the element buffer by buffer, beside an engine that is given the same frames. */
#include "check.h"

#include <pyrapipe/pyrapipe.h>

#include <gst/check/gstharness.h>
#include <gst/video/video.h>

static GstHarness *harness;
static GstBus *bus;
static pyra_engine *reference;
static int width, height;
static GRand *noise;

static int start(void **state)
{
    (void)state;
    harness = gst_harness_new("pyrapipe");
    bus = gst_bus_new();
    gst_element_set_bus(harness->element, bus);
    gst_util_set_object_arg(G_OBJECT(harness->element), "backend", "cpu");
    noise = g_rand_new_with_seed(1);
    return 0;
}

static int finish(void **state)
{
    (void)state;
    gst_bus_set_flushing(bus, TRUE);
    gst_harness_teardown(harness);
    gst_object_unref(bus);
    g_clear_pointer(&reference, pyra_close);
    g_rand_free(noise);
    return 0;
}

static void set_caps(int new_width, int new_height, int fps)
{
    width = new_width;
    height = new_height;
    GstVideoInfo info;
    gst_video_info_set_format(&info, GST_VIDEO_FORMAT_GRAY8, (guint)width, (guint)height);
    info.fps_n = fps;
    gst_harness_set_src_caps(harness, gst_video_info_to_caps(&info));
}

static void set_size(int new_width, int new_height)
{
    set_caps(new_width, new_height, 0);
}

static void set_effects(const char *effects)
{
    g_object_set(harness->element, "effects", effects, NULL);
}

static void open_reference(const char *effects)
{
    const pyra_config config = {.size = sizeof config,
                                .width = width,
                                .height = height,
                                .format = PYRA_FORMAT_GRAY,
                                .effects = effects,
                                .backend = PYRA_BACKEND_CPU};
    pyra_close(reference);
    assert_int_equal(pyra_open(&config, &reference, NULL), PYRA_OK);
}

/* Each frame has an odd offset and stride, which only its video meta tells. Without a reference
 * it must come back as it is. */
static void expect_reference_pixels(void)
{
    gsize offset[GST_VIDEO_MAX_PLANES] = {5};
    gint stride[GST_VIDEO_MAX_PLANES] = {width + 13};
    const gsize bytes = offset[0] + (gsize)(stride[0] * height);
    guint8 *pixels = g_malloc(bytes);
    for (gsize i = 0; i < bytes; i++)
        pixels[i] = (guint8)g_rand_int_range(noise, 120, 136);

    g_autofree guint8 *expected = g_malloc(bytes);
    pyra_image from, to;
    pyra_image_wrap(&to, sizeof to, width, height, PYRA_FORMAT_GRAY, expected);
    pyra_image_wrap(&from, sizeof from, width, height, PYRA_FORMAT_GRAY, pixels + offset[0]);
    from.stride_bytes[0] = stride[0];
    assert_int_equal(reference ? pyra_process(reference, &from, &to, NULL)
                               : pyra_image_copy(&to, &from, NULL),
                     PYRA_OK);

    GstBuffer *input = gst_buffer_new_wrapped(pixels, bytes);
    gst_buffer_add_video_meta_full(input, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_GRAY8,
                                   (guint)width, (guint)height, 1, offset, stride);
    assert_int_equal(gst_harness_push(harness, input), GST_FLOW_OK);
    g_autoptr(GstBuffer) output = gst_harness_pull(harness);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(harness->sinkpad);
    GstVideoInfo info;
    GstVideoFrame frame;
    assert_true(gst_video_info_from_caps(&info, caps));
    assert_true(gst_video_frame_map(&frame, &info, output, GST_MAP_READ));
    assert_true(frame.info.width == width && frame.info.height == height);
    for (int y = 0; y < height; y++)
        assert_memory_equal((guint8 *)frame.data[0] + y * frame.info.stride[0],
                            expected + y * width, (size_t)width);
    gst_video_frame_unmap(&frame);
}

static void run(const char *effects, int frames)
{
    set_effects(effects);
    open_reference(effects);
    while (frames--)
        expect_reference_pixels();
}

static void expect_effects(const char *expected)
{
    g_autofree gchar *effects = NULL;
    g_object_get(harness->element, "effects", &effects, NULL);
    assert_string_equal(effects, expected);
}

static void expect_message(GstMessageType type, const char *part)
{
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, type);
    assert_non_null(message);
    g_autoptr(GError) said = NULL;
    if (type == GST_MESSAGE_ERROR)
        gst_message_parse_error(message, &said, NULL);
    else
        gst_message_parse_warning(message, &said, NULL);
    assert_mentions(said->message, part);
}

static void new_caps_are_followed(void **state)
{
    (void)state;
    set_size(64, 48);
    run("denoise detail", 2);
    set_size(81, 59);
    open_reference("denoise detail");
    expect_reference_pixels();
}

static void the_chain_changes_while_playing(void **state)
{
    (void)state;
    set_size(64, 48);
    run("detail:gain=4", 1);
    run("detail", 1); /* a setting that is left out returns to its default */
    run("tonemap:samples=4", 1);
    run("tonemap:samples=6", 1); /* only a value changes, but one that decides buffer sizes */
    run(NULL, 1);
}

static void a_new_value_keeps_the_effects_state(void **state)
{
    (void)state;
    set_size(64, 48);
    run("denoise  detail:gain=2", 4);
    set_effects("denoise  detail:gain=3.5,1");
    assert_int_equal(pyra_set(reference, 1, "gain=3.5,1", NULL), PYRA_OK);
    expect_reference_pixels();
}

/* A gain of 1 changes no pixel, so the reference can go on with `denoise` alone. */
static void the_steps_that_stay_keep_their_state(void **state)
{
    (void)state;
    set_size(64, 48);
    run("denoise", 20);
    set_effects("denoise detail:gain=1");
    for (int frame = 0; frame < 3; frame++)
        expect_reference_pixels();
    set_effects("denoise");
    expect_reference_pixels();
    run("detail denoise", 2); /* which now sees other frames */
}

static void the_steps_that_stay_keep_their_state_in_a_worker(void **state)
{
    gst_util_set_object_arg(G_OBJECT(harness->element), "isolation", "process");
    the_steps_that_stay_keep_their_state(state);
}

static void a_mistake_while_playing_is_a_warning_and_changes_nothing(void **state)
{
    (void)state;
    set_size(64, 48);
    run("detail:gain=2 detail:gain=2", 1);
    set_effects("detail:gain=4 detail:gain=much");
    expect_reference_pixels();
    expect_message(GST_MESSAGE_WARNING, "detail:gain=much is not a number");
}

static const char *const misfits[][2] = {
    {"fuse", "needs several inputs"},        {"blend detail", "needs several inputs"},
    {"gaussian", "gives a sheet of levels"}, {"denoise laplacian", "gives a sheet of levels"},
    {"collapse", "takes a sheet of levels"},
};

static void a_chain_that_no_filter_can_run_leaves_the_old_one_and_its_state(void **state)
{
    (void)state;
    set_size(64, 48);
    run("denoise", 4);
    for (size_t i = 0; i < G_N_ELEMENTS(misfits); i++) {
        set_effects(misfits[i][0]);
        expect_reference_pixels();
        expect_message(GST_MESSAGE_WARNING, misfits[i][1]);
    }
}

static void at_the_start_such_a_chain_is_an_error(void **state)
{
    (void)state;
    set_effects("fuse");
    set_size(64, 48);
    expect_message(GST_MESSAGE_ERROR, "'fuse' needs several inputs");
}

static void count_notice(int *count)
{
    ++*count;
}

static void the_property_names_the_chain_that_runs(void **state)
{
    (void)state;
    set_size(64, 48);
    run("denoise:sigma=0.1", 1);
    static int notices;
    g_signal_connect_swapped(harness->element, "notify::effects", G_CALLBACK(count_notice),
                             &notices);
    const char *const refused[] = {"nonsense", "denoise:sigma=2", "fuse"};
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        set_effects(refused[i]);
        notices = 0;
        expect_reference_pixels();
        expect_effects("denoise:sigma=0.1");
        assert_int_equal(notices, 1);
    }
}

static void pass_through(const char *blanks)
{
    set_effects(blanks);
    g_clear_pointer(&reference, pyra_close);
    expect_reference_pixels();
    expect_effects(blanks);
}

static void an_empty_chain_passes_frames_unchanged(void **state)
{
    (void)state;
    set_effects("");
    set_size(64, 48);
    pass_through("");
    set_effects("nonsense");
    expect_reference_pixels();
    expect_effects("");
    run("denoise", 4);
    pass_through(" \t");
    run("denoise", 2); /* with nothing left of the frames before */
    pass_through("");
    set_size(81, 59);
    expect_reference_pixels();
    run("denoise", 2);
}

static void flush(void)
{
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    assert_true(gst_harness_push_event(harness, gst_event_new_flush_start()));
    assert_true(gst_harness_push_event(harness, gst_event_new_flush_stop(TRUE)));
    assert_true(gst_harness_push_event(harness, gst_event_new_segment(&segment)));
}

static void a_flushing_seek_restarts_the_effects_state(void **state)
{
    (void)state;
    set_size(64, 48);
    run("denoise:sigma=0.03", 8);
    flush();
    open_reference("denoise:sigma=0.03");
    for (int frame = 0; frame < 4; frame++)
        expect_reference_pixels();
    flush();
    run("denoise:sigma=0.04", 4); /* also where a change would keep it */
    flush();
    run("denoise:sigma=0.04 detail", 2);
}

enum { SIDE = 16, PIXELS = SIDE * SIDE };

/* One packed frame through the element, in place. */
static void filter_frame(GstVideoFormat format, guint8 *bytes)
{
    GstVideoInfo info;
    gst_video_info_set_format(&info, format, SIDE, SIDE);
    gst_harness_set_src_caps(harness, gst_video_info_to_caps(&info));
    g_autoptr(GstBuffer) output =
        gst_harness_push_and_pull(harness, gst_buffer_new_memdup(bytes, info.size));
    assert_int_equal(gst_buffer_extract(output, 0, bytes, info.size), info.size);
}

static void legal_range_clamps_what_an_effect_overshoots(void **state)
{
    for (gboolean is_legal = FALSE; is_legal <= TRUE; is_legal++) {
        finish(state);
        start(state);
        g_object_set(harness->element, "legal-range", is_legal, NULL);
        guint8 planes[3][PIXELS];
        memset(planes, 128, sizeof planes);
        for (int i = 0; i < PIXELS; i++)
            planes[0][i] = (i + i / SIDE) % 2 ? 235 : 16;
        filter_frame(GST_VIDEO_FORMAT_Y444, (guint8 *)planes);
        assert_int_equal(planes[0][0] == 16 && planes[0][1] == 235, is_legal);
    }
}

/* The last pixel of a grey half, beside a half whose fourth byte is 0. */
static int beside_hidden(GstVideoFormat format, guint8 hidden)
{
    guint8 pixels[PIXELS][4];
    for (int i = 0; i < PIXELS; i++) {
        const gboolean is_shown = i % SIDE < SIDE / 2;
        memset(pixels[i], is_shown ? 128 : hidden, 3);
        pixels[i][3] = is_shown ? 255 : 0;
    }
    filter_frame(format, (guint8 *)pixels);
    return pixels[SIDE / 2 - 1][0];
}

static gboolean hidden_colour_shows(GstVideoFormat format)
{
    const int beside_black = beside_hidden(format, 0);
    return ABS(beside_hidden(format, 255) - beside_black) > 1;
}

static void the_fourth_byte_is_padding_by_default(void **state)
{
    (void)state;
    assert_true(hidden_colour_shows(GST_VIDEO_FORMAT_RGBA));
}

static void alpha_hides_colour_where_the_format_has_it(void **state)
{
    (void)state;
    g_object_set(harness->element, "alpha", TRUE, NULL);
    assert_false(hidden_colour_shows(GST_VIDEO_FORMAT_RGBA));
    assert_true(hidden_colour_shows(GST_VIDEO_FORMAT_RGBx));
    assert_false(hidden_colour_shows(GST_VIDEO_FORMAT_BGRA));
}

static gboolean inject(const char *drill)
{
    gboolean planned = FALSE;
    g_signal_emit_by_name(harness->element, "inject", drill, &planned);
    return planned;
}

static void a_recovery_is_on_the_bus_and_loses_no_frame(void **state)
{
    (void)state;
    gst_util_set_object_arg(G_OBJECT(harness->element), "isolation", "process");
    assert_false(inject("kill"));
    set_size(64, 48);
    run("detail", 1);
    assert_false(inject("flood"));
    assert_true(inject("kill"));
    run("detail", 3);
    for (gboolean found = FALSE; !found;) {
        g_autoptr(GstMessage) message =
            gst_bus_timed_pop_filtered(bus, 60 * GST_SECOND, GST_MESSAGE_ELEMENT);
        assert_non_null(message);
        assert_true(gst_message_has_name(message, "pyrapipe"));
        found = g_str_equal(gst_structure_get_string(gst_message_get_structure(message), "kind"),
                            "incident");
    }
    g_autoptr(GstStructure) stats = NULL;
    g_object_get(harness->element, "stats", &stats, NULL);
    guint64 frames_out = 0, recoveries = 0;
    assert_true(gst_structure_get_uint64(stats, "frames-out", &frames_out));
    assert_true(gst_structure_get_uint64(stats, "recoveries", &recoveries));
    assert_true(frames_out == 4 && recoveries >= 1);
}

static void expect_reading(const char *field, int step, const char *name)
{
    g_autoptr(GstStructure) stats = NULL;
    g_object_get(harness->element, "stats", &stats, NULL);
    double shown = 0, measured = 0;
    assert_int_equal(gst_structure_get_double(stats, field, &shown), name != NULL);
    if (!name)
        return;
    assert_int_equal(pyra_get_reading(reference, NULL, step, name, &measured, NULL), PYRA_OK);
    assert_true(measured > 0 && shown == measured);
}

static void the_stats_have_the_readings_of_the_last_frame(void **state)
{
    (void)state;
    set_effects("display clean display");
    set_size(64, 48);
    expect_reading("clean.noise", 1, NULL);
    run("display clean display", 2);
    expect_reading("display.high", 0, "high");
    expect_reading("clean.noise", 1, "noise");
    expect_reading("display.high.2", 2, "high");
    run("detail", 1);
    expect_reading("clean.noise", 1, NULL);
}

enum { IMPOSSIBLE_FPS = 1000000000 };

static void expect_reduced(guint64 frames)
{
    g_autoptr(GstStructure) stats = NULL;
    g_object_get(harness->element, "stats", &stats, NULL);
    guint64 reduced = 0;
    assert_true(gst_structure_get_uint64(stats, "reduced", &reduced));
    assert_int_equal(reduced, frames);
}

static void a_late_frame_is_exact_by_default(void **state)
{
    (void)state;
    set_caps(64, 48, IMPOSSIBLE_FPS);
    run("denoise detail", 3);
    expect_reduced(0);
}

/* The cheapest frame of this chain is its input. */
static void if_late_reduce_gives_cheaper_frames_and_counts_them(void **state)
{
    (void)state;
    gst_util_set_object_arg(G_OBJECT(harness->element), "if-late", "reduce");
    set_effects("denoise detail");
    set_caps(64, 48, IMPOSSIBLE_FPS);
    for (int frame = 0; frame < 3; frame++)
        expect_reference_pixels();
    expect_reduced(3);
    assert_null(gst_bus_pop_filtered(bus, GST_MESSAGE_WARNING));
}

static void if_late_reduce_warns_without_a_rate_and_follows_a_new_one(void **state)
{
    (void)state;
    gst_util_set_object_arg(G_OBJECT(harness->element), "if-late", "reduce");
    set_size(64, 48);
    run("denoise detail", 2);
    expect_message(GST_MESSAGE_WARNING, "needs a frame rate");
    expect_reduced(0);
    set_caps(64, 48, IMPOSSIBLE_FPS);
    g_clear_pointer(&reference, pyra_close);
    expect_reference_pixels();
    expect_reduced(1);
}

#define WITH_ELEMENT(test) cmocka_unit_test_setup_teardown(test, start, finish)

int main(void)
{
    gst_init(NULL, NULL);
    const struct CMUnitTest tests[] = {
        WITH_ELEMENT(new_caps_are_followed),
        WITH_ELEMENT(the_chain_changes_while_playing),
        WITH_ELEMENT(a_new_value_keeps_the_effects_state),
        WITH_ELEMENT(the_steps_that_stay_keep_their_state),
        WITH_ELEMENT(the_steps_that_stay_keep_their_state_in_a_worker),
        WITH_ELEMENT(a_mistake_while_playing_is_a_warning_and_changes_nothing),
        WITH_ELEMENT(a_chain_that_no_filter_can_run_leaves_the_old_one_and_its_state),
        WITH_ELEMENT(at_the_start_such_a_chain_is_an_error),
        WITH_ELEMENT(the_property_names_the_chain_that_runs),
        WITH_ELEMENT(an_empty_chain_passes_frames_unchanged),
        WITH_ELEMENT(a_flushing_seek_restarts_the_effects_state),
        WITH_ELEMENT(legal_range_clamps_what_an_effect_overshoots),
        WITH_ELEMENT(the_fourth_byte_is_padding_by_default),
        WITH_ELEMENT(alpha_hides_colour_where_the_format_has_it),
        WITH_ELEMENT(a_recovery_is_on_the_bus_and_loses_no_frame),
        WITH_ELEMENT(the_stats_have_the_readings_of_the_last_frame),
        WITH_ELEMENT(a_late_frame_is_exact_by_default),
        WITH_ELEMENT(if_late_reduce_gives_cheaper_frames_and_counts_them),
        WITH_ELEMENT(if_late_reduce_warns_without_a_rate_and_follows_a_new_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
