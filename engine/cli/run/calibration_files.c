#include "calibration_files.h"

#include "console.h"
#include "text.h"

static const char *const option_names[CALIBRATION_FILES] = {"--dark", "--flat", "--defects"};

static void warn(const char *text)
{
    say(SAY_WARNING, "%s", text);
}

pyra_status calibration_files_fit(calibration_files *self, const options *asked, int width,
                                  int height, pyra_error *error)
{
    bool has_other_size = false;
    const io_size_limit limit = {asked->max_pixels, width, height, &has_other_size};
    for (int i = 0; i < CALIBRATION_FILES; i++) {
        const char *path = asked->calibration[i];
        single_image *file = &self->images[i];
        if (path && !self->are_read &&
            single_image_read(file, path, &limit, asked->raw.shape.format ? &asked->raw : NULL,
                              warn, error) != PYRA_OK) {
            self->are_useless = !has_other_size;
            return IO_REFUSE(error, "%s: %s", option_names[i], error->message);
        }
        if (path && (file->image.width != width || file->image.height != height))
            return IO_REFUSE(error, "%s: %s is %dx%d, and this frame %dx%d", option_names[i], path,
                             file->image.width, file->image.height, width, height);
    }
    self->are_read = true;
    return PYRA_OK;
}

pyra_status calibration_files_apply(calibration_files *self, const options *asked,
                                    pyra_engine *engine, pyra_error *error)
{
    const pyra_image *images[CALIBRATION_FILES];
    for (int i = 0; i < CALIBRATION_FILES; i++)
        images[i] = asked->calibration[i] ? &self->images[i].image : NULL;
    const pyra_status status = options_calibrate(asked)
                                   ? pyra_calibrate(engine, images[0], images[1], images[2], error)
                                   : PYRA_OK;
    self->are_useless = status != PYRA_OK;
    return status;
}
