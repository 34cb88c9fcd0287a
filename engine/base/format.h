/* What pyra_format_info has no room for. */
#ifndef ENGINE_BASE_FORMAT_H
#define ENGINE_BASE_FORMAT_H

#include "packing.h"

#include <stdbool.h>

static inline bool format_is_raw(pyra_format format)
{
    return format >= PYRA_FORMAT_FIRST_RAW;
}

/* The rest take a format that exists. */
static inline bool format_has_one_channel(pyra_format format)
{
    const pyra_format_info *info = pyra_format_describe(format);
    return info->model == PYRA_MODEL_GRAY && !info->channels[3].step;
}

pyra_packing format_packing(pyra_format format);
pyra_bayer format_bayer(pyra_format format);

#endif
