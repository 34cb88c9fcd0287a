#include "tiff_stack.h"

#include "text.h"

#include <inttypes.h>
#include <string.h>

enum { THUMBNAIL = 1, MASK = 4, OLD_THUMBNAIL = 2, UNCOMPRESSED = 1, DESCRIPTION_BYTES = 8192 };

static void note_cut(tiff_stack *self)
{
    self->is_unfinished = true;
    self->flaw = "the TIFF file is cut short or broken";
    self->flaw_offset = self->file.size;
}

/* Counts the directories up to the end, a broken one, or the first that comes again (Brent). */
static uint64_t measure_chain(tiff_stack *self)
{
    tiff_file *file = &self->file;
    uint64_t ahead = file->first_directory, behind = ahead, count = 0, lap = 0;
    for (uint64_t patience = 1; count == 0 || ahead != behind; count++, lap++) {
        if (lap == patience) {
            behind = ahead;
            patience *= 2;
            lap = 0;
        }
        if (ahead == 0 && count > 0)
            return count;
        if (!tiff_follow(file, ahead, &ahead)) {
            note_cut(self);
            return count;
        }
    }
    ahead = behind = file->first_directory;
    const uint64_t most = count; /* the file may be changing */
    for (count = 0; count < lap; count++)
        tiff_follow(file, ahead, &ahead);
    for (; ahead != behind && count < most; count++) {
        tiff_follow(file, ahead, &ahead);
        tiff_follow(file, behind, &behind);
    }
    self->flaw = "the TIFF file's list of pages loops back to the one";
    self->flaw_offset = ahead;
    return count;
}

static bool is_frame(tiff_file *file, const tiff_directory *directory)
{
    return !(tiff_value(file, directory, FIELD_SUBFILE_TYPE, 0) & (THUMBNAIL | MASK)) &&
           tiff_value(file, directory, FIELD_OLD_SUBFILE_TYPE, 0) != OLD_THUMBNAIL;
}

static uint64_t number_after(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    uint64_t value = 0;
    return found && text_take(&found, key) && text_take_number(&found, &value) ? value : 0;
}

static uint64_t uncompressed_bytes(tiff_file *file, const tiff_directory *first)
{
    const uint64_t width = tiff_value(file, first, FIELD_WIDTH, 0),
                   height = tiff_value(file, first, FIELD_HEIGHT, 0),
                   bits = (uint16_t)tiff_value(file, first, FIELD_BITS, 1),
                   samples = (uint16_t)tiff_value(file, first, FIELD_SAMPLES, 1);
    const bool is_plain = width <= PYRA_MAX_SIDE && height <= PYRA_MAX_SIDE &&
                          first->fields[FIELD_STRIP_OFFSETS].count > 0 &&
                          tiff_value(file, first, FIELD_COMPRESSION, UNCOMPRESSED) == UNCOMPRESSED;
    return is_plain ? divide_up(width * samples * bits, 8) * height : 0;
}

/* Past 4 GB, ImageJ writes one directory and then only pixels. So do MetaMorph and, if asked,
 * tifffile. */
static void find_bare_pages(tiff_stack *self, const tiff_directory *first, const char *description)
{
    tiff_file *file = &self->file;
    const uint64_t step = uncompressed_bytes(file, first),
                   start = tiff_value(file, first, FIELD_STRIP_OFFSETS, 0);
    if (step == 0 || start > file->size)
        return;
    const uint64_t held = (file->size - start) / step;
    const char *rest = description;
    uint64_t claimed = first->fields[FIELD_METAMORPH_PLANES].count;
    if (text_take(&rest, "ImageJ="))
        claimed = number_after(description, "\nimages=");
    else if (strstr(description, "\"truncated\": true"))
        claimed = divide_up(file->size - start, step);
    /* A page that was split off a stack keeps its description, and has that behind its pixels. */
    if (claimed < 2 || held == 0 || first->end == file->size ||
        (first->end > start + step && held < claimed))
        return;
    self->step_bytes = step;
    self->frames = SMALLER(claimed, held);
    if (held < claimed)
        note_cut(self);
    else
        self->flaw = NULL;
}

static void heed_first(tiff_stack *self, bool is_alone)
{
    tiff_file *file = &self->file;
    tiff_directory first;
    tiff_read_directory(file, file->first_directory, &first);
    const tiff_field *text = &first.fields[FIELD_DESCRIPTION];
    char description[DESCRIPTION_BYTES + 1] = "";
    tiff_read(file, text->offset, description, SMALLER(text->count, DESCRIPTION_BYTES));
    self->has_channels =
        LARGER(number_after(description, "\nchannels="), number_after(description, " SizeC=\"")) >
        tiff_value(file, &first, FIELD_SAMPLES, 1);
    /* Canon does not mark its preview as one. */
    char maker[3] = "";
    tiff_read(file, 8, maker, sizeof maker);
    if ((memcmp(maker, "CR\x02", sizeof maker) == 0 && file->first_directory == 16) ||
        (self->frames == 0 && first.fields[FIELD_SUBDIRECTORIES].count > 0)) {
        self->frames = 0;
        self->flaw =
            "a camera's raw file, such as DNG, NEF or CR2, is not supported, and only a preview is";
        self->flaw_offset = file->first_directory;
    } else if (self->frames > 0 && is_alone) {
        find_bare_pages(self, &first, description);
    } else if (self->frames == 0 && !self->flaw) {
        self->keeps_thumbnail = true;
        self->frames = 1;
    }
}

/* As cat and ffmpeg's image2pipe join them. A file may end in a byte of padding. */
static void look_for_another(tiff_stack *self, uint64_t end)
{
    for (uint64_t offset = end; offset <= end + 1 && !self->flaw; offset++) {
        uint8_t start[4];
        if (is_tiff_signature(start, tiff_read(&self->file, offset, start, sizeof start)))
            self->flaw = "TIFF files that follow each other are not read (tiffcp joins them), and "
                         "another starts";
        self->flaw_offset = offset;
    }
}

void tiff_stack_open(tiff_stack *self, int descriptor)
{
    *self = (tiff_stack){0};
    tiff_file *file = &self->file;
    tiff_open_descriptor(file, descriptor);
    const uint64_t directories = measure_chain(self);
    uint64_t offset = self->next_directory = file->first_directory, end = 0;
    for (uint64_t i = 0; i < directories; i++) {
        tiff_directory directory;
        tiff_read_directory(file, offset, &directory);
        self->frames += is_frame(file, &directory);
        end = LARGER(end, directory.end);
        tiff_follow(file, offset, &offset);
    }
    self->is_unfinished |= end > file->size;
    heed_first(self, directories == 1);
    if (self->step_bytes == 0)
        look_for_another(self, end);
    self->frames += self->flaw != NULL;
}

pyra_status tiff_stack_next(tiff_stack *self, tiff_page *page, pyra_error *error)
{
    if (self->taken == self->frames)
        return PYRA_END;
    const uint64_t index = self->taken++;
    if (self->taken == self->frames && self->flaw)
        return IO_FAIL(error, "%s at byte %" PRIu64, self->flaw, self->flaw_offset);
    *page = (tiff_page){self->next_directory, index * self->step_bytes};
    if (self->step_bytes > 0 || self->keeps_thumbnail)
        return PYRA_OK;
    tiff_directory directory;
    /* No more directories than that fit into the file. */
    for (uint64_t left = self->file.size / TIFF_HEADER_BYTES;
         left > 0 && tiff_read_directory(&self->file, page->directory, &directory); left--) {
        tiff_follow(&self->file, page->directory, &self->next_directory);
        if (is_frame(&self->file, &directory))
            return PYRA_OK;
        page->directory = self->next_directory;
    }
    self->taken = self->frames;
    return IO_FAIL(error, "the TIFF file has changed while it was read");
}
