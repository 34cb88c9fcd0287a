#include "command_line.h"

#include "bytes.h"
#include "hints.h"
#include "png_codec.h"
#include "sizes.h"
#include "table.h"
#include "text.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_LONG_CODE = 256, NOT_AN_OPTION = 1, DEFAULT_RESTARTS = -1 };

/* Beginnings that meant one option in a release, and that a later option shares. */
static const struct {
    const char *start, *name;
} abbreviations[] = {{"ba", "backend"},
                     {"le", "levels"},
                     {"n", "no-standby"},
                     {"no", "no-standby"},
                     {"no-", "no-standby"}};

static int code_of(const option_row *row)
{
    return row->letter ? row->letter : FIRST_LONG_CODE + (int)(row - option_rows);
}

static const option_row *row_of(int code)
{
    for (size_t i = 0; i < option_row_count; i++)
        if (option_rows[i].name && code_of(&option_rows[i]) == code)
            return &option_rows[i];
    return NULL;
}

/* `word` holds the option, and `next` is the argument after it. */
static pyra_status apply(options *self, int code, const char *word, const char *next,
                         pyra_error *error)
{
    if (code == NOT_AN_OPTION) {
        self->inputs.items[self->inputs.count++] = optarg;
        return PYRA_OK;
    }
    const option_row *row = row_of(code == '?' || code == ':' ? optopt : code);
    if (!row)
        return refuse_unknown_option(word, optopt, error);
    if (code == ':')
        return IO_REFUSE(error, "%s needs a value: %s", word, row->value);
    if (code == '?')
        return IO_REFUSE(error, "--%s takes no value", row->name);
    if (row->names_file && optarg == next && next[0] == '-' && next[1] != '\0')
        return IO_REFUSE(
            error,
            "%s needs a name, and %s looks like an option; for a file of that name, write ./%s",
            word, next, next);
    if (row->read(row, optarg, (char *)self + row->offset, error) != PYRA_OK)
        return IO_REFUSE(error, "--%s '%s': %s", row->name, optarg, error->message);
    return PYRA_OK;
}

static pyra_status read_arguments(options *self, int argc, char **argv, pyra_error *error)
{
    struct option long_options[MAX_OPTION_ROWS + COUNT_OF(abbreviations)] = {0},
                                                 *next_long = long_options;
    char letters[2 * MAX_OPTION_ROWS] = "-:", *next_letter = letters + 2;
    for (size_t i = 0; i < option_row_count; i++) {
        const option_row *row = &option_rows[i];
        struct option spelling = {row->name, row->value ? required_argument : no_argument, NULL,
                                  code_of(row)};
        if (row->name)
            *next_long++ = spelling;
        for (size_t k = 0; k < COUNT_OF(abbreviations) && row->name; k++) {
            spelling.name = abbreviations[k].start;
            if (strcmp(abbreviations[k].name, row->name) == 0)
                *next_long++ = spelling;
        }
        if (row->letter)
            *next_letter++ = row->letter;
        if (row->letter && row->value)
            *next_letter++ = ':';
    }
    optind = 0;
    /* optind stays on an argument until the last of its letters is read. */
    for (int code = 0, at = 1; (code = getopt_long(argc, argv, letters, long_options, NULL)) != -1;
         at = optind)
        IO_TRY(apply(self, code, argv[at], argv[at + 1], error));
    while (optind < argc)
        self->inputs.items[self->inputs.count++] = argv[optind++];
    return PYRA_OK;
}

static pyra_status join_effects(options *self, pyra_error *error)
{
    if (self->effects.count == 0)
        self->effects.items[self->effects.count++] = "detail";
    io_bytes chain = {0};
    bool fits = true;
    for (int i = 0; i < self->effects.count && fits; i++)
        fits = bytes_append(&chain, self->effects.items[i], strlen(self->effects.items[i])) &&
               bytes_append(&chain, i + 1 < self->effects.count ? " " : "", 1);
    self->engine.effects = (char *)chain.data;
    return fits ? PYRA_OK : IO_NO_MEMORY(error);
}

static pyra_status check_together(const options *self, pyra_error *error)
{
    const io_shape *raw = &self->raw.shape;
    if (self->inputs.count == 0)
        return IO_REFUSE(
            error,
            "no input; the usage is pipe-run [OPTIONS] INPUT... -o OUTPUT, and --help has more");
    if (!self->output)
        return IO_REFUSE(error, "no output; add -o out/, -o x.png, -o x.y4m, -o - or -o null");
    if (!raw->width != !raw->format || (self->raw.stride_bytes[0] && !raw->format))
        return IO_REFUSE(error, "raw input needs both --size and --format");
    if (self->group + self->companions.count > PYRA_MAX_INPUTS)
        return IO_REFUSE(error, "--group and --with give more than %d inputs for a frame",
                         PYRA_MAX_INPUTS);
    if (self->watches && (self->loops || self->shard.count || self->inputs.count > 1))
        return IO_REFUSE(error, "--watch takes one folder, and neither --loop nor --shard");
    if (self->shard.count && (self->loops || self->duration_ns))
        return IO_REFUSE(
            error,
            "--shard divides a fixed number of frames, so it takes neither --loop nor --duration");
    if (self->engine.underrun == PYRA_UNDERRUN_REPEAT && !self->rate.num)
        return IO_REFUSE(error, "--underrun repeat needs the ticks of --fps");
    if (self->engine.if_late == PYRA_IF_LATE_REDUCE && !self->rate.num && !self->engine.deadline_ns)
        return IO_REFUSE(error, "--if-late reduce needs --fps or --deadline");
    return PYRA_OK;
}

static void complete_engine_config(options *self)
{
    pyra_config *engine = &self->engine;
    engine->size = sizeof *engine;
    engine->plugins = self->plugins.items;
    engine->rate_num = self->rate.num;
    engine->rate_den = self->rate.den;
    engine->has_alpha = self->has_alpha;
    engine->legal_range = self->keeps_legal_range;
    engine->no_checkpoints = self->has_no_checkpoints;
    engine->no_standby = self->has_no_standby;
    /* To the API, zero is the default and a negative number is none. */
    if (engine->restarts_per_minute <= 0)
        engine->restarts_per_minute = engine->restarts_per_minute == DEFAULT_RESTARTS ? 0 : -1;
}

pyra_status options_parse(options *self, int argc, char **argv, pyra_error *error)
{
    *self = (options){.group = 1,
                      .max_pixels = DEFAULT_MAX_PIXELS,
                      .png_level = FAST_PNG_LEVEL,
                      .engine.restarts_per_minute = DEFAULT_RESTARTS};
    text_list *lists[] = {&self->inputs, &self->companions, &self->effects, &self->plugins,
                          &self->reports};
    const size_t room = (size_t)argc + 2;
    const char **items = (const char **)calloc(COUNT_OF(lists) * room, sizeof *items);
    if (!items)
        return IO_NO_MEMORY(error);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        lists[i]->items = items + i * room;
    IO_TRY(read_arguments(self, argc, argv, error));
    IO_TRY(join_effects(self, error));
    complete_engine_config(self);
    return options_only_inform(self) ? PYRA_OK : check_together(self, error);
}

bool options_only_inform(const options *self)
{
    return self->lists_effects || self->lists_devices || self->lists_formats || self->shows_help ||
           self->shows_version;
}

void options_free(options *self)
{
    free((void *)self->inputs.items); /* the block of all the lists */
    free((void *)self->engine.effects);
}
