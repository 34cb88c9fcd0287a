#include "fixture.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define MAX_PLUGINS 16

static char folder[PATH_MAX];
static void *libraries[MAX_PLUGINS];
static pyra_plugin descriptors[MAX_PLUGINS];
static int plugin_count;

int fixture_enter(void **state)
{
    (void)state;
    (void)snprintf(folder, sizeof folder, P_tmpdir "/pyrapipe-effect-XXXXXX");
    return !mkdtemp(folder) || chdir(folder) || unsetenv("PYRAPIPE_PLUGIN_PATH");
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int fixture_leave(void **state)
{
    (void)state;
    while (plugin_count > 0)
        dlclose(libraries[--plugin_count]);
    return chdir("/") || nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void prepare_nothing(const pyra_setup *setup, void *constants, pyra_shape *shape)
{
    (void)setup, (void)constants, (void)shape;
}

pyra_plugin valid_descriptor(const pyra_effect *effect)
{
    static const max_align_t never_run[64];
    return (pyra_plugin){.abi = PYRA_PLUGIN_ABI,
                         .size = sizeof(pyra_plugin),
                         .effect = effect,
                         .prepare = prepare_nothing,
                         .cpu = {(const void *)never_run}};
}

void write_plugin(const char *path, const pyra_plugin *descriptor)
{
    copy_file(BLANK_PLUGIN, path);
    char absolute[PATH_MAX];
    assert_in_range(plugin_count, 0, MAX_PLUGINS - 1);
    void *library = dlopen(realpath(path, absolute), RTLD_NOW);
    assert_non_null(library);
    *(const pyra_plugin **)dlsym(library, "blank_descriptor") = descriptor;
    libraries[plugin_count++] = library;
}

void write_effect(const char *path, const pyra_effect *effect)
{
    descriptors[plugin_count] = valid_descriptor(effect);
    write_plugin(path, &descriptors[plugin_count]);
}

void write_text(const char *path, const char *text)
{
    const int file = creat(path, 0600);
    assert_int_equal(write(file, text, strlen(text)), strlen(text));
    close(file);
}

void copy_file(const char *from, const char *to)
{
    const int source = open(from, O_RDONLY), copy = creat(to, 0700);
    assert_true(sendfile(copy, source, NULL, INT_MAX) > 0);
    close(source);
    close(copy);
}
