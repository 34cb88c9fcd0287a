#include "home.h"

#include "failure.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char anchor = 1; /* an address inside the file that holds this code */

/* The kernel's record, unlike the loader's, is absolute and free of links, and stays right when
 * the host changes folder or an upgrade replaces the file. */
static pyra_status find_own_folder(char folder[PATH_MAX], pyra_error *error)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return FAIL_ERRNO(error, errno, "cannot read /proc/self/maps");
    char line[PATH_MAX];
    bool found = false;
    while (!found && fgets(line, sizeof line, maps)) {
        char *rest = NULL;
        const uintptr_t start = strtoull(line, &rest, 16);
        const uintptr_t end = *rest == '-' ? strtoull(rest + 1, NULL, 16) : 0;
        const char *path = strchr(line, '/');
        found = path && start <= (uintptr_t)&anchor && (uintptr_t)&anchor < end;
        if (found)
            (void)snprintf(folder, PATH_MAX, "%.*s", (int)(strrchr(path, '/') - path), path);
    }
    (void)fclose(maps);
    return found ? PYRA_OK
                 : FAIL(error, PYRA_ERROR_SYSTEM, "/proc/self/maps does not list the library");
}

static bool has_home(const char *base, const char *libdir, const char *name, char folder[PATH_MAX])
{
    char path[PATH_MAX];
    if (snprintf(path, sizeof path, "%s/%s/pyrapipe/%s", base, libdir, name) >= PATH_MAX ||
        eaccess(path, F_OK) != 0)
        return false;
    *strrchr(path, '/') = '\0';
    return realpath(path, folder) != NULL;
}

/* So a program with the static library finds the home wherever it would find the shared one. */
static pyra_status search_loader_path(const char *name, char folder[PATH_MAX], pyra_error *error)
{
    Dl_info symbol;
    void *module = NULL;
    Dl_serinfo extent;
    if (!dladdr1(&anchor, &symbol, &module, RTLD_DL_LINKMAP) ||
        dlinfo(module, RTLD_DI_SERINFOSIZE, &extent) != 0)
        return PYRA_END;
    Dl_serinfo *search = malloc(sizeof extent + extent.dls_size);
    if (!search)
        return FAIL_MEMORY(error, extent.dls_size, "the loader's search path");
    *search = extent;
    pyra_status status = PYRA_END;
    if (dlinfo(module, RTLD_DI_SERINFO, search) == 0) {
        const Dl_serpath *entries = search->dls_serpath;
        /* CMake pads an rpath with empty entries, which would mean the working folder. */
        for (unsigned i = 0; i < search->dls_cnt && status == PYRA_END; i++)
            if (entries[i].dls_name[0] == '/' && has_home(entries[i].dls_name, ".", name, folder))
                status = PYRA_OK;
    }
    free(search);
    return status;
}

pyra_status home_find(const char *name, char folder[PATH_MAX], pyra_error *error)
{
    char own[PATH_MAX];
    RETURN_IF_FAILED(find_own_folder(own, error));
    if (has_home(own, ".", name, folder) || has_home(own, LIBDIR_FROM_BINDIR, name, folder))
        return PYRA_OK;
    const pyra_status status = search_loader_path(name, folder, error);
    if (status != PYRA_END)
        return status;
    if (has_home(CONFIGURED_LIBDIR, ".", name, folder))
        return PYRA_OK;
    return FAIL(error, PYRA_ERROR_SYSTEM,
                "pyrapipe/%s is not in %s, %s/" LIBDIR_FROM_BINDIR " or the library search path",
                name, own, own);
}
