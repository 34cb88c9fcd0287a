#include "preflight.h"

#include "gaps.h"
#include "gather.h"
#include "path.h"
#include "playlist.h"
#include "staged_file.h"
#include "stray.h"
#include "text.h"
#include "watch.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static pyra_status check_effects(const options *asked, pyra_chain_info *chain, pyra_error *error)
{
    pyra_catalog *catalog = NULL;
    IO_TRY(pyra_catalog_open(asked->plugins.items, &catalog, error));
    pyra_status status = pyra_catalog_check(catalog, asked->engine.effects, chain, error);
    for (int i = 0; i < asked->inputs.count && status == PYRA_OK; i++)
        status = stray_check(asked->inputs.items[i], asked->engine.effects, catalog, error);
    pyra_catalog_close(catalog);
    IO_TRY(status);
    const int given = asked->group + asked->companions.count;
    if (given >= chain->min_inputs && given <= chain->max_inputs)
        return PYRA_OK;
    char needed[32];
    if (chain->min_inputs == chain->max_inputs)
        text_format(needed, sizeof needed, "%d input%s", chain->min_inputs,
                    chain->min_inputs > 1 ? "s" : "");
    else
        text_format(needed, sizeof needed, "%d to %d inputs", chain->min_inputs, chain->max_inputs);
    const char *first = asked->engine.effects;
    return IO_REFUSE(error,
                     "%.*s takes %s for each frame, not %d; --group N takes N consecutive frames, "
                     "and each --with INPUT adds one",
                     (int)strcspn(first, ": "), first, needed, given);
}

static pyra_status find_inputs(preflight *self, pyra_error *error)
{
    const options *asked = self->options;
    const input_settings settings = {
        asked->raw,
        {.bits = asked->engine.bits, .range = asked->engine.range, .matrix = asked->engine.matrix},
        {misfit_check, &self->terms}};
    bool has_raw = false;
    int stdin_count = 0;
    for (int i = asked->watches ? 1 : 0; i <= asked->companions.count; i++) {
        io_input *files = &self->inputs[i];
        IO_TRY(input_resolve(files, self->io,
                             i == 0 ? asked->inputs.items : &asked->companions.items[i - 1],
                             i == 0 ? asked->inputs.count : 1, &settings, error));
        IO_TRY(destination_protect(&self->destination, files, error));
        if (files->is_read_once && (asked->shard.count || (asked->loops && i == 0)))
            return IO_REFUSE(error, "%s needs files, and a pipe can be read only once",
                             asked->loops ? "--loop" : "--shard");
        for (size_t item = 0; item < files->count; item++) {
            has_raw |= files->items[item].kind == ITEM_RAW_STREAM;
            stdin_count += strcmp(files->items[item].path, "-") == 0;
        }
    }
    if (stdin_count > 1)
        return IO_REFUSE(error, "stdin can be given only once");
    if (asked->raw.shape.format && !has_raw)
        return IO_REFUSE(error, "--size and --format describe raw input, and there is none; "
                                "--output-format converts, and nothing rescales");
    return gaps_mend(self->inputs, 1 + asked->companions.count, asked->group, asked->loops,
                     self->io, error);
}

static pyra_status find_calibration(preflight *self, pyra_error *error)
{
    const options *asked = self->options;
    pyra_status status = PYRA_OK;
    for (int i = 0; i < CALIBRATION_FILES && status == PYRA_OK; i++) {
        if (!asked->calibration[i])
            continue;
        io_input file;
        status = input_resolve(&file, self->io, &asked->calibration[i], 1,
                               &(input_settings){.raw = asked->raw}, error);
        if (status == PYRA_OK)
            status = destination_protect(&self->destination, &file, error);
        input_free(&file);
    }
    return status;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static pyra_status open_watch(preflight *self, io_source **opened, pyra_error *error)
{
    const char *argument = self->options->inputs.items[0];
    io_destination *to = &self->destination;
    watch_settings settings = {.rule = {misfit_check, &self->terms}, .user = &self->resume};
    const pyra_status status = selection_parse(&settings.files, argument, error);
    if (status == PYRA_END)
        return eaccess(argument, F_OK) == 0 || !*argument || strcmp(argument, "-") == 0 ||
                       strchr(argument, ':')
                   ? IO_REFUSE(
                         error,
                         "--watch takes a folder, or a glob or pattern in one, and %s is none",
                         argument)
                   : IO_FAIL(error, "cannot watch %s: %m", argument);
    IO_TRY(status);
    char folder[PATH_MAX];
    destination_folder(to, folder);
    if (to->kind != TO_NOWHERE && to->kind != TO_STREAM &&
        is_same_file(*folder ? folder : ".", selection_folder(&settings.files)))
        return IO_REFUSE(error, "%s is in the watched folder, so output would become input",
                         to->path);
    /* So a service that is restarted goes on where it was. */
    if (to->kind == TO_FOLDER || to->kind == TO_PATTERN) {
        settings.gives_file_keys =
            self->options->group > 1 ||
            (to->kind == TO_PATTERN && settings.files.kind != SELECT_PATTERN);
        if (!to->overwrites) {
            IO_TRY(resume_open(&self->resume, to, settings.gives_file_keys, error));
            settings.is_done = resume_is_done;
        }
    }
    return watch_source_open(self->io, &settings, opened, error);
}

static pyra_status open_source(preflight *self, io_source **opened, pyra_error *error)
{
    const options *asked = self->options;
    io_source *parts[PYRA_MAX_INPUTS] = {0};
    pyra_status status =
        asked->watches ? open_watch(self, &parts[0], error)
                       : playlist_open(&self->inputs[0], self->io, asked->loops, &parts[0], error);
    for (int i = 1; i <= asked->companions.count && status == PYRA_OK; i++) {
        const io_input *files = &self->inputs[i];
        const bool is_one_image = files->count == 1 && files->still_count == 1;
        status =
            playlist_open(files, self->io, asked->loops && !is_one_image && !files->is_read_once,
                          &parts[i], error);
    }
    if (status != PYRA_OK) {
        for (int i = 0; i < PYRA_MAX_INPUTS; i++)
            source_close(parts[i]);
        return status;
    }
    if (asked->group + asked->companions.count > 1)
        return gather_source_open(parts, asked->companions.count + 1, asked->group, opened, error);
    *opened = parts[0];
    return PYRA_OK;
}

typedef struct census {
    io_source *source;
    uint64_t count, most;
} census;

static bool count_on(void *user)
{
    census *self = user;
    pyra_error ignored; /* the shard that owns a bad frame will name it */
    for (; self->count < self->most; self->count++) {
        const pyra_status status = self->source->read(self->source, NULL, &ignored);
        if (status > PYRA_OK)
            return status == PYRA_END;
    }
    return true;
}

static pyra_status count_frames(preflight *self, uint64_t *count, pyra_error *error)
{
    const io_input *files = &self->inputs[0];
    const uint64_t group = (uint64_t)self->options->group;
    *count = self->end;
    if (files->is_endless)
        return self->end != ENDLESS ? PYRA_OK
                                    : IO_REFUSE(error, "--shard needs --frames for the test scene");
    census images = {.most = self->end < ENDLESS / group ? self->end * group : ENDLESS};
    IO_TRY(playlist_open(files, self->io, false, &images.source, error));
    io_run(self->io, count_on, &images);
    source_close(images.source);
    *count = divide_up(images.count, group);
    return PYRA_OK;
}

static uint64_t shard_start(uint64_t frames, uint64_t index, uint64_t count)
{
    return frames / count * index + frames % count * index / count;
}

static pyra_status choose_range(preflight *self, int history_frames, pyra_error *error)
{
    const options *asked = self->options;
    const io_input *files = &self->inputs[0];
    self->end = asked->frames ? asked->frames : ENDLESS;
    if (asked->duration_ns && asked->rate.num) {
        const long double ticks =
            (long double)asked->duration_ns * asked->rate.num / asked->rate.den / 1e9L;
        /* Live frames may outnumber the ticks. */
        self->ends_by_duration =
            !asked->watches && !files->is_read_once && ticks < (long double)self->end - 1;
        if (self->ends_by_duration)
            self->end = (uint64_t)(ticks + 0.999999L);
    }
    uint64_t known_end = self->end;
    if (asked->shard.count) {
        uint64_t frames = 0;
        IO_TRY(count_frames(self, &frames, error));
        self->first = shard_start(frames, asked->shard.index - 1, asked->shard.count);
        self->end = known_end = shard_start(frames, asked->shard.index, asked->shard.count);
        self->warm_up_from =
            self->first -
            (self->first < self->end ? SMALLER(self->first, (uint64_t)history_frames) : 0);
    } else if (files->count > 0 && !files->has_stream && !asked->loops) {
        known_end = SMALLER(known_end, divide_up(files->known_frames, (uint64_t)asked->group));
    }
    self->total = known_end == ENDLESS ? 0 : known_end - self->first;
    return PYRA_OK;
}

static pyra_status check_single_image(const preflight *self, pyra_error *error)
{
    const io_input *files = &self->inputs[0];
    const bool length_is_known = files->is_endless || self->options->loops ||
                                 self->options->shard.count ||
                                 (files->count > 0 && !files->has_stream);
    if (self->destination.kind != TO_IMAGE || !length_is_known || self->total == 1 ||
        self->first == self->end)
        return PYRA_OK;
    return IO_REFUSE(
        error,
        "%s takes one image, and the input has more; use a pattern such as o_%%04d.png, "
        "a folder such as out/, a stack such as o.tif, or --frames 1",
        self->destination.path);
}

static pyra_status check_side_file(const preflight *self, const char *path, pyra_error *error)
{
    const char *output = self->options->output;
    if (path_container(path))
        return IO_REFUSE(error, "%s is named like frames, so no report is written over it", path);
    const int descriptor = staged_named_descriptor(path);
    const bool is_shared = descriptor >= 0
                               ? descriptor == staged_named_descriptor(output)
                               : strcmp(path, output) == 0 || is_same_file(path, output);
    if (is_shared && self->destination.kind != TO_NOWHERE && strcmp(path, "/dev/null") != 0)
        return IO_REFUSE(error, "%s cannot take both the frames and a report", path);
    IO_TRY(destination_check(&self->destination, path, true, error));
    return staged_probe(path, error);
}

bool preflight_allows_report(const void *user, const char *path)
{
    const preflight *self = user;
    pyra_error ignored;
    return self->source || check_side_file(self, path, &ignored) == PYRA_OK;
}

static pyra_status check_side_files(const preflight *self, pyra_error *error)
{
    const options *asked = self->options;
    for (int i = 0; i < asked->reports.count; i++) {
        IO_TRY(check_side_file(self, asked->reports.items[i], error));
        if (asked->metrics && strcmp(asked->metrics, asked->reports.items[i]) == 0)
            return IO_REFUSE(error, "%s cannot take both the metrics and a report", asked->metrics);
    }
    if (asked->metrics && staged_named_descriptor(asked->metrics) >= 0)
        return IO_REFUSE(error, "--metrics needs a file that it can replace");
    return asked->metrics ? check_side_file(self, asked->metrics, error) : PYRA_OK;
}

pyra_status preflight_check(preflight *self, const options *asked, io_context *io,
                            pyra_error *error)
{
    *self = (preflight){.options = asked, .io = io, .terms = {asked, &self->destination}};
    pyra_chain_info chain = {.size = sizeof chain};
    IO_TRY(check_effects(asked, &chain, error));
    IO_TRY(destination_parse(&self->destination, asked->output, asked->container, asked->overwrites,
                             error));
    IO_TRY(find_inputs(self, error));
    IO_TRY(find_calibration(self, error));
    IO_TRY(check_side_files(self, error));
    IO_TRY(choose_range(self, chain.history_frames, error));
    IO_TRY(check_single_image(self, error));
    IO_TRY(destination_check_ahead(&self->destination, &self->inputs[0], asked->group, self->first,
                                   self->end - self->first, error));
    if (asked->loops)
        IO_TRY(destination_check_stills(&self->destination, &self->inputs[0], error));
    return open_source(self, &self->source, error);
}
