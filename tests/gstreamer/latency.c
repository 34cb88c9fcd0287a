/* The latency query, and the gauge behind it, which is given made-up times. */
#include "latency.h"
#include "rig.h"

static GstClockTime upstream_most;

static gboolean answer_as_a_camera(GstPad *pad, GstObject *parent, GstQuery *query)
{
    if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
        return gst_pad_query_default(pad, parent, query);
    gst_query_set_latency(query, TRUE, GST_SECOND, upstream_most);
    return TRUE;
}

/* What the element adds to both bounds of a live source. */
static GstClockTime added_latency(GstClockTime source_most)
{
    upstream_most = source_most;
    gst_pad_set_query_function(harness->srcpad, answer_as_a_camera);
    g_autoptr(GstQuery) query = gst_query_new_latency();
    assert_true(gst_pad_peer_query(harness->sinkpad, query));
    gboolean is_live = FALSE;
    GstClockTime least = 0, most = 0;
    gst_query_parse_latency(query, &is_live, &least, &most);
    assert_true(is_live && least >= GST_SECOND);
    const GstClockTime added = least - GST_SECOND;
    assert_int_equal(most,
                     GST_CLOCK_TIME_IS_VALID(source_most) ? source_most + added : source_most);
    return added;
}

static void run_frame(void)
{
    gst_harness_set_src_caps_str(harness,
                                 "video/x-raw,format=GRAY8,width=64,height=64,framerate=30/1");
    gst_buffer_unref(rig_filter(buffer_filled(4096, 0)));
}

static gboolean has_asked_for_a_new_query(void)
{
    g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_LATENCY);
    return message != NULL;
}

static void the_query_has_the_time_of_a_frame_until_the_stop(void **state)
{
    (void)state;
    run_frame();
    assert_false(has_asked_for_a_new_query());
    const GstClockTime added = added_latency(2 * GST_SECOND);
    assert_true(added > 0);
    assert_int_equal(added_latency(GST_CLOCK_TIME_NONE), added);
    gst_element_set_state(harness->element, GST_STATE_READY);
    gst_element_set_state(harness->element, GST_STATE_PLAYING);
    assert_int_equal(added_latency(2 * GST_SECOND), 0);
}

static void an_answer_that_is_out_of_date_is_announced(void **state)
{
    (void)state;
    assert_int_equal(added_latency(GST_CLOCK_TIME_NONE), 0);
    run_frame();
    assert_true(has_asked_for_a_new_query());
}

/* Returns how often the report has changed. */
static int add_frames(latency_gauge *gauge, int count, GstClockTime milliseconds)
{
    int changes = 0;
    while (count--)
        changes += latency_add(gauge, milliseconds * GST_MSECOND);
    return changes;
}

static void the_gauge_follows_only_what_lasts(void **state)
{
    (void)state;
    latency_gauge gauge = {0};
    assert_int_equal(add_frames(&gauge, 1, 10), 1);
    assert_int_equal(gauge.reported, 16 * GST_MSECOND);
    assert_int_equal(add_frames(&gauge, LATENCY_WINDOW, 15), 0);
    assert_int_equal(add_frames(&gauge, LATENCY_WINDOW, 5), 0);
    assert_int_equal(add_frames(&gauge, 2, 500), 0);
    assert_int_equal(add_frames(&gauge, LATENCY_WINDOW - 2, 10), 0);

    assert_int_equal(add_frames(&gauge, 3 * LATENCY_WINDOW, 40), 1);
    assert_int_equal(gauge.reported, 61 * GST_MSECOND);
    assert_int_equal(add_frames(&gauge, 3 * LATENCY_WINDOW, 0), 1);
    assert_int_equal(gauge.reported, GST_MSECOND);
}

int main(void)
{
    gst_init(NULL, NULL);
    const struct CMUnitTest tests[] = {
        WITH_ELEMENT(the_query_has_the_time_of_a_frame_until_the_stop),
        WITH_ELEMENT(an_answer_that_is_out_of_date_is_announced),
        cmocka_unit_test(the_gauge_follows_only_what_lasts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
