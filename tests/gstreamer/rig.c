#include "rig.h"

GstHarness *harness;
GstBus *bus;

int rig_start(void **state)
{
    (void)state;
    harness = gst_harness_new("pyrapipe");
    bus = gst_bus_new();
    gst_element_set_bus(harness->element, bus);
    rig_set("backend", "cpu");
    return 0;
}

int rig_finish(void **state)
{
    (void)state;
    if (bus)
        gst_bus_set_flushing(bus, TRUE);
    g_clear_pointer(&harness, gst_harness_teardown);
    g_clear_pointer(&bus, gst_object_unref);
    return 0;
}

void rig_set(const char *property, const char *value)
{
    assert_non_null(g_object_class_find_property(G_OBJECT_GET_CLASS(harness->element), property));
    gst_util_set_object_arg(G_OBJECT(harness->element), property, value);
}

GstBuffer *rig_filter(GstBuffer *input)
{
    assert_int_equal(gst_harness_push(harness, input), GST_FLOW_OK);
    GstBuffer *output = gst_harness_try_pull(harness);
    assert_non_null(output);
    return output;
}

void rig_flush(void)
{
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    assert_true(gst_harness_push_event(harness, gst_event_new_flush_start()));
    assert_true(gst_harness_push_event(harness, gst_event_new_flush_stop(TRUE)));
    assert_true(gst_harness_push_event(harness, gst_event_new_segment(&segment)));
}

void rig_expect_message(GstMessageType type, const char *part)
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

guint64 count_in_stats(GstElement *element, const char *field)
{
    g_autoptr(GstStructure) stats = NULL;
    g_object_get(element, "stats", &stats, NULL);
    guint64 count = 0;
    assert_true(gst_structure_get_uint64(stats, field, &count));
    return count;
}

GstBuffer *buffer_filled(gsize bytes, guint8 value)
{
    GstBuffer *buffer = gst_buffer_new_allocate(NULL, bytes, NULL);
    gst_buffer_memset(buffer, 0, value, bytes);
    return buffer;
}

gboolean buffers_are_equal(GstBuffer *one, GstBuffer *other)
{
    GstMapInfo map;
    assert_true(gst_buffer_map(one, &map, GST_MAP_READ));
    const gboolean are_equal = gst_buffer_get_size(other) == map.size &&
                               gst_buffer_memcmp(other, 0, map.data, map.size) == 0;
    gst_buffer_unmap(one, &map);
    return are_equal;
}
