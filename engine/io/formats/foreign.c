#include "foreign.h"

#include "survey.h"
#include "text.h"

#include <string.h>

typedef struct foreign_format {
    size_t offset, length;
    const char *magic, *kind;
    bool is_video;
} foreign_format;

#define MAGIC(offset, bytes) offset, sizeof(bytes) - 1, bytes

static const char tiff[] =
    "a TIFF image (this pipe-run was built without libtiff; ffmpeg reads its "
    "first page, and any other pages are lost; tiffsplit makes a file of each)";

/* For those that kind_of_start does not know. */
static const foreign_format foreign_formats[] = {
    {MAGIC(0, "\xff\xd8\xff"), "a JPEG image (this pipe-run was built without libjpeg)", false},
    {MAGIC(0, "II*\0"), tiff, false},
    {MAGIC(0, "MM\0*"), tiff, false},
    {MAGIC(0, "II+\0"), tiff, false},
    {MAGIC(0, "MM\0+"), tiff, false},
    {MAGIC(4, "jP  "), "a JPEG 2000 image", false},
    {MAGIC(0, "\xff\x4f\xff\x51"), "a JPEG 2000 image", false},
    {MAGIC(4, "JXL "), "a JPEG XL image", false},
    {MAGIC(0, "\xff\x0a"), "a JPEG XL image", false},
    {MAGIC(0, "GIF8"), "a GIF image", false},
    {MAGIC(0, "BM"), "a BMP image", false},
    {MAGIC(0, "P5\n"), "a PGM image", false},
    {MAGIC(0, "P6\n"), "a PPM image", false},
    {MAGIC(0, "\x76\x2f\x31\x01"), "an OpenEXR image", false},
    {MAGIC(8, "WEBP"), "a WebP image", false},
    {MAGIC(4, "ftypavif"), "an AVIF image", false},
    {MAGIC(4, "ftypheic"), "a HEIF image", false},
    {MAGIC(4, "ftyp"), "an MP4 or QuickTime video", true},
    {MAGIC(4, "moov"), "a QuickTime video", true},
    {MAGIC(4, "mdat"), "a QuickTime video", true},
    {MAGIC(0, "\x1a\x45\xdf\xa3"), "a Matroska or WebM video", true},
    {MAGIC(8, "AVI "), "an AVI video", true},
    {MAGIC(0, "FLV\x01"), "a Flash video", true},
    {MAGIC(0, "OggS"), "an Ogg video", true},
    {MAGIC(0, "\x06\x0e\x2b\x34"), "an MXF video", true},
    {MAGIC(0, "\x30\x26\xb2\x75"), "a Windows Media video", true},
    {MAGIC(0, "\0\0\x01\xba"), "an MPEG video", true},
    {MAGIC(0, "\0\0\0\x01\x67"), "an H.264 video", true},
    {MAGIC(0, "\0\0\0\x01\x40"), "an H.265 video", true},
    {MAGIC(0, "\x47\x40"), "an MPEG-TS video", true},
};

static const char as_y4m[] = "-strict -1 -f yuv4mpegpipe", as_png[] = "-c:v png -f image2pipe";

static void quote_for_shell(const char *text, char *quoted, size_t capacity)
{
    static const char quote[] = "'\\''";
    size_t length = 0;
    for (; *text && length + sizeof quote < capacity; text++) {
        const size_t bytes = *text == '\'' ? sizeof quote - 1 : 1;
        memcpy(quoted + length, *text == '\'' ? quote : text, bytes);
        length += bytes;
    }
    quoted[length] = '\0';
}

static void advise(const char *kind, const char *input_options, const char *path,
                   const char *output_options, pyra_error *error)
{
    char quoted[400];
    quote_for_shell(path, quoted, sizeof quoted);
    describe_failure(error, "%s, which ffmpeg can feed in: ffmpeg %s-i '%s' %s - | pipe-run - ...",
                     kind, input_options, quoted, output_options);
}

void foreign_explain_animation(const char *path, pyra_error *error)
{
    advise("only the default image is read of an animated PNG", "", path,
           "-vsync passthrough -f image2pipe -c:v png", error);
}

bool foreign_explain_address(const char *argument, pyra_error *error)
{
    const char *rest = argument,
               *after_scheme = argument + strspn(argument, "abcdefghijklmnopqrstuvwxyz");
    if (text_take(&after_scheme, "://"))
        advise("a URL", "", argument, as_y4m, error);
    else if (text_take(&rest, "/dev/video"))
        advise("a camera", "-f v4l2 ", argument, "-pix_fmt yuv422p -f yuv4mpegpipe", error);
    else
        return false;
    return true;
}

bool foreign_explain(const uint8_t *start, size_t size, const char *path, bool is_glob,
                     pyra_error *error)
{
    if (kind_of_start(start, size) != KIND_OTHER)
        return false;
    for (size_t i = 0; i < COUNT_OF(foreign_formats); i++) {
        const foreign_format *format = &foreign_formats[i];
        if (size < format->offset + format->length ||
            memcmp(start + format->offset, format->magic, format->length) != 0)
            continue;
        advise(format->kind, is_glob ? "-pattern_type glob " : "", path,
               format->is_video ? as_y4m : as_png, error);
        return true;
    }
    return false;
}
