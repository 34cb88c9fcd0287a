/* Everything that is found and checked before the first frame is read. */
#ifndef ENGINE_CLI_RUN_PREFLIGHT_H
#define ENGINE_CLI_RUN_PREFLIGHT_H

#include "misfit.h"
#include "options.h"
#include "resume.h"
#include "source.h"

#define ENDLESS UINT64_MAX

typedef struct preflight {
    const options *options;
    io_context *io;
    io_input inputs[PYRA_MAX_INPUTS]; /* the main one, empty if it is watched, then --with */
    io_destination destination;
    misfit_terms terms;
    io_resume resume;
    io_source *source; /* open once all is well, and for the caller to close */

    /* Frames by their index in the input: those before `warm_up_from` are passed over, and those
     * from there to `first` are computed but not written. */
    uint64_t warm_up_from, first, end;
    bool ends_by_duration;
    uint64_t total; /* of the frames to write; 0: unknown */
} preflight;

/* PYRA_ERROR_ARGUMENT and PYRA_ERROR_PLUGIN are the command line's fault. */
pyra_status preflight_check(preflight *self, const options *asked, io_context *io,
                            pyra_error *error);

/* A path_filter for the reports. A run that never began may not have got as far as their names. */
bool preflight_allows_report(const void *user, const char *path);

#endif
