/* <pyrapipe/catalog.h>. */
#ifndef ENGINE_PYTHON_NATIVE_CATALOG_H
#define ENGINE_PYTHON_NATIVE_CATALOG_H

#include "calls.h"

void bind_catalog(nb::module_ &module);

#endif
