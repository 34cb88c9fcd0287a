/* Which caps the element settles on. conversions.sh checks the pixels. */
#include "rig.h"

#define RAW "video/x-raw,format="
#define BAYER "video/x-bayer,format="
#define SIZE ",width=16,height=8,framerate=30/1"

enum { PIXELS = 16 * 8, MOST_BYTES = PIXELS * 8 };

static void expect_output_caps(const char *part)
{
    g_autoptr(GstCaps) expected = gst_caps_from_string(part);
    g_autoptr(GstCaps) actual = gst_pad_get_current_caps(harness->sinkpad);
    g_autofree gchar *text = gst_caps_to_string(actual);
    if (!actual || !gst_caps_is_subset(actual, expected))
        fail_msg("the output is %s, not %s", text, part);
}

static void the_output_loses_least(void **state)
{
    /* The input, what downstream allows, and the output or NULL for none. */
    static const char *const cases[][3] = {
        {RAW "GRAY16_LE", "ANY", RAW "GRAY16_LE"},
        {RAW "BGRx", RAW "{RGB,I420,BGRx}", RAW "BGRx"},
        {RAW "GRAY16_LE", RAW "{RGB,GRAY8}", RAW "GRAY8"},
        {RAW "GRAY16_LE", RAW "{GRAY8,Y444_16LE}", RAW "Y444_16LE"},
        {RAW "RGB", RAW "{GRAY8,I420,Y444}", RAW "Y444"},
        {RAW "RGBA", RAW "{RGB,BGRx,BGRA}", RAW "BGRA"},
        {RAW "I420", RAW "{RGB,Y444,NV12}", RAW "NV12"},
        {BAYER "rggb", "ANY", RAW "RGB"},
        {BAYER "gbrg12le", "ANY", RAW "RGBA64_LE"},
        {RAW "I420,colorimetry=bt709", RAW "NV12", RAW "NV12,colorimetry=bt709"},
        {RAW "I420,colorimetry=bt709", RAW "RGB", RAW "RGB,colorimetry=1:1:5:1"},
        {RAW "RGB", RAW "I420", RAW "I420,chroma-site=jpeg"},
        {RAW "I420,colorimetry=bt709", RAW "NV12,colorimetry=bt601", NULL},
        {RAW "I420,colorimetry=smpte240m", RAW "RGB", NULL},
        {RAW "RGBx", RAW "RGBA", NULL},
        {RAW "GRAY8", RAW "GRAY8,width=32", NULL},
        {BAYER "rggb", BAYER "rggb", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        rig_finish(state);
        rig_start(state);
        g_autofree gchar *input = g_strconcat(cases[i][0], SIZE, NULL);
        gst_harness_set_caps_str(harness, input, cases[i][1]);
        const GstFlowReturn flow = gst_harness_push(harness, buffer_filled(MOST_BYTES, 0));
        if (flow != (cases[i][2] ? GST_FLOW_OK : GST_FLOW_NOT_NEGOTIATED))
            fail_msg("%s to %s: %s", cases[i][0], cases[i][1], gst_flow_get_name(flow));
        if (cases[i][2])
            expect_output_caps(cases[i][2]);
    }
}

static void expect_first_wish(const char *part)
{
    g_autoptr(GstCaps) expected = gst_caps_from_string(part);
    g_autoptr(GstCaps) first = gst_caps_fixate(gst_pad_peer_query_caps(harness->srcpad, NULL));
    assert_true(gst_caps_is_subset(first, expected));
}

static void upstream_is_asked_first_for_what_downstream_wants(void **state)
{
    (void)state;
    gst_harness_set_sink_caps_str(harness, RAW "BGR" SIZE);
    expect_first_wish(RAW "BGR");
    rig_set("bayer", "rggb");
    expect_first_wish(RAW "GRAY8");
    rig_set("bits", "12");
    expect_first_wish(RAW "GRAY16_LE");
}

static void downstream_may_change_its_mind(void **state)
{
    (void)state;
    rig_set("effects", "");
    gst_harness_set_src_caps_str(harness, RAW "GRAY16_LE" SIZE);
    for (gsize turn = 0; turn < 4; turn++) {
        const char *caps = turn % 2 ? RAW "GRAY8" : RAW "GRAY16_LE";
        gst_harness_set_sink_caps_str(harness, caps);
        g_autoptr(GstBuffer) output = rig_filter(buffer_filled(2 * PIXELS, 77));
        g_autoptr(GstBuffer) expected = buffer_filled(turn % 2 ? PIXELS : 2 * PIXELS, 77);
        expect_output_caps(caps);
        assert_true(buffers_are_equal(output, expected));
    }
}

static void caps_without_a_rate_get_a_variable_one(void **state)
{
    (void)state;
    gst_harness_set_src_caps_str(harness, RAW "GRAY8,width=16,height=8");
    gst_buffer_unref(rig_filter(buffer_filled(PIXELS, 0)));
    expect_output_caps(RAW "GRAY8,framerate=0/1");
}

int main(void)
{
    gst_init(NULL, NULL);
    const struct CMUnitTest tests[] = {
        WITH_ELEMENT(the_output_loses_least),
        WITH_ELEMENT(upstream_is_asked_first_for_what_downstream_wants),
        WITH_ELEMENT(downstream_may_change_its_mind),
        WITH_ELEMENT(caps_without_a_rate_get_a_variable_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
