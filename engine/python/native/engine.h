/* An open engine, and the calls that pass frames through it. */
#ifndef ENGINE_PYTHON_NATIVE_ENGINE_H
#define ENGINE_PYTHON_NATIVE_ENGINE_H

#include "calls.h"

void bind_engine(nb::module_ &module);

#endif
