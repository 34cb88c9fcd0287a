/* The --list options, on stdout. */
#ifndef ENGINE_CLI_LISTS_H
#define ENGINE_CLI_LISTS_H

#include <pyrapipe/catalog.h>

pyra_status list_effects(const char *const *plugins, pyra_error *error);
void list_devices(void);
void list_formats(void);

#endif
