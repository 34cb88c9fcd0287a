/* A row of the option table, and the readers of values. */
#ifndef ENGINE_CLI_OPTIONS_VALUES_H
#define ENGINE_CLI_OPTIONS_VALUES_H

#include "options.h"

typedef struct option_row option_row;

/* Stores `text` in `field`, or writes what was expected instead. */
typedef pyra_status (*option_reader)(const option_row *row, const char *text, void *field,
                                     pyra_error *error);

struct option_row {
    const char *name; /* NULL: a heading */
    char letter;
    bool names_file;
    const char *value; /* as --help shows it; NULL for a flag */
    option_reader read;
    size_t offset; /* in options */
    int min, max;
    const char *help;
};

/* Each is named for the type that it stores. */
#define OPTION_READER(name)                                                                        \
    pyra_status name(__attribute__((unused)) const option_row *row, const char *text, void *field, \
                     pyra_error *error)
OPTION_READER(read_flag);
OPTION_READER(read_text);
OPTION_READER(read_text_list); /* of up to `max` */
OPTION_READER(read_int);
OPTION_READER(read_count);
OPTION_READER(read_choice); /* a word of `value`; the first stands for `min` */
OPTION_READER(read_format);
OPTION_READER(read_size);
OPTION_READER(read_strides);
OPTION_READER(read_level); /* a float */
OPTION_READER(read_gains); /* three */
OPTION_READER(read_rate);
OPTION_READER(read_milliseconds);
OPTION_READER(read_duration);
OPTION_READER(read_shard);
OPTION_READER(read_drill);

#endif
