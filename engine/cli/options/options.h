/* What the command line asks for. Strings point into argv. */
#ifndef ENGINE_CLI_OPTIONS_OPTIONS_H
#define ENGINE_CLI_OPTIONS_OPTIONS_H

#include "input.h"

#include <pyrapipe/pyrapipe.h>

enum { MAX_REPORTS = 4, MAX_PLUGINS = 64, CALIBRATION_FILES = 3 };

typedef enum exit_code { EXIT_DONE, EXIT_FRAMES_FAILED, EXIT_USAGE, EXIT_NO_BACKEND } exit_code;

typedef struct timed_drill {
    pyra_drill kind;
    uint64_t frame, every;
} timed_drill;

typedef struct text_list {
    const char **items; /* NULL-terminated */
    int count;
} text_list;

typedef struct shard {
    uint64_t index, count; /* from 1; 0: the whole sequence */
} shard;

typedef struct drill_list {
    timed_drill items[PYRA_MAX_DRILLS];
    int count;
} drill_list;

typedef struct options {
    text_list inputs, companions, effects, plugins, reports;
    const char *output, *metrics;

    io_raw_layout raw;
    int group;
    uint64_t max_pixels;
    const char *calibration[CALIBRATION_FILES]; /* dark, flat and defects */

    io_container container;
    int png_level;
    bool overwrites;

    io_ratio rate;
    uint64_t frames;
    int64_t duration_ns;
    bool loops, watches;
    shard shard;

    pyra_config engine; /* zero where the frames decide */
    bool has_no_standby, has_no_checkpoints, has_alpha, keeps_legal_range;
    drill_list drills;

    bool is_quiet, is_verbose;
    bool lists_effects, lists_devices, lists_formats, shows_help, shows_version;
} options;

static inline bool options_calibrate(const options *asked)
{
    return asked->calibration[0] || asked->calibration[1] || asked->calibration[2];
}

#endif
