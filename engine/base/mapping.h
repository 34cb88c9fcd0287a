#ifndef ENGINE_BASE_MAPPING_H
#define ENGINE_BASE_MAPPING_H

#include <stdbool.h>
#include <stddef.h>

/* Whether two addresses of this process are known not to be one byte of a shared file. */
bool mappings_differ(const void *one, const void *other);

/* Takes the page faults of shared memory, which CUDA would take while it holds up other threads. */
static inline void map_pages(const volatile void *data, size_t bytes)
{
    for (size_t offset = 0; offset < bytes; offset += 4096)
        (void)((const volatile char *)data)[offset];
}

#endif
