/* What this process and the engine's workers hold of the machine. */
#ifndef ENGINE_CLI_USAGE_H
#define ENGINE_CLI_USAGE_H

#include "endurance.h"

#include <pyrapipe/pyrapipe.h>

gauges usage_read(const pyra_stats *engine);

#endif
