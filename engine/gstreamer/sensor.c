#include "sensor.h"

void sensor_assign(sensor_settings *to, const sensor_settings *from)
{
    g_free(to->white_balance);
    *to = (sensor_settings){from->black_level, g_strdup(from->white_balance)};
}

void sensor_clear(sensor_settings *sensor)
{
    sensor_assign(sensor, &(sensor_settings){0});
}

static gboolean parse_gains(const gchar *text, float gains[3])
{
    g_auto(GStrv) words = g_strsplit(text, ",", -1);
    const guint count = g_strv_length(words);
    if (count != 2 && count != 3)
        return FALSE;
    gains[1] = 1;
    for (guint i = 0; i < count; i++) {
        gchar *end = NULL;
        const gdouble gain = g_ascii_strtod(g_strstrip(words[i]), &end);
        if (*end || !(gain >= (gdouble)G_MINFLOAT && gain <= (gdouble)G_MAXFLOAT))
            return FALSE;
        gains[count == 2 ? 2 * i : i] = (float)gain;
    }
    return TRUE;
}

pyra_status sensor_describe(pyra_config *config, const sensor_settings *sensor, pyra_error *error)
{
    config->black_level = (float)sensor->black_level;
    const gchar *gains = sensor->white_balance;
    if (!gains || !*gains || parse_gains(gains, config->white_balance))
        return PYRA_OK;
    g_snprintf(error->message, sizeof error->message,
               "white-balance is '%.200s', and must be gains above 0 as R,G,B or R,B", gains);
    return PYRA_ERROR_ARGUMENT;
}
