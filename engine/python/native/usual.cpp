#include "usual.h"

#include <algorithm>

usual_array::usual_array(nb::handle example, const array_image &image)
    : type(nb::borrow(example.type())), pixels(image.pixels)
{
    held_array held;
    const Py_buffer &buffer = held.buffer;
    if (PyObject_GetBuffer(example.ptr(), &held.buffer, PyBUF_RECORDS_RO) != 0)
        throw nb::python_error();
    if (buffer.buf != pixels.data[0] || buffer.ndim > MOST_AXES)
        throw nb::value_error("the image is not of that array");
    format = buffer.format;
    axes = buffer.ndim;
    start = static_cast<const char *>(buffer.buf);
    std::copy_n(buffer.shape, axes, shape.begin());
    std::copy_n(buffer.strides, axes, strides.begin());
}

bool usual_array::hold(nb::handle array, int flags, held_array &held) const
{
    const Py_buffer &buffer = held.buffer;
    if (!array.type().is(type))
        return false;
    if (PyObject_GetBuffer(array.ptr(), &held.buffer, flags) != 0) {
        PyErr_Clear();
        return false;
    }
    if (buffer.ndim != axes || format != buffer.format ||
        !std::equal(buffer.shape, buffer.shape + axes, shape.begin()) ||
        !std::equal(buffer.strides, buffer.strides + axes, strides.begin())) {
        PyBuffer_Release(&held.buffer);
        return false;
    }
    held.pixels = pixels;
    for (void *&plane : held.pixels.data)
        if (plane)
            plane = static_cast<char *>(buffer.buf) + (static_cast<const char *>(plane) - start);
    return true;
}

nb::object usual_frame::take_result(held_array &held)
{
    for (const nb::object &result : results)
        if (result && Py_REFCNT(result.ptr()) == 1 && output.hold(result, PyBUF_RECORDS, held))
            return result;
    nb::object result = make_result();
    if (!output.hold(result, PyBUF_RECORDS, held))
        return nb::none();
    std::swap(results[0], results[1]);
    results[0] = result;
    return result;
}
