/* Arrays as images, and the formats that say how. */
#ifndef ENGINE_PYTHON_NATIVE_IMAGE_H
#define ENGINE_PYTHON_NATIVE_IMAGE_H

#include "calls.h"

#include <nanobind/ndarray.h>

struct array_image {
    nb::ndarray<nb::ro> array; /* keeps the pixels alive */
    pyra_image pixels;
};

void bind_images(nb::module_ &module);

#endif
