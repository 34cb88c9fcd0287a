/* The caller's host buffers, as a process of the engine maps them. Outputs come first. */
#ifndef ENGINE_RUNNER_LENT_MEMORY_H
#define ENGINE_RUNNER_LENT_MEMORY_H

#include "plan.h"
#include "route.h"

#include <pyrapipe/buffers.h>

/* What a worker must know besides the files. */
typedef struct lent_extents {
    int count, outputs, are_pinned;
    struct {
        uint64_t offset_bytes, bytes;
    } at[PYRA_MAX_BUFFERS];
} lent_extents;

typedef struct lent_buffer {
    uint8_t *data; /* as the caller knows it; NULL in a worker */
    /* The same bytes for a back end. Those of a file are mapped anew even in the host, so that
     * pinning them meets nothing that the caller has pinned. */
    uint8_t *view;
    void *mapping; /* whole pages, or NULL */
    size_t mapped_bytes;
    int file; /* -1 in a worker, and for private memory */
} lent_buffer;

typedef struct lent_memory {
    lent_extents extents;
    lent_buffer buffers[PYRA_MAX_BUFFERS];
} lent_memory;

/* Both start from zeros. After an error of the first there is nothing to free. The files of the
 * second stay the caller's. */
pyra_status lent_memory_open(lent_memory *self, const pyra_buffer *buffers, int count,
                             const frame_plan *plan, bool for_workers, bool are_pinned,
                             pyra_error *error);
pyra_status lent_memory_attach(lent_memory *self, const lent_extents *extents, const int *files,
                               pyra_error *error);
void lent_memory_free(lent_memory *self);

/* What would open the same again. Returns how many there are. */
int lent_memory_list(const lent_memory *self, pyra_buffer buffers[PYRA_MAX_BUFFERS]);

/* To inputs that can be read in place, or all zeros. They fit the plan. */
frame_route lent_memory_route(const lent_memory *self, const frame_plan *plan,
                              const pyra_image *const *inputs);

/* The other way. NULL where so many bytes are not there. */
const void *lent_memory_reach(const lent_memory *self, frame_route route, size_t bytes);

#endif
