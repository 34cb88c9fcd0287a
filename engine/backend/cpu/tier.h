/* The instruction sets that the row functions are built for. */
#ifndef ENGINE_BACKEND_CPU_TIER_H
#define ENGINE_BACKEND_CPU_TIER_H

#include "cpu/rows.h"

typedef struct cpu_tier {
    const char *name;
    pyra_cpu_tier index;
    const pyra_filter_rows *filters;
    const pyra_convert_rows *converters;
    const pyra_motion_rows *motion;
    const pyra_develop_rows *develop;
} cpu_tier;

/* The best that this CPU runs for NULL; else that one, or NULL if it does not run here. */
const cpu_tier *cpu_tier_find(const char *name);

/* The plugin's best row functions up to that tier: it may be older than the tier. */
static inline const pyra_cpu_code *cpu_tier_code(const cpu_tier *tier, const pyra_plugin *plugin)
{
    int index = (int)tier->index;
    while (!plugin->cpu[index])
        index--;
    return plugin->cpu[index];
}

#endif
