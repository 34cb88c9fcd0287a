/* How far a pyra_process can do without copies. Both calls need the engine's lock. */
#ifndef ENGINE_PIPELINE_IN_PLACE_H
#define ENGINE_PIPELINE_IN_PLACE_H

#include "engine.h"

/* A result that is written before its verdict may yet fail, and must not have cost the input. */
bool may_write_early(const pyra_engine *engine, const pyra_image *const *inputs,
                     const pyra_image *output);

call_images choose_call_images(const pyra_engine *engine, const pyra_image *const *inputs,
                               const pyra_image *output);

#endif
