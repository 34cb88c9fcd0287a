#include "misfit.h"

#include "engine_link.h"
#include "negotiate.h"
#include "text.h"

typedef struct trial {
    io_container container;
    io_shape output;
} trial;

/* As if a file of this shape came first. */
static pyra_status try_shape(const misfit_terms *run, const io_shape *shape, trial *result,
                             pyra_error *error)
{
    const pyra_config *asked = &run->options->engine;
    io_frame_info info = {.shape = *shape, .origin = run->destination->path};
    apply_options(asked, &info.shape);
    const io_frame_info picture = as_developed(asked, &info);
    result->container = run->destination->kind == TO_STREAM && !run->destination->container
                            ? negotiate_container(&picture, asked->output_format)
                            : destination_container(run->destination, &info);
    IO_TRY(negotiate_shape(&picture, result->container, asked->output_format, asked->output_bits,
                           &result->output, error));
    return engine_try_shape(run->options, &info.shape, result->output.format, error);
}

pyra_status misfit_check(const void *user, const io_shape *png, const io_shape *other,
                         pyra_error *error)
{
    const misfit_terms *run = user;
    if (run->destination->kind == TO_IMAGE)
        return IO_FAIL(error, "%s takes one image", run->destination->path);
    if (shapes_equal(png, other))
        return PYRA_OK;
    trial usual = {0}, odd = {0};
    /* What the PNG files fail too says nothing against this one. */
    const bool is_telling = try_shape(run, png, &usual, error) == PYRA_OK;
    if (try_shape(run, other, &odd, error) != PYRA_OK && is_telling)
        return PYRA_ERROR_ARGUMENT;
    const bool holds_shape = run->destination->kind == TO_STREAM &&
                             (usual.container == CONTAINER_Y4M || usual.container == CONTAINER_RAW);
    const bool holds_size = holds_shape || run->options->group + run->options->companions.count > 1;
    if (odd.container == usual.container &&
        (!holds_size || (other->width == png->width && other->height == png->height)) &&
        (!holds_shape ||
         (odd.output.format == usual.output.format && odd.output.bits == usual.output.bits)))
        return PYRA_OK;
    return IO_FAIL(error, "it is %dx%d %s, and this run needs the %dx%d %s of the PNG files",
                   other->width, other->height, format_name(other->format), png->width, png->height,
                   format_name(png->format));
}
