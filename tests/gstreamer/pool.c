/* The pool that the element offers. The test is the source, and gives a second element the same
 * frames in ordinary memory. */
#include "rig.h"

#include <gst/video/video.h>
#include <sys/mman.h>

#define EFFECTS "denoise:sigma=0.1 detail" /* with state, which no loan may restart */

enum { MORE_THAN_FIT = 70 };

static GstHarness *twin;
static GstCaps *caps;
static GstVideoInfo info;
static GstBufferPool *pool;
static GRand *noise;

static void drop_pool(void)
{
    if (pool)
        gst_buffer_pool_set_active(pool, FALSE);
    g_clear_pointer(&pool, gst_object_unref);
}

/* Mappings and descriptors of any pool's memory in this process. */
static int traces_of_pools(void)
{
    g_autofree gchar *maps = NULL;
    assert_true(g_file_get_contents("/proc/self/maps", &maps, NULL, NULL));
    int count = strstr(maps, "pyrapipe-pool") != NULL;
    g_autoptr(GDir) files = g_dir_open("/proc/self/fd", 0, NULL);
    for (const gchar *name; (name = g_dir_read_name(files));) {
        g_autofree gchar *path = g_build_filename("/proc/self/fd", name, NULL);
        g_autofree gchar *target = g_file_read_link(path, NULL);
        count += target && strstr(target, "pyrapipe-pool");
    }
    return count;
}

static void set_effects(const char *effects)
{
    g_object_set(harness->element, "effects", effects, NULL);
    g_object_set(twin->element, "effects", effects, NULL);
}

static int start(void **state)
{
    rig_start(state);
    twin = gst_harness_new("pyrapipe");
    gst_util_set_object_arg(G_OBJECT(twin->element), "backend", "cpu");
    set_effects(EFFECTS);
    noise = g_rand_new_with_seed(1);
    return 0;
}

static int finish(void **state)
{
    rig_finish(state);
    gst_harness_teardown(twin);
    drop_pool();
    gst_clear_caps(&caps);
    g_rand_free(noise);
    return traces_of_pools();
}

static void set_caps(GstVideoFormat format, guint width, guint height)
{
    gst_video_info_set_format(&info, format, width, height);
    gst_caps_take(&caps, gst_video_info_to_caps(&info));
    gst_harness_set_src_caps(harness, gst_caps_ref(caps));
    gst_harness_set_src_caps(twin, gst_caps_ref(caps));
}

/* The caller changes the result as it likes, and hands it to activate. */
static GstStructure *ask_for_pool(void)
{
    drop_pool();
    g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
    assert_true(gst_pad_peer_query(harness->srcpad, query));
    assert_true(gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL));
    gst_query_parse_nth_allocation_pool(query, 0, &pool, NULL, NULL, NULL);
    assert_non_null(pool);
    return gst_buffer_pool_get_config(pool);
}

static GstStructure *with_meta(GstStructure *config)
{
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    return config;
}

static void activate(GstStructure *config)
{
    assert_true(gst_buffer_pool_set_config(pool, config));
    assert_true(gst_buffer_pool_set_active(pool, TRUE));
}

static void negotiate(GstVideoFormat format, guint width, guint height)
{
    set_caps(format, width, height);
    activate(with_meta(ask_for_pool()));
}

static GstBuffer *acquire(void)
{
    GstBuffer *buffer = NULL;
    assert_int_equal(gst_buffer_pool_acquire_buffer(pool, &buffer, NULL), GST_FLOW_OK);
    return buffer;
}

/* Fills `buffer` with noise, and returns what the twin makes of that. */
static GstBuffer *paint(GstBuffer *buffer)
{
    GstBuffer *plain = buffer_filled(info.size, 0);
    for (gsize i = 0; i < info.size; i++)
        gst_buffer_memset(plain, i, (guint8)g_rand_int_range(noise, 120, 136), 1);
    GstVideoFrame from, to;
    assert_true(gst_video_frame_map(&from, &info, plain, GST_MAP_READ));
    assert_true(gst_video_frame_map(&to, &info, buffer, GST_MAP_WRITE));
    assert_true(gst_video_frame_copy(&to, &from));
    gst_video_frame_unmap(&to);
    gst_video_frame_unmap(&from);
    return gst_harness_push_and_pull(twin, plain);
}

/* Takes the buffer, checks its result, and returns whether it was counted as read in place. */
static gboolean run(GstBuffer *buffer)
{
    g_autoptr(GstBuffer) expected = paint(buffer);
    const guint64 before = count_in_stats(harness->element, "frames-in-place");
    g_autoptr(GstBuffer) output = rig_filter(buffer);
    assert_true(buffers_are_equal(output, expected));
    return count_in_stats(harness->element, "frames-in-place") > before;
}

/* The engine has a mapping of its own, so only a copy would touch the one that is barred here. */
static void expect_no_copy(void)
{
    assert_true(run(acquire()));
    g_autoptr(GstBuffer) buffer = acquire();
    g_autoptr(GstBuffer) expected = paint(buffer);
    GstMapInfo map;
    assert_true(gst_buffer_map(buffer, &map, GST_MAP_READ));
    assert_int_equal(mprotect(map.data, map.size, PROT_NONE), 0);
    g_autoptr(GstBuffer) output = rig_filter(gst_buffer_ref(buffer));
    assert_int_equal(mprotect(map.data, map.size, PROT_READ | PROT_WRITE), 0);
    gst_buffer_unmap(buffer, &map);
    assert_true(buffers_are_equal(output, expected));
}

static void frames_of_the_pool_are_not_copied(void **state)
{
    (void)state;
    negotiate(GST_VIDEO_FORMAT_I420, 72, 40);
    for (int turn = 0; turn < 3; turn++) {
        assert_false(run(buffer_filled(info.size, 0)));
        expect_no_copy();
    }
}

static void nor_are_they_for_a_worker_or_for_its_successor(void **state)
{
    (void)state;
    rig_set("isolation", "process");
    set_effects("detail");
    negotiate(GST_VIDEO_FORMAT_NV12, 72, 40);
    expect_no_copy();
    for (int tries = 0; count_in_stats(harness->element, "recoveries") == 0; tries++) {
        gboolean is_planned = FALSE;
        g_signal_emit_by_name(harness->element, "inject", "kill", &is_planned);
        assert_true(is_planned && tries < 1000);
        expect_no_copy();
    }
    expect_no_copy();
}

static void a_source_without_video_meta_gets_the_default_layout(void **state)
{
    (void)state;
    set_caps(GST_VIDEO_FORMAT_GRAY8, 72, 40);
    activate(ask_for_pool());
    assert_false(run(acquire()));
    set_caps(GST_VIDEO_FORMAT_GRAY8, 128, 40); /* for which that is the engine's */
    activate(ask_for_pool());
    expect_no_copy();
}

static void a_decoder_gets_the_margins_that_it_asks_for(void **state)
{
    (void)state;
    set_caps(GST_VIDEO_FORMAT_GRAY8, 64, 40);
    GstStructure *config = with_meta(ask_for_pool());
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_ALIGNMENT);
    gst_buffer_pool_config_set_video_alignment(config, &(GstVideoAlignment){.padding_left = 16});
    activate(config);
    GstBuffer *buffer = acquire();
    assert_int_equal(gst_buffer_get_video_meta(buffer)->offset[0], 16);
    assert_false(run(buffer));
}

static void a_burst_spills_into_ordinary_memory_and_leaves_no_trace(void **state)
{
    (void)state;
    negotiate(GST_VIDEO_FORMAT_GRAY8, 72, 40);
    GstBuffer *held[MORE_THAN_FIT];
    for (int i = 0; i < MORE_THAN_FIT; i++)
        held[i] = acquire();
    int in_place = 0;
    for (int i = 0; i < MORE_THAN_FIT; i++)
        in_place += run(held[i]);
    assert_in_range(in_place, 1, MORE_THAN_FIT - 1);
    for (int i = 0; i < MORE_THAN_FIT; i++)
        assert_true(run(acquire()));
}

static void a_limit_of_the_source_is_kept(void **state)
{
    (void)state;
    set_caps(GST_VIDEO_FORMAT_GRAY8, 72, 40);
    GstStructure *config = with_meta(ask_for_pool());
    gst_buffer_pool_config_set_params(config, caps, (guint)info.size, 1, 2);
    activate(config);
    GstBuffer *first = acquire(), *second = acquire(), *third = NULL;
    GstBufferPoolAcquireParams at_once = {.flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT};
    assert_int_equal(gst_buffer_pool_acquire_buffer(pool, &third, &at_once), GST_FLOW_EOS);
    assert_true(run(first));
    assert_true(run(second));
    expect_no_copy();
}

static void new_caps_get_a_new_pool_while_old_buffers_are_out(void **state)
{
    (void)state;
    negotiate(GST_VIDEO_FORMAT_GRAY8, 72, 40);
    expect_no_copy();
    GstBuffer *old = acquire();
    negotiate(GST_VIDEO_FORMAT_RGB, 200, 90);
    expect_no_copy();
    negotiate(GST_VIDEO_FORMAT_GRAY8, 72, 40);
    assert_false(run(old));
    expect_no_copy();
}

static void the_pool_outlasts_a_new_chain_and_a_new_output_format(void **state)
{
    (void)state;
    negotiate(GST_VIDEO_FORMAT_GRAY16_LE, 72, 40);
    expect_no_copy();
    set_effects(EFFECTS " display");
    expect_no_copy();
    gst_harness_set_sink_caps_str(harness, "video/x-raw,format=GRAY8");
    gst_harness_set_sink_caps_str(twin, "video/x-raw,format=GRAY8");
    expect_no_copy();
}

static void a_flush_stops_the_pool_only_while_it_lasts(void **state)
{
    (void)state;
    set_effects("detail");
    negotiate(GST_VIDEO_FORMAT_GRAY8, 72, 40);
    expect_no_copy();
    GstBuffer *held = acquire(), *refused = NULL;
    gst_buffer_pool_set_flushing(pool, TRUE);
    assert_int_equal(gst_buffer_pool_acquire_buffer(pool, &refused, NULL), GST_FLOW_FLUSHING);
    rig_flush();
    gst_buffer_pool_set_flushing(pool, FALSE);
    assert_true(run(held));
    expect_no_copy();
}

static void the_first_chain_makes_upstream_ask_again(void **state)
{
    (void)state;
    set_effects("");
    negotiate(GST_VIDEO_FORMAT_GRAY8, 72, 40);
    gst_pad_check_reconfigure(harness->srcpad);
    set_effects("detail");
    gst_buffer_unref(rig_filter(acquire()));
    assert_true(gst_pad_check_reconfigure(harness->srcpad));
    activate(with_meta(ask_for_pool()));
    expect_no_copy();
}

static void the_element_starts_again_while_old_buffers_are_out(void **state)
{
    (void)state;
    set_effects("detail");
    negotiate(GST_VIDEO_FORMAT_GRAY8, 72, 40);
    const GstState states[] = {GST_STATE_PAUSED, GST_STATE_READY, GST_STATE_NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        expect_no_copy();
        GstBuffer *old = acquire();
        gst_element_set_state(harness->element, states[i]);
        gst_element_set_state(harness->element, GST_STATE_PLAYING);
        gst_harness_push_event(harness, gst_event_new_stream_start("again"));
        negotiate(GST_VIDEO_FORMAT_GRAY8, 72, 40);
        assert_int_equal(run(old), states[i] == GST_STATE_PAUSED);
    }
    expect_no_copy();
}

static void buffers_and_the_pool_outlive_the_element(void **state)
{
    rig_set("isolation", "process");
    negotiate(GST_VIDEO_FORMAT_GRAY8, 72, 40);
    expect_no_copy();
    GstBuffer *before = acquire();
    gst_buffer_memset(before, 0, 7, info.size);
    rig_finish(state);
    GstBuffer *after = acquire();
    gst_buffer_memset(after, 0, 9, info.size);
    GstMemory *last = gst_buffer_get_memory(before, 0);
    drop_pool();
    gst_buffer_unref(before);
    gst_buffer_unref(after);

    GstMapInfo map;
    assert_true(gst_memory_map(last, &map, GST_MAP_READ));
    assert_true(map.data[0] == 7 && map.data[info.size - 1] == 7);
    gst_memory_unmap(last, &map);
    assert_true(traces_of_pools() > 0);
    gst_memory_unref(last);
    assert_int_equal(traces_of_pools(), 0);
}

static void expect_pipeline_in_place(const char *source_caps)
{
    g_autofree gchar *text = g_strdup_printf(
        "videotestsrc num-buffers=8 ! %s,height=40 ! queue ! pyrapipe name=first backend=cpu ! "
        "queue ! pyrapipe name=second backend=cpu ! fakesink",
        source_caps);
    g_autoptr(GstElement) pipeline = gst_parse_launch(text, NULL);
    g_autoptr(GstElement) first = gst_bin_get_by_name(GST_BIN(pipeline), "first");
    g_autoptr(GstElement) second = gst_bin_get_by_name(GST_BIN(pipeline), "second");
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstMessage) end = gst_bus_timed_pop_filtered(
        GST_ELEMENT_BUS(pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    assert_int_equal(GST_MESSAGE_TYPE(end), GST_MESSAGE_EOS);
    assert_int_equal(count_in_stats(first, "frames-in-place"), 8);
    assert_int_equal(count_in_stats(second, "frames-in-place"), 8);
    gst_element_set_state(pipeline, GST_STATE_NULL);
}

static void real_elements_take_the_pool(void **state)
{
    (void)state;
    g_autoptr(GstElementFactory) source = gst_element_factory_find("videotestsrc");
    if (!source) /* a sanitized build loads no other plugins */
        skip();
    expect_pipeline_in_place("video/x-raw,format=I420,width=72");
    expect_pipeline_in_place("video/x-bayer,format=bggr,width=128");
}

#define WITH_TWINS(test) cmocka_unit_test_setup_teardown(test, start, finish)

int main(void)
{
    gst_init(NULL, NULL);
    const struct CMUnitTest tests[] = {
        WITH_TWINS(frames_of_the_pool_are_not_copied),
        WITH_TWINS(nor_are_they_for_a_worker_or_for_its_successor),
        WITH_TWINS(a_source_without_video_meta_gets_the_default_layout),
        WITH_TWINS(a_decoder_gets_the_margins_that_it_asks_for),
        WITH_TWINS(a_burst_spills_into_ordinary_memory_and_leaves_no_trace),
        WITH_TWINS(a_limit_of_the_source_is_kept),
        WITH_TWINS(new_caps_get_a_new_pool_while_old_buffers_are_out),
        WITH_TWINS(the_pool_outlasts_a_new_chain_and_a_new_output_format),
        WITH_TWINS(a_flush_stops_the_pool_only_while_it_lasts),
        WITH_TWINS(the_first_chain_makes_upstream_ask_again),
        WITH_TWINS(the_element_starts_again_while_old_buffers_are_out),
        WITH_TWINS(buffers_and_the_pool_outlive_the_element),
        cmocka_unit_test(real_elements_take_the_pool),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
