/* The side of the benchmarks in Python that a program in C would be: it times its own calls. */
#include "clock.h"

#include <pyrapipe/buffers.h>

#pragma GCC visibility push(default)
pyra_engine *open_engine(int width, int height, int on_cuda);
int64_t time_frame_ns(pyra_engine *engine, void *input, void *output);
#pragma GCC visibility pop

pyra_engine *open_engine(int width, int height, int on_cuda)
{
    const pyra_config config = {.size = sizeof config,
                                .width = width,
                                .height = height,
                                .format = PYRA_FORMAT_GRAY16,
                                .backend = on_cuda ? PYRA_BACKEND_CUDA : PYRA_BACKEND_CPU,
                                .threads = 1};
    pyra_engine *engine = NULL;
    return pyra_open(&config, &engine, NULL) == PYRA_OK ? engine : NULL;
}

/* Negative if the frame fails. */
int64_t time_frame_ns(pyra_engine *engine, void *input, void *output)
{
    const int64_t began_ns = monotonic_ns();
    pyra_image in, out;
    pyra_wrap(engine, 0, &in, sizeof in, input);
    pyra_wrap(engine, PYRA_OUTPUT, &out, sizeof out, output);
    return pyra_process(engine, &in, &out, NULL) == PYRA_OK ? monotonic_ns() - began_ns : -1;
}
