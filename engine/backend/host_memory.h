#ifndef ENGINE_BACKEND_HOST_MEMORY_H
#define ENGINE_BACKEND_HOST_MEMORY_H

#include <stddef.h>

/* What this process can still touch. Linux grants mappings that it cannot back, and kills the
 * process that fills them, so a plan is checked against this first. */
size_t free_host_bytes(void);

#endif
