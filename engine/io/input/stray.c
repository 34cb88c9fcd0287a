#include "stray.h"

#include "path.h"
#include "text.h"

#include <string.h>
#include <unistd.h>

static const char key_letters[] = "abcdefghijklmnopqrstuvwxyz_" DECIMAL_DIGITS;

pyra_status stray_check(const char *argument, const char *chain, const pyra_catalog *catalog,
                        pyra_error *error)
{
    if (!*argument || path_container(argument) || strpbrk(argument, "/*?[%") ||
        eaccess(argument, F_OK) == 0)
        return PYRA_OK;
    if (pyra_catalog_check(catalog, argument, NULL, NULL) == PYRA_OK)
        return IO_REFUSE(error, "%s is an effect and no file; write -e %s", argument, argument);
    const char *setting = argument + (*argument == ':');
    const size_t key_length = strspn(setting, key_letters);
    if (key_length == 0 || setting[key_length] != '=')
        return PYRA_OK;
    /* The first step that takes it, or else the last. */
    char joined[512] = "";
    for (const char *step = chain; *(step += strspn(step, " ")); step += strcspn(step, " ")) {
        text_format(joined, sizeof joined, "%.*s:%s", (int)strcspn(step, " "), step, setting);
        if (pyra_catalog_check(catalog, joined, NULL, NULL) == PYRA_OK)
            break;
    }
    return IO_REFUSE(error, "%s is no file; a setting is joined to its effect, as in -e %s",
                     argument, joined);
}
