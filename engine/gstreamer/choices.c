#include "choices.h"

const char *choice_at(const GstStructure *fields, const char *name, guint index)
{
    const GValue *value = gst_structure_get_value(fields, name);
    if (value && GST_VALUE_HOLDS_LIST(value))
        value =
            index < gst_value_list_get_size(value) ? gst_value_list_get_value(value, index) : NULL;
    else if (index > 0)
        value = NULL;
    return value && G_VALUE_HOLDS_STRING(value) ? g_value_get_string(value) : NULL;
}

gboolean choices_allow(const GstStructure *fields, const char *name, const char *text)
{
    const char *choice = NULL;
    for (guint i = 0; (choice = choice_at(fields, name, i)); i++)
        if (g_str_equal(choice, text))
            return TRUE;
    return !gst_structure_has_field(fields, name);
}

void choices_add(GstStructure *fields, const char *name, const char *text)
{
    g_auto(GValue) added = G_VALUE_INIT;
    g_value_set_string(g_value_init(&added, G_TYPE_STRING), text);
    const GValue *earlier = gst_structure_get_value(fields, name);
    if (!earlier) {
        gst_structure_set_value(fields, name, &added);
        return;
    }
    GValue all = G_VALUE_INIT;
    gst_value_list_concat(&all, earlier, &added);
    gst_structure_take_value(fields, name, &all);
}
