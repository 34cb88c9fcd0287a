/* The properties that say how a sensor's frames are developed, and may change while playing. */
#ifndef ENGINE_GSTREAMER_SENSOR_H
#define ENGINE_GSTREAMER_SENSOR_H

#include <pyrapipe/pyrapipe.h>

#include <glib.h>

typedef struct sensor_settings {
    gdouble black_level;
    gchar *white_balance; /* "R,G,B" or "R,B"; NULL or empty for none */
} sensor_settings;

void sensor_assign(sensor_settings *to, const sensor_settings *from);
void sensor_clear(sensor_settings *sensor);

/* Sets the black level and the white balance. */
pyra_status sensor_describe(pyra_config *config, const sensor_settings *sensor, pyra_error *error);

#endif
