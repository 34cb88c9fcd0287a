/* Where a job finds the effect state, if its back end did not compute the frame before.
 *
 * A cell holds one frame's state and its seal. A worker keeps its cells in a vault, whose file the
 * host holds too. The host's cells are the cover's own, and take the workers' checkpoints. */
#ifndef ENGINE_BACKEND_STATE_SOURCE_H
#define ENGINE_BACKEND_STATE_SOURCE_H

#include <stdint.h>

#define MAX_CELLS 4
#define CHECKPOINT_CELLS 3 /* in the host: the cover's two, and one for a checkpoint to fill */

typedef enum state_origin {
    STATE_GOES_ON, /* or restarts, if the job says so */
    STATE_IN_OWN_CELL,
    STATE_IN_HOST_CELL,
    STATE_IN_VAULT /* another's, of the same kind of back end */
} state_origin;

typedef struct state_source {
    uint8_t origin, cell;
    uint8_t cell_count;   /* of that vault */
    uint8_t spared_cells; /* a bit for each that the cover must not write */
    uint8_t takes_board;  /* reduced frames have left newer summaries there */
} state_source;

#endif
