#ifndef TESTS_EFFECT_FIXTURE_H
#define TESTS_EFFECT_FIXTURE_H

#include "check.h"

#include <pyrapipe/plugin.h>

/* The test runs in an empty folder of its own. */
#define FIXTURE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_enter, fixture_leave)
int fixture_enter(void **state);
int fixture_leave(void **state);

pyra_plugin valid_descriptor(const pyra_effect *effect);

/* Makes a plugin file that returns `descriptor` until the test ends. */
void write_plugin(const char *path, const pyra_plugin *descriptor);

/* The same with a valid descriptor. */
void write_effect(const char *path, const pyra_effect *effect);

void write_text(const char *path, const char *text);
void copy_file(const char *from, const char *to);

#endif
