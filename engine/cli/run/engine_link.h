/* A run's engine. It is opened for the first frame and fitted to each later one, and its events go
 * into the tally. */
#ifndef ENGINE_CLI_RUN_ENGINE_LINK_H
#define ENGINE_CLI_RUN_ENGINE_LINK_H

#include "calibration_files.h"
#include "ledger.h"
#include "tally.h"

/* The feeder and the delivery each move this many frames at most in a turn of the loop, so that the
 * other and the signals get theirs. */
enum { FRAMES_PER_TURN = 16 };

enum { TRIAL_SIDE = 64 }; /* of a frame that only tries the engine out */

typedef struct engine_link {
    io_context *io;
    run_tally *tally;
    ledger ledger;
    calibration_files calibration;
    pyra_engine *engine;     /* NULL until a frame has fitted */
    pyra_config config;      /* that it runs with */
    io_alarm *room, *result; /* for pyra_acquire and pyra_receive */
    bool awaits_refit;       /* a new shape waits until no frame is on loan */
    bool has_warned_of_alpha;
} engine_link;

/* Makes the engine fit the frame. PYRA_AGAIN while frames of the old shape are in it. */
pyra_status link_fit(engine_link *self, const ledger_entry *entry, pyra_error *error);

/* Whether an engine could be opened for the frame. It leaves no trace. */
bool link_would_fit(engine_link *self, const ledger_entry *entry);

/* Counts and tells what has happened in the engine. */
void link_hear(engine_link *self);

/* Whether the engine would start, for a source that may keep us waiting for days. */
pyra_status engine_try_out(const options *asked, pyra_error *error);

/* Whether the options suit such frames. It asks the CPU back end, which opens quickly. */
pyra_status engine_try_shape(const options *asked, const io_shape *shape, pyra_format output,
                             pyra_error *error);

/* What the options say of the input overrides what its file says. */
void apply_options(const pyra_config *asked, io_shape *shape);

/* Output is chosen for the picture that a sensor's frame becomes. */
io_frame_info as_developed(const pyra_config *asked, const io_frame_info *info);

/* For an engine that would not start, or a frame that it cannot be fitted to. */
exit_code exit_code_for(pyra_status status);

#endif
