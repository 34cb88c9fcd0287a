/* The CUDA back end's symbols in a build without it. */
#include "device_frames.h"

#include "failure.h"

static pyra_status refuse(pyra_error *error)
{
    return FAIL(error, PYRA_ERROR_BACKEND, "this pyrapipe was built without CUDA");
}

pyra_status cuda_backend_open(const frame_plan *plan, const backend_options *options,
                              backend **opened, pyra_error *error)
{
    (void)plan, (void)options, (void)opened;
    return refuse(error);
}

bool cuda_driver_exists(void)
{
    return false;
}

pyra_status pyra_device_query(int index, pyra_device_info *info, pyra_error *error)
{
    (void)index, (void)info;
    return refuse(error);
}

pyra_status device_frames_open(device_frames **opened, device_table *table, const frame_plan *plan,
                               const pyra_config *config, const device_offer *offer,
                               pyra_error *error)
{
    (void)opened, (void)table, (void)plan, (void)config, (void)offer;
    return refuse(error);
}

void device_frames_close(device_frames *self)
{
    (void)self;
}

pyra_status device_frames_put(device_frames *self, const device_call *call, void *input_slot,
                              frame_route *route, pyra_error *error)
{
    (void)self, (void)call, (void)input_slot, (void)route;
    return refuse(error);
}

bool device_frames_watch(device_frames *self, frame_route route, uint64_t frame_number)
{
    (void)self, (void)route, (void)frame_number;
    return false;
}

bool device_frames_launch(device_frames *self, const backend_job *job, backend_result *result)
{
    (void)self, (void)job, (void)result;
    return false;
}

void device_frames_defer(device_frames *self, frame_route route)
{
    (void)self, (void)route;
}

pyra_status device_frames_take(device_frames *self, frame_route route, void *output_slot,
                               pyra_image *output, pyra_error *error)
{
    (void)self, (void)route, (void)output_slot, (void)output;
    return refuse(error);
}
