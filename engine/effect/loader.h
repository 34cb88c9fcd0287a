/* Loads one plugin and checks its descriptor. */
#ifndef ENGINE_EFFECT_LOADER_H
#define ENGINE_EFFECT_LOADER_H

#include <pyrapipe/plugin.h>

#include <limits.h>

typedef struct loaded_plugin {
    const pyra_plugin *plugin;
    void *library;
    char path[PATH_MAX]; /* absolute */
} loaded_plugin;

/* PYRA_ERROR_PLUGIN, with the path and the cause, for anything but a usable plugin. */
pyra_status plugin_load(loaded_plugin *loaded, const char *path, pyra_error *error);

/* Also fine after a failed load, and for a zeroed struct. */
void plugin_unload(loaded_plugin *loaded);

static inline int effect_min_inputs(const pyra_effect *effect)
{
    return effect->min_inputs ? effect->min_inputs : 1;
}

static inline int effect_max_inputs(const pyra_effect *effect)
{
    return effect->max_inputs ? effect->max_inputs : 1;
}

static inline int effect_parameter_count(const pyra_effect *effect)
{
    int count = 0;
    while (count < PYRA_MAX_PARAMETERS && effect->parameters[count].name)
        count++;
    return count;
}

#endif
