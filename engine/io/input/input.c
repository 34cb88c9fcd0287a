#include "input.h"

#include "foreign.h"
#include "scene_source.h"
#include "selection.h"
#include "survey.h"
#include "text.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void count_item(io_input *self, const input_item *item)
{
    self->still_count += item->kind == ITEM_STILL;
    self->known_frames += item_known_frames(item);
    self->has_stream |= !item_is_pictures(item);
    self->has_raw |= item->kind == ITEM_RAW_STREAM;
}

pyra_status input_append(io_input *self, input_item item, const char *path, pyra_error *error)
{
    if (!bytes_reserve(&self->room, (self->count + 1) * sizeof item))
        return IO_NO_MEMORY(error);
    self->items = (input_item *)self->room.data;
    item.path = strdup(path);
    if (!item.path)
        return IO_NO_MEMORY(error);
    self->items[self->count++] = item;
    count_item(self, &item);
    return PYRA_OK;
}

void input_free(io_input *self)
{
    for (size_t i = 0; i < self->count; i++)
        free(self->items[i].path);
    bytes_free(&self->room);
}

/* A JPEG file would have to be read in full, so with `trusts_name` a .jpg is taken for one image.
 */
static file_survey survey(const char *path, bool trusts_name)
{
    const int descriptor = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return (file_survey){0};
    file_survey found = {.kind = KIND_JPEG};
    if (!trusts_name || !path_is_picture(path) || kind_of_file(descriptor) != KIND_JPEG)
        found = survey_file(descriptor);
    close(descriptor);
    return found;
}

/* A file that is named as a picture, and is none, fails as one. */
static void classify(input_item *item, const char *path, file_survey found)
{
    item->pages = found.pages;
    item->is_tiff = found.kind == KIND_TIFF;
    if (found.is_stream || (found.kind == KIND_OTHER && !path_is_picture(path)))
        item->kind = ITEM_STREAM;
    else
        item->kind = found.pages > 1 ? ITEM_STACK : ITEM_STILL;
}

static pyra_status add_file(void *user, const char *path, int64_t number, pyra_error *error)
{
    io_input *self = user;
    const bool is_stdin = strcmp(path, "-") == 0;
    struct stat status;
    const bool exists = (is_stdin ? fstat(STDIN_FILENO, &status) : stat(path, &status)) == 0;
    const bool is_file = exists && S_ISREG(status.st_mode);
    const bool is_pipe = is_stdin || (exists && !is_file);
    const io_container named = path_container(path);
    input_item item = {.kind = ITEM_STREAM, .number = number};
    if (is_file)
        item.identity = (file_identity){status.st_dev, status.st_ino};
    self->is_read_once |= is_pipe;

    if (is_stdin && isatty(STDIN_FILENO))
        return IO_REFUSE(error, "stdin is a terminal; pipe frames into it, or name a file");
    const bool is_raw =
        self->settings.raw.shape.format && named != CONTAINER_PNG && named != CONTAINER_Y4M;
    /* A long sequence of PNG files starts without a look at each. */
    const bool is_surveyed =
        !is_pipe && named != CONTAINER_PNG && (!is_raw || path_is_picture(path));
    const file_survey found = is_surveyed ? survey(path, true) : (file_survey){0};
    if (is_raw && found.kind == KIND_OTHER)
        item.kind = ITEM_RAW_STREAM;
    else if (named == CONTAINER_RAW && found.kind == KIND_OTHER)
        return IO_REFUSE(error, "%s: raw frames need --size WxH and --format NAME", path);
    else if (!is_pipe)
        classify(&item, path, found);
    return input_append(self, item, path, error);
}

typedef struct listing {
    io_input *input;
    sieve sieve;
} listing;

static pyra_status add_match(void *user, const char *path, int64_t number, pyra_error *error)
{
    listing *self = user;
    return sieve_drops_file(&self->sieve, path) ? PYRA_OK
                                                : add_file(self->input, path, number, error);
}

static int compare_items(const void *a, const void *b)
{
    const input_item *left = a, *right = b;
    if (left->number != right->number)
        return left->number < right->number ? -1 : 1;
    return path_compare_naturally(left->path, right->path);
}

static pyra_status add_argument(io_input *self, io_context *io, const char *argument,
                                pyra_error *error)
{
    if (strncmp(argument, SCENE_PREFIX, strlen(SCENE_PREFIX)) == 0 &&
        eaccess(argument, F_OK) != 0) {
        IO_TRY(scene_parse(argument, &self->settings.scene, error));
        self->is_endless = true;
        return input_append(self, (input_item){.kind = ITEM_SCENE, .number = NO_NUMBER}, argument,
                            error);
    }
    if (foreign_explain_address(argument, error))
        return IO_FAIL(error, "%s: %s", argument, error->message);
    path_selection files;
    const pyra_status status = selection_parse(&files, argument, error);
    if (status == PYRA_END)
        return add_file(self, argument, NO_NUMBER, error);
    IO_TRY(status);
    const size_t first = self->count;
    listing matches = {self, {.io = io, .files = &files, .rule = self->settings.rule}};
    IO_TRY(selection_list(&files, add_match, &matches, error));
    qsort(self->items + first, self->count - first, sizeof *self->items, compare_items);
    pyra_error doubt;
    for (size_t i = first + 1; i < self->count && !self->has_doubted_order; i++)
        if ((self->has_doubted_order =
                 path_doubt_order(self->items[i - 1].path, self->items[i].path, &doubt)))
            io->notice(doubt.message);
    return PYRA_OK;
}

/* Numbers count only if they rise all the way, so that no two frames have the same. */
static void settle_numbers(io_input *self)
{
    bool rises = self->still_count == self->count, is_one_sequence = true;
    self->is_from_pattern = self->items[0].number != NO_NUMBER;
    for (size_t i = 0; i < self->count && rises; i++) {
        input_item *item = &self->items[i];
        if (item->number == NO_NUMBER) {
            item->number = name_number(path_name(item->path));
            is_one_sequence &= i == 0 || names_are_siblings(item[-1].path, item->path);
        }
        rises = item->number > (i > 0 ? item[-1].number : NO_NUMBER);
    }
    for (size_t i = 0; i < self->count && !rises; i++)
        self->items[i].number = NO_NUMBER;
    self->is_sequence = rises && is_one_sequence;
}

pyra_status input_resolve(io_input *self, io_context *io, const char *const *arguments,
                          int argument_count, const input_settings *settings, pyra_error *error)
{
    *self = (io_input){.settings = *settings};
    for (int i = 0; i < argument_count; i++) {
        if (self->is_endless)
            return IO_REFUSE(error, "the test scene is endless, so %s would never be reached",
                             arguments[i]);
        IO_TRY(add_argument(self, io, arguments[i], error));
    }
    if (self->count == 0)
        return IO_REFUSE(error, "no input");
    if (self->has_raw) {
        io_shape *shape = &self->settings.raw.shape;
        IO_TRY(shape_set_size(shape, (uint64_t)shape->width, (uint64_t)shape->height,
                              io->limit.max_pixels, error));
        IO_TRY(row_map_strided(&self->raw_rows, &settings->raw, error));
    }
    input_item *first = &self->items[0];
    if (self->count == 1 && !self->is_endless && !self->is_read_once) {
        if (eaccess(first->path, R_OK) != 0)
            return IO_FAIL(error, "%s: %m", first->path);
        if (first->kind == ITEM_STILL) {
            classify(first, first->path, survey(first->path, false));
            self->known_frames = self->still_count = 0;
            count_item(self, first);
        }
    }
    settle_numbers(self);
    return PYRA_OK;
}
