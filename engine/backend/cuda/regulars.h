/* Loose frames that keep coming from the same memory, as from a ring or a caching allocator. A
 * texture and a graph cost several copies to make, so a frame earns them by returning. */
#ifndef ENGINE_BACKEND_CUDA_REGULARS_H
#define ENGINE_BACKEND_CUDA_REGULARS_H

#include "graphs.h"

#include "backend.h"

#define MAX_REGULARS 64

typedef struct regular {
    cuda_buffer buffer;
    uint64_t allocation, last_visit;
    int visits;
    CUevent left; /* its last frame has run; NULL until it is used in place */
} regular;

/* It starts as zeros. */
typedef struct regular_set {
    regular at[MAX_REGULARS];
    uint64_t visits;
} regular_set;

/* NULL where the frame is to be copied. Otherwise the caller records `left` after it. This never
 * waits for the card. */
regular *regulars_visit(regular_set *self, graph_set *graphs, loose_frame frame, size_t bytes);

void regulars_close(regular_set *self, const cuda_device *device); /* once their frames have run */

#endif
