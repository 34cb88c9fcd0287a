/* A caller's structs, which may be older or newer than this library's. */
#ifndef ENGINE_PIPELINE_CONFIG_H
#define ENGINE_PIPELINE_CONFIG_H

#include <pyrapipe/device.h>

/* A struct that is lent has no size field. It is padded to this size with zeros, which is what a
 * newer caller then reads in the fields that this library lacks. */
#define LENT_STRUCT_BYTES 256

/* Gives a full-sized copy. */
pyra_status config_import(pyra_config *config, const pyra_config *given, pyra_error *error);

/* Gives a config that has only a device's fields, checked and with their defaults. */
pyra_status config_import_device(pyra_config *config, const pyra_device_config *given,
                                 pyra_error *error);

/* Copies those fields, where `config` does not contradict them. */
pyra_status config_take_device(pyra_config *config, const pyra_config *from, pyra_error *error);

/* Checks the fields that the plan does not, and fills in the defaults that need no hardware. */
pyra_status config_complete(pyra_config *config, pyra_error *error);

/* Copies the fields that pyra_reconfigure can change. */
void config_take_work(pyra_config *config, const pyra_config *from);

#endif
