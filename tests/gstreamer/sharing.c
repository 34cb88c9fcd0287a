/* Elements in one pipeline. They share a worker where the loss of it shows in both. */
#include "check.h"

#include <gst/check/gstharness.h>

#define CAPS "video/x-raw,format=GRAY8,width=32,height=16,framerate=30/1"

typedef struct branch {
    GstElement *element;
    GstHarness *harness;
} branch;

static branch add_branch(GstElement *bin, const char *properties)
{
    g_autofree gchar *text = g_strconcat("pyrapipe isolation=process threads=1 ", properties, NULL);
    GstElement *element = gst_parse_launch(text, NULL);
    assert_true(gst_bin_add(GST_BIN(bin), element));
    GstHarness *harness = gst_harness_new_with_element(element, "sink", "src");
    gst_harness_set_src_caps_str(harness, CAPS);
    return (branch){element, harness};
}

static void push_frame(branch way)
{
    GstBuffer *input = gst_buffer_new_wrapped(g_malloc0(512), 512);
    assert_int_equal(gst_harness_push(way.harness, input), GST_FLOW_OK);
    gst_buffer_unref(gst_harness_pull(way.harness));
}

static guint64 recoveries_of(branch way)
{
    g_autoptr(GstStructure) stats = NULL;
    guint64 count = 0;
    g_object_get(way.element, "stats", &stats, NULL);
    assert_true(gst_structure_get_uint64(stats, "recoveries", &count));
    return count;
}

static void kill_worker(branch way)
{
    const guint64 before = recoveries_of(way);
    for (int tries = 0; recoveries_of(way) == before; tries++) {
        gboolean is_planned = FALSE;
        g_signal_emit_by_name(way.element, "inject", "kill", &is_planned);
        assert_true(is_planned && tries < 1000);
        push_frame(way);
    }
}

static void elements_share_where_their_settings_allow(void **state)
{
    (void)state;
    g_autoptr(GstElement) pipeline = gst_object_ref_sink(gst_pipeline_new(NULL));
    g_autoptr(GstElement) elsewhere = gst_object_ref_sink(gst_pipeline_new(NULL));
    GstElement *inner = gst_bin_new(NULL);
    gst_bin_add(GST_BIN(pipeline), inner);
    const branch ways[] = {add_branch(pipeline, "backend=cpu"),
                           add_branch(inner, "backend=cpu effects=denoise"),
                           add_branch(pipeline, "backend=cpu share=false"),
                           add_branch(pipeline, "backend=cpu device=1"),
                           add_branch(pipeline, "backend=cpu isolation=none"),
                           add_branch(elsewhere, "backend=cpu")};
    for (gsize i = 0; i < G_N_ELEMENTS(ways); i++)
        push_frame(ways[i]);
    kill_worker(ways[1]); /* it has opened in the worker that the first runs in */
    for (gsize i = 0; i < G_N_ELEMENTS(ways); i++) {
        push_frame(ways[i]);
        assert_int_equal(recoveries_of(ways[i]), i < 2);
    }
    for (gsize i = 0; i < G_N_ELEMENTS(ways); i++) {
        push_frame(ways[i]); /* after the one before has gone */
        gst_harness_teardown(ways[i].harness);
    }
}

int main(void)
{
    gst_init(NULL, NULL);
    const struct CMUnitTest tests[] = {cmocka_unit_test(elements_share_where_their_settings_allow)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
