/* A program's graphs, one for each set of buffers that frames have used. */
#ifndef ENGINE_BACKEND_CUDA_GRAPHS_H
#define ENGINE_BACKEND_CUDA_GRAPHS_H

#include "program.h"

#define MAX_GRAPHS 256

/* It starts as zeros but for the first two fields. */
typedef struct graph_set {
    const cuda_program *program;
    CUstream capturing; /* it has no other work */
    int count, last_found;
    struct {
        cuda_binding binding;
        CUgraphExec graph;
    } at[MAX_GRAPHS];
} graph_set;

pyra_status graphs_add(graph_set *self, const cuda_binding *binding, pyra_error *error);

/* Queues the whole program. A new binding is added, and where that fails, launched kernel by
 * kernel: replacing graphs would cost more than it saves. */
pyra_status graphs_launch(graph_set *self, const cuda_binding *binding, CUstream stream,
                          pyra_error *error);

/* Whether this pair has a graph, or may get one and leave room for the engine's own buffers. */
bool graphs_can_serve(const graph_set *self, const cuda_buffer *input, const cuda_buffer *output);

void graphs_forget(graph_set *self, const cuda_buffer *frame); /* those that use it */
void graphs_clear(graph_set *self);

#endif
