#include "image.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

namespace
{

struct pixel_format {
    pyra_format number;
    const pyra_format_info *info;
};

std::optional<pixel_format> find_format(const std::string &name)
{
    const pyra_format number = pyra_format_from_name(c_text(name));
    if (number == PYRA_FORMAT_NONE)
        return std::nullopt;
    return pixel_format{number, pyra_format_describe(number)};
}

size_t frame_bytes(const pixel_format &format, int width, int height)
{
    pyra_image image;
    return pyra_image_wrap(&image, sizeof image, width, height, format.number, nullptr);
}

/* The array has the frame's samples. It is contiguous, but for the rows of a single plane. */
void wrap(array_image *self, const nb::ndarray<nb::ro> &array, int width, int height,
          const pixel_format &format)
{
    pyra_image pixels;
    const size_t bytes = pyra_image_wrap(&pixels, sizeof pixels, width, height, format.number,
                                         const_cast<void *>(array.data()));
    if (bytes == 0 || bytes > array.nbytes())
        throw nb::value_error("the array does not hold such a frame");
    if (format.info->plane_count == 1 && array.ndim() > 1 && height > 1)
        pixels.stride_bytes[0] = array.stride(0) * static_cast<ptrdiff_t>(array.itemsize());
    new (self) array_image{array, pixels};
}

} // namespace

void bind_images(nb::module_ &module)
{
    using self = const pixel_format &;
    nb::class_<pixel_format>(module, "Format")
        .def_prop_ro("number", [](self format) { return static_cast<int>(format.number); })
        .def_prop_ro("name", [](self format) { return format.info->name; })
        .def_prop_ro("sample_bytes", [](self format) { return format.info->sample_bytes; })
        .def_prop_ro("bits", [](self format) { return format.info->bits; })
        .def_prop_ro("plane_count", [](self format) { return format.info->plane_count; })
        .def_prop_ro("step", [](self format) { return format.info->channels[0].step; })
        .def("frame_bytes", frame_bytes);
    nb::class_<array_image>(module, "Image").def("__init__", wrap);
    module.def("find_format", find_format);
    module.attr("MAX_SIDE") = PYRA_MAX_SIDE;
}
