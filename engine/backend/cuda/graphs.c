#include "graphs.h"

#include <string.h>

pyra_status graphs_add(graph_set *self, const cuda_binding *binding, pyra_error *error)
{
    if (self->count == MAX_GRAPHS)
        return FAIL(error, PYRA_ERROR_LIMIT, "there are too many graphs");
    CUgraphExec graph = NULL;
    const pyra_status status =
        program_capture(self->program, binding, self->capturing, &graph, error);
    if (graph) {
        self->at[self->count].binding = *binding;
        self->at[self->count++].graph = graph;
    }
    return status;
}

/* Buffers take turns, so the one after the last is the likeliest. */
static CUgraphExec find_graph(graph_set *self, const cuda_binding *binding)
{
    for (int tried = 1; tried <= self->count; tried++) {
        const int index = (self->last_found + tried) % self->count;
        if (memcmp((const void *)self->at[index].binding.buffers, (const void *)binding->buffers,
                   sizeof binding->buffers) == 0) {
            self->last_found = index;
            return self->at[index].graph;
        }
    }
    return NULL;
}

pyra_status graphs_launch(graph_set *self, const cuda_binding *binding, CUstream stream,
                          pyra_error *error)
{
    const cuda_program *program = self->program;
    CUgraphExec graph = find_graph(self, binding);
    if (!graph && graphs_add(self, binding, NULL) == PYRA_OK)
        graph = find_graph(self, binding);
    return graph ? CUDA_CALL(program->device, error, cuGraphLaunch, graph, stream)
                 : program_enqueue(program, binding, 0, program->launches.count, stream, error);
}

bool graphs_can_serve(const graph_set *self, const cuda_buffer *input, const cuda_buffer *output)
{
    if (self->count < MAX_GRAPHS * 3 / 4)
        return true;
    for (int i = 0; i < self->count; i++) {
        const cuda_binding *binding = &self->at[i].binding;
        if (binding->buffers[BUFFER_INPUT] == input && binding->buffers[BUFFER_OUTPUT] == output)
            return true;
    }
    return false;
}

void graphs_forget(graph_set *self, const cuda_buffer *frame)
{
    for (int i = self->count; i-- > 0;) {
        const cuda_binding *binding = &self->at[i].binding;
        if (binding->buffers[BUFFER_INPUT] == frame || binding->buffers[BUFFER_OUTPUT] == frame) {
            self->program->device->cuGraphExecDestroy(self->at[i].graph);
            self->at[i] = self->at[--self->count];
        }
    }
}

void graphs_clear(graph_set *self)
{
    while (self->count > 0)
        self->program->device->cuGraphExecDestroy(self->at[--self->count].graph);
}
