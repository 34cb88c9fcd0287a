/* Delivers the Gaussian pyramid as a sheet: see <pyrapipe/levels.h>. */
#define PYRA_LEVEL_OF pyra_gaussian
#include "levels_out.h"

PYRA_EFFECT(.name = "gaussian", .help = "gives the Gaussian levels, as one grayf32 sheet")
