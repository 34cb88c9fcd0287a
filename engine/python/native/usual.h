/* Arrays like those of the last frame, which so need no look from Python. A frame empties the
 * caches, and the few microseconds of that look then become eighty. */
#ifndef ENGINE_PYTHON_NATIVE_USUAL_H
#define ENGINE_PYTHON_NATIVE_USUAL_H

#include "image.h"

#include <array>

/* An array's memory, for as long as this lives. */
struct held_array {
    held_array() = default;
    held_array(const held_array &) = delete;
    held_array &operator=(const held_array &) = delete;
    ~held_array()
    {
        PyBuffer_Release(&buffer);
    }

    Py_buffer buffer{};
    pyra_image pixels{};
};

class usual_array
{
  public:
    usual_array(nb::handle example, const array_image &image);

    /* False unless it has the example's type, dtype, shape and strides. */
    bool hold(nb::handle array, int flags, held_array &held) const;

  private:
    static constexpr int MOST_AXES = 3;

    nb::object type;
    std::string format;
    int axes;
    std::array<Py_ssize_t, MOST_AXES> shape{}, strides{};
    pyra_image pixels;
    const char *start;
};

struct usual_frame {
    usual_array input, output;
    nb::object make_result;
    std::array<nb::object, 2> results; /* a loop holds one while it asks for the next */

    /* An earlier one that nobody refers to any more, or else a new one. */
    nb::object take_result(held_array &held);
};

#endif
