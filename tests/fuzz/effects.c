/* Chains of effects as the catalogue checks them, and the same text as settings of a running one.
 */
#include "fuzz.h"

#include <pyrapipe/pyrapipe.h>

const fuzz_seed fuzz_seeds[] = {SEED("detail"),
                                SEED("detail:gain=1.5,2,3e0:limit=inf:noise=.01"),
                                SEED("fuse:contrast=0 tonemap:samples=4:log=1 bands"),
                                SEED("denoise:sigma=0.04:temporal=0\tdetail"),
                                SEED("blend laplacian"),
                                SEED("gain=4,1:limit=0.1"),
                                {0}};
const int fuzz_short_run = 30000;

static pyra_catalog *catalog;
static pyra_engine *engine;

static void close_all(void)
{
    pyra_close(engine);
    pyra_catalog_close(catalog);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!catalog) {
        const pyra_config config = {.size = sizeof config,
                                    .width = 4,
                                    .height = 4,
                                    .format = PYRA_FORMAT_GRAY,
                                    .backend = PYRA_BACKEND_CPU};
        REQUIRE(pyra_catalog_open(NULL, &catalog, NULL) == PYRA_OK &&
                pyra_open(&config, &engine, NULL) == PYRA_OK);
        REQUIRE(atexit(close_all) == 0);
    }
    char *text = fuzz_text(data, size);
    pyra_chain_info chain = {.size = sizeof chain};
    pyra_error error = {""};
    if (pyra_catalog_check(catalog, text, &chain, &error) == PYRA_OK)
        REQUIRE(chain.step_count >= 1 && chain.step_count <= PYRA_MAX_STEPS &&
                chain.min_inputs >= 1 && chain.max_inputs <= PYRA_MAX_INPUTS);
    else
        REQUIRE(*error.message);
    error.message[0] = '\0';
    REQUIRE(pyra_set(engine, 0, text, &error) == PYRA_OK || *error.message);
    free(text);
    return 0;
}
