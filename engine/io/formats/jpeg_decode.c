#include "jpeg_decode.h"

#include "jpeg_layout.h"
#include "orientation.h"
#include "png_layout.h"
#include "text.h"
#include "tiff_directory.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In this order, and after stdio.h. */
#include <jpeglib.h>

#include <jerror.h>

/* Encoders write about ten. Each costs a pass over the picture, however short it is. */
enum { MOST_SCANS = 500 };

typedef struct decoder {
    struct jpeg_decompress_struct jpeg; /* first, so that the callbacks can cast it */
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    pyra_error *error;
    uint64_t orientation;
} decoder;

static void on_error(j_common_ptr common)
{
    decoder *self = (decoder *)common;
    char message[JMSG_LENGTH_MAX];
    common->err->format_message(common, message);
    describe_failure(self->error, "cannot decode the JPEG image: %s", message);
    longjmp(self->escape, 1);
}

/* Most warnings mean that libjpeg goes on with grey. These are the harmless ones. */
static void on_message(j_common_ptr common, int level)
{
    const int code = common->err->msg_code;
    if (level < 0 && code != JWRN_EXTRANEOUS_DATA && code != JWRN_JFIF_MAJOR &&
        code != JWRN_ADOBE_XFORM && code != JWRN_NOT_SEQUENTIAL && code != JWRN_BOGUS_ICC)
        on_error(common);
}

static void on_progress(j_common_ptr common)
{
    decoder *self = (decoder *)common;
    if (self->jpeg.input_scan_number <= MOST_SCANS)
        return;
    describe_failure(self->error, "the JPEG image is past the limit of %d scans", MOST_SCANS);
    longjmp(self->escape, 1);
}

static pyra_status check_framing(const io_bytes *encoded, pyra_error *error)
{
    enum { LOSSLESS = 3, HIERARCHICAL = 4, JPEG_LS = 0xf7 };
    jpeg_walk walk = {0};
    jpeg_walk_on(&walk, encoded->data, encoded->size);
    if (encoded->size > 3 && encoded->data[3] == JPEG_LS)
        return IO_FAIL(error, "JPEG-LS is not supported");
    if (walk.state != WALK_ENDED)
        return IO_FAIL(error, "the JPEG image is cut short after %zu bytes", encoded->size);
    if ((walk.process & LOSSLESS) == LOSSLESS || (walk.process & HIERARCHICAL))
        return IO_FAIL(error, "%s JPEG is not supported",
                       walk.process & HIERARCHICAL ? "hierarchical" : "lossless");
    if (walk.process && walk.precision != 8)
        return IO_FAIL(error, "%u-bit JPEG is not supported", walk.precision);
    return PYRA_OK;
}

static uint64_t find_orientation(jpeg_saved_marker_ptr marker)
{
    static const char name[] = "Exif\0"; /* the last byte may be anything */
    tiff_file exif;
    tiff_directory directory;
    for (; marker; marker = marker->next)
        if (marker->data_length > sizeof name && memcmp(marker->data, name, sizeof name - 1) == 0 &&
            tiff_open_memory(&exif, marker->data + sizeof name,
                             marker->data_length - sizeof name) &&
            tiff_read_directory(&exif, exif.first_directory, &directory))
            return tiff_value(&exif, &directory, FIELD_ORIENTATION, 1);
    return 1;
}

static bool keep_profile(j_decompress_ptr jpeg, io_bytes *chunks)
{
    JOCTET *profile = NULL;
    unsigned size = 0;
    const bool is_kept = !jpeg_read_icc_profile(jpeg, &profile, &size) ||
                         chunk_append_profile(chunks, profile, size);
    free(profile);
    return is_kept;
}

static pyra_status read_image(decoder *self, const io_bytes *encoded, const io_size_limit *limit,
                              io_picture *picture)
{
    j_decompress_ptr jpeg = &self->jpeg;
    jpeg_create_decompress(jpeg);
    jpeg->progress = &self->progress;
    jpeg_mem_src(jpeg, encoded->data, encoded->size);
    jpeg_save_markers(jpeg, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_save_markers(jpeg, JPEG_APP0 + 2, UINT16_MAX);
    jpeg_read_header(jpeg, TRUE);
    self->orientation = find_orientation(jpeg->marker_list);
    IO_TRY(orientation_admit(self->orientation, jpeg->image_width, jpeg->image_height, limit,
                             self->error));
    const bool is_grey = jpeg->out_color_space == JCS_GRAYSCALE;
    if (!is_grey && jpeg->out_color_space != JCS_RGB)
        return IO_FAIL(self->error, "JPEG in %s is not supported; convert it to RGB or grey",
                       jpeg->out_color_space == JCS_CMYK ? "CMYK" : "unknown colours");
    if (!keep_profile(jpeg, picture->chunks) ||
        !bytes_hold_image(picture->pixels, picture->image, (int)jpeg->image_width,
                          (int)jpeg->image_height, is_grey ? PYRA_FORMAT_GRAY : PYRA_FORMAT_RGB24))
        return IO_NO_MEMORY(self->error);
    jpeg_start_decompress(jpeg);
    while (jpeg->output_scanline < jpeg->output_height)
        jpeg_read_scanlines(
            jpeg, &(JSAMPROW){image_row(picture->image, 0, (int)jpeg->output_scanline)}, 1);
    jpeg_finish_decompress(jpeg);
    return PYRA_OK;
}

static pyra_status try_to_read(decoder *self, const io_bytes *encoded, const io_size_limit *limit,
                               io_picture *picture)
{
    if (setjmp(self->escape))
        return PYRA_ERROR_SYSTEM;
    return read_image(self, encoded, limit, picture);
}

pyra_status decode_jpeg(const io_bytes *encoded, const io_size_limit *limit, io_picture *picture,
                        pyra_error *error)
{
    IO_TRY(check_framing(encoded, error));
    decoder self = {.progress.progress_monitor = on_progress, .error = error};
    self.jpeg.err = jpeg_std_error(&self.errors);
    self.errors.error_exit = on_error;
    self.errors.emit_message = on_message;
    const pyra_status status = try_to_read(&self, encoded, limit, picture);
    jpeg_destroy_decompress(&self.jpeg);
    IO_TRY(status);
    return orientation_apply(self.orientation, picture->pixels, picture->image, error);
}
