#include "devices.h"

#include <pyrapipe/device.h>

#define CONTEXT_TYPE "pyrapipe.devices"
#define TABLE_FIELD "devices" /* a GHashTable from settings, in words, to a pyra_device */

G_LOCK_DEFINE_STATIC(tables);

static gboolean may_share(GstPyrapipe *self)
{
    GST_OBJECT_LOCK(self);
    const pyra_config *settings = &self->settings;
    const gboolean has_workers =
        settings->isolation == PYRA_ISOLATION_PROCESS ||
        (settings->isolation == PYRA_ISOLATION_DEFAULT && settings->backend != PYRA_BACKEND_CPU);
    const gboolean may = self->shares && has_workers;
    GST_OBJECT_UNLOCK(self);
    return may;
}

/* A reference, or NULL. */
static GHashTable *find_table(GstElement *element)
{
    GHashTable *table = NULL;
    g_autoptr(GstContext) context = gst_element_get_context(element, CONTEXT_TYPE);
    if (context)
        gst_structure_get(gst_context_get_structure(context), TABLE_FIELD, G_TYPE_HASH_TABLE,
                          &table, NULL);
    return table;
}

static gboolean has_table(GstElement *element)
{
    g_autoptr(GHashTable) table = find_table(element);
    return table != NULL;
}

static void close_device(gpointer device)
{
    pyra_device_close(device);
}

void devices_find_context(GstPyrapipe *self)
{
    GstElement *element = GST_ELEMENT(self);
    if (!may_share(self) || has_table(element))
        return;
    gst_element_post_message(element, gst_message_new_need_context(GST_OBJECT(self), CONTEXT_TYPE));
    if (has_table(element))
        return;
    g_autoptr(GHashTable) table =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_device);
    GstContext *context = gst_context_new(CONTEXT_TYPE, TRUE);
    gst_structure_set(gst_context_writable_structure(context), TABLE_FIELD, G_TYPE_HASH_TABLE,
                      table, NULL);
    gst_element_set_context(element, context);
    gst_element_post_message(element, gst_message_new_have_context(GST_OBJECT(self), context));
}

static pyra_status find_device(GHashTable *table, pyra_config *config, pyra_error *error)
{
    const pyra_device_config settings = {.size = sizeof settings,
                                         .backend = config->backend,
                                         .device = config->device,
                                         .isolation = config->isolation};
    g_autofree gchar *key =
        g_strdup_printf("%d %d %d", settings.backend, settings.device, settings.isolation);
    pyra_status status = PYRA_OK;
    G_LOCK(tables);
    config->shared_device = g_hash_table_lookup(table, key);
    if (!config->shared_device) {
        status = pyra_device_open(&settings, &config->shared_device, error);
        g_hash_table_insert(table, g_steal_pointer(&key), config->shared_device);
    }
    G_UNLOCK(tables);
    return status;
}

pyra_status devices_open_engine(GstPyrapipe *self, pyra_config config, pyra_engine **engine,
                                pyra_error *error)
{
    g_autoptr(GHashTable) table = may_share(self) ? find_table(GST_ELEMENT(self)) : NULL;
    const pyra_status status = table ? find_device(table, &config, error) : PYRA_OK;
    return status == PYRA_OK ? pyra_open(&config, engine, error) : status;
}
