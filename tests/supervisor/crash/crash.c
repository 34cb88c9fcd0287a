/* Changes nothing, but ends any other process than the one that has prepared its frame. So it
 * passes a worker's own trials, kills it with each real frame, and runs on the cover. */
#define PYRA_ONE_PLANE 1
#include <pyrapipe/effect.h>

#include <unistd.h>

struct pyra_constants {
    int pid;
};

PYRA_HOST void prepare(const pyra_setup *setup, pyra_constants *k, pyra_shape *shape)
{
    (void)setup, (void)shape;
    k->pid = getpid();
}

PYRA_PIXEL pyra_value lift(const pyra_constants *k, const pyra_site *at, int plane)
{
    (void)k, (void)plane;
    return pyra_input(at, 0, 0);
}

PYRA_PIXEL void band(const pyra_constants *k, const pyra_site *at, pyra_value out[])
{
    (void)k, (void)at;
    out[0] = pyra_splat(0.0f);
}

PYRA_PIXEL void finish(const pyra_constants *k, const pyra_site *at, const pyra_value collapsed[],
                       pyra_value out[])
{
    (void)collapsed;
    if (k->pid != getpid())
        _exit(3);
    PYRA_EACH_COLOR (at, color)
        out[color] = pyra_input(at, 0, color);
}

PYRA_EFFECT(.name = "crash", .help = "kills workers")
