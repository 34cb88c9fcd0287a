/* Configs, from dictionaries whose keys are the names of their fields. */
#ifndef ENGINE_PYTHON_NATIVE_CONFIG_H
#define ENGINE_PYTHON_NATIVE_CONFIG_H

#include "calls.h"

#include <pyrapipe/device.h>

/* Pointers stay NULL. */
pyra_config config_of(const nb::dict &fields);
pyra_device_config device_config_of(const nb::dict &fields);

#endif
