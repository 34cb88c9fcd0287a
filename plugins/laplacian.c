/* Delivers the Laplacian pyramid as a sheet: see <pyrapipe/levels.h>. */
#define PYRA_LEVEL_OF pyra_laplacian
#include "levels_out.h"

PYRA_EFFECT(.name = "laplacian", .help = "gives the Laplacian levels, as one grayf32 sheet")
