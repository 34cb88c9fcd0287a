/* A plugin whose descriptor the test supplies. Each copy of the file has its own. */
#include <pyrapipe/plugin.h>

PYRA_API const pyra_plugin *blank_descriptor;

const pyra_plugin *pyra_plugin_entry(void)
{
    return blank_descriptor;
}
