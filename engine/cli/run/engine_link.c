#include "engine_link.h"

#include "console.h"
#include "text.h"

#include <string.h>

/* The engine takes every fourth channel for alpha or none, and padding must not hide a frame. */
static bool uses_declared_alpha(engine_link *self, const io_frame_info *info)
{
    bool is_declared = false, may_be_padding = false;
    for (int i = 0; i <= info->extra_count; i++) {
        const pyra_format format = i == 0 ? info->shape.format : info->extra_formats[i - 1];
        is_declared |= info->declares_alpha[i];
        may_be_padding |=
            !info->declares_alpha[i] && pyra_format_describe(format)->channels[3].step > 0;
    }
    if (is_declared && may_be_padding && !self->has_warned_of_alpha) {
        say(SAY_WARNING, "alpha is ignored in all inputs, because the fourth channel of raw frames "
                         "may be padding; give --alpha if it is not, or a grey mask");
        self->has_warned_of_alpha = true;
    }
    return is_declared && !may_be_padding;
}

void apply_options(const pyra_config *asked, io_shape *shape)
{
    if (asked->bits)
        shape->bits = asked->bits;
    if (asked->range)
        shape->range = asked->range;
    if (asked->matrix)
        shape->matrix = asked->matrix;
}

io_frame_info as_developed(const pyra_config *asked, const io_frame_info *info)
{
    io_frame_info developed = *info;
    developed.shape.format = pyra_format_developed(info->shape.format, asked->bayer);
    if (developed.shape.format != info->shape.format)
        developed.shape.bits = 0;
    return developed;
}

static pyra_config config_of_shape(const options *asked, const io_shape *shape, pyra_format output)
{
    pyra_config config = asked->engine;
    config.width = shape->width;
    config.height = shape->height;
    config.format = shape->format;
    config.bits = shape->bits;
    config.range = shape->range;
    config.matrix = shape->matrix;
    /* Left open where it can be, for the effects that give a sheet of levels. */
    if (config.output_format || output != pyra_format_developed(config.format, config.bayer))
        config.output_format = output;
    config.calibrates = options_calibrate(asked);
    return config;
}

static pyra_config config_for(engine_link *self, const ledger_entry *entry)
{
    const io_frame_info *info = entry->info;
    pyra_config config =
        config_of_shape(self->tally->options, &info->shape, entry->output_shape.format);
    config.input_count = 1 + info->extra_count;
    for (int i = 0; i < info->extra_count; i++)
        if (info->extra_formats[i] != config.format)
            config.input_formats[i + 1] = info->extra_formats[i];
    config.has_alpha = config.has_alpha || uses_declared_alpha(self, info);
    config.timing = info->is_live ? PYRA_TIMING_LIVE : PYRA_TIMING_RECORDED;
    config.on_event = ledger_on_event;
    config.user = &self->ledger;
    return config;
}

static bool is_same_work(const pyra_config *a, const pyra_config *b)
{
    return a->width == b->width && a->height == b->height && a->format == b->format &&
           a->bits == b->bits && a->range == b->range && a->matrix == b->matrix &&
           a->output_format == b->output_format && a->output_bits == b->output_bits &&
           a->has_alpha == b->has_alpha &&
           memcmp(a->input_formats, b->input_formats, sizeof a->input_formats) == 0;
}

/* Close `engine` even after an error. */
static pyra_status open_with_drills(const pyra_config *config, const drill_list *drills,
                                    pyra_engine **engine, pyra_error *error)
{
    IO_TRY(pyra_open(config, engine, error));
    for (int i = 0; i < drills->count; i++) {
        const timed_drill *drill = &drills->items[i];
        if (pyra_inject(*engine, drill->kind, drill->frame, drill->every, error) != PYRA_OK)
            return IO_REFUSE(error, "--inject %s: %s", pyra_drill_name(drill->kind),
                             error->message);
    }
    return PYRA_OK;
}

static pyra_status poll_engine(engine_link *self, pyra_engine *engine, pyra_error *error)
{
    self->room = io_alarm_on_descriptor(self->io, pyra_acquire_descriptor(engine));
    self->result = io_alarm_on_descriptor(self->io, pyra_receive_descriptor(engine));
    if (self->room && self->result)
        return PYRA_OK;
    describe_failure(error, "cannot poll the engine: %m");
    io_alarm_close(self->room);
    io_alarm_close(self->result);
    return PYRA_ERROR_SYSTEM;
}

bool link_would_fit(engine_link *self, const ledger_entry *entry)
{
    pyra_config config = config_for(self, entry);
    config.on_event = NULL;
    pyra_engine *engine = NULL;
    pyra_error ignored;
    const pyra_status status =
        open_with_drills(&config, &self->tally->options->drills, &engine, &ignored);
    pyra_close(engine);
    return status == PYRA_OK;
}

void link_hear(engine_link *self)
{
    run_tally *tally = self->tally;
    engine_tidings heard;
    ledger_collect(&self->ledger, &heard);
    tally->dropped += heard.dropped;
    tally->failed += heard.failed;
    if (heard.failed > 0)
        tally_complain(tally, EXIT_FRAMES_FAILED, 0, NULL);
    const bool chose_itself = tally->options->engine.backend == PYRA_BACKEND_AUTO;
    for (const engine_news *news = heard.news; news < heard.news + heard.count; news++) {
        if (news->kind == PYRA_EVENT_FAILED)
            tally_complain(tally, EXIT_FRAMES_FAILED, news->note.position, news->note.message);
        else if (news->kind == PYRA_EVENT_BACKEND)
            say(chose_itself ? SAY_NEWS : SAY_DETAIL, "%s", news->note.message);
        else
            say(news->is_routine ? SAY_DETAIL : SAY_WARNING, "%s", news->note.message);
        if (news->kind == PYRA_EVENT_INCIDENT) {
            notes_add(&tally->incidents, &news->note);
            endurance_add_incident(&tally->endurance);
        }
    }
}

static pyra_status start_engine(engine_link *self, const pyra_config *config, pyra_error *error)
{
    pyra_engine *engine = NULL;
    pyra_status status = open_with_drills(config, &self->tally->options->drills, &engine, error);
    if (status == PYRA_OK)
        status = calibration_files_apply(&self->calibration, self->tally->options, engine, error);
    if (status == PYRA_OK)
        status = poll_engine(self, engine, error);
    if (status != PYRA_OK) {
        pyra_close(engine);
        engine_tidings untold;
        ledger_collect(&self->ledger, &untold);
        return status;
    }
    self->engine = engine;
    link_hear(self);
    self->tally->is_live = config->timing == PYRA_TIMING_LIVE;
    return PYRA_OK;
}

static pyra_status refit_engine(engine_link *self, const pyra_config *config, pyra_error *error)
{
    IO_TRY(pyra_reconfigure(self->engine, config, error));
    self->config.width = 0; /* no frame fits it until it is calibrated */
    return calibration_files_apply(&self->calibration, self->tally->options, self->engine, error);
}

pyra_status link_fit(engine_link *self, const ledger_entry *entry, pyra_error *error)
{
    const pyra_config config = config_for(self, entry);
    IO_TRY(calibration_files_fit(&self->calibration, self->tally->options, config.width,
                                 config.height, error));
    pyra_status status = PYRA_OK;
    if (!self->engine)
        status = start_engine(self, &config, error);
    else if (!is_same_work(&config, &self->config))
        status = refit_engine(self, &config, error);
    self->awaits_refit = status == PYRA_AGAIN;
    IO_TRY(status);
    self->config = config;
    self->tally->shape = entry->info->shape;
    return PYRA_OK;
}

static pyra_status try_config(const pyra_config *config, pyra_error *error)
{
    pyra_engine *engine = NULL;
    const pyra_status status = pyra_open(config, &engine, error);
    pyra_close(engine);
    return status;
}

pyra_status engine_try_out(const options *asked, pyra_error *error)
{
    pyra_config config = asked->engine;
    config.width = config.height = TRIAL_SIDE;
    config.bits = config.output_bits = 0;
    config.output_format = PYRA_FORMAT_NONE;
    config.format = PYRA_FORMAT_GRAY16;
    config.white_balance[0] = config.white_balance[1] = config.white_balance[2] = 0;
    config.effects = NULL;
    config.no_standby = 1;
    return try_config(&config, error);
}

pyra_status engine_try_shape(const options *asked, const io_shape *shape, pyra_format output,
                             pyra_error *error)
{
    pyra_config config = config_of_shape(asked, shape, output);
    config.input_count = asked->group + asked->companions.count;
    config.backend = PYRA_BACKEND_CPU;
    config.threads = 1;
    return try_config(&config, error);
}

exit_code exit_code_for(pyra_status status)
{
    const bool is_usage =
        status == PYRA_ERROR_ARGUMENT || status == PYRA_ERROR_PLUGIN || status == PYRA_ERROR_LIMIT;
    return is_usage ? EXIT_USAGE : EXIT_NO_BACKEND;
}
