#ifndef ENGINE_BASE_MAPPING_H
#define ENGINE_BASE_MAPPING_H

#include <stdbool.h>

/* Whether two addresses of this process are known not to be one byte of a shared file. */
bool mappings_differ(const void *one, const void *other);

#endif
