/* The CUDA back end's symbols in a build without it. */
#include "../processor.h"

#include "failure.h"

static pyra_status refuse(pyra_error *error)
{
    return FAIL(error, PYRA_ERROR_BACKEND, "this pyrapipe was built without CUDA");
}

pyra_status cuda_processor_open(const frame_plan *plan, const processor_options *options,
                                processor **opened, pyra_error *error)
{
    (void)plan, (void)options, (void)opened;
    return refuse(error);
}

pyra_status pyra_device_query(int index, pyra_device_info *info, pyra_error *error)
{
    (void)index, (void)info;
    return refuse(error);
}
