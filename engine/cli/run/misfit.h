/* Which pictures would fail beside a folder's PNG files, given the options and the output. */
#ifndef ENGINE_CLI_RUN_MISFIT_H
#define ENGINE_CLI_RUN_MISFIT_H

#include "destination.h"
#include "options.h"

typedef struct misfit_terms {
    const options *options;
    const io_destination *destination;
} misfit_terms;

/* A sieve_rule, whose user is a misfit_terms. */
pyra_status misfit_check(const void *user, const io_shape *png, const io_shape *other,
                         pyra_error *error);

#endif
