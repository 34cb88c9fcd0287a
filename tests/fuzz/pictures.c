/* TIFF and JPEG, from the first byte to the pixels: as a named file, and as a stream. */
#include "fuzz.h"

#include "playlist.h"
#include "text.h"
#include "tiff_encode.h"

#include <sys/mman.h>
#include <unistd.h>

/* 8x8, without their first 20 bytes. */
#define PROGRESSIVE_COLOUR                                                                         \
    "\xff\xdb\x00\x43\x00\xa0\x6e\x78\x8c\x78\x64\xa0\x8c\x82\x8c\xb4\xaa\xa0\xbe\xf0\xff\xff"     \
    "\xf0\xdc\xdc\xf0\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff"     \
    "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff"     \
    "\xff\xff\xff\xff\xdb\x00\x43\x01\xaa\xb4\xb4\xf0\xd2\xf0\xff\xff\xff\xff\xff\xff\xff\xff"     \
    "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff"     \
    "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff"     \
    "\xff\xff\xff\xff\xff\xff\xff\xc2\x00\x11\x08\x00\x08\x00\x08\x03\x01\x22\x00\x02\x11\x01"     \
    "\x03\x11\x01\xff\xc4\x00\x14\x00\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"     \
    "\x00\x00\x00\xff\xc4\x00\x14\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"     \
    "\x00\x00\x00\xff\xda\x00\x0c\x03\x01\x00\x02\x10\x03\x10\x00\x00\x01\x03\xff\xc4\x00\x14"     \
    "\x10\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\xff\xda\x00\x08"     \
    "\x01\x01\x00\x01\x05\x02\x7f\xff\xc4\x00\x14\x11\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00"     \
    "\x00\x00\x00\x00\x00\x00\x00\xff\xda\x00\x08\x01\x03\x01\x01\x3f\x01\x7f\xff\xc4\x00\x14"     \
    "\x11\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\xff\xda\x00\x08"     \
    "\x01\x02\x01\x01\x3f\x01\x7f\xff\xc4\x00\x14\x10\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00"     \
    "\x00\x00\x00\x00\x00\x00\x00\xff\xda\x00\x08\x01\x01\x00\x06\x3f\x02\x7f\xff\xc4\x00\x14"     \
    "\x10\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\xff\xda\x00\x08"     \
    "\x01\x01\x00\x01\x3f\x21\x7f\xff\xda\x00\x0c\x03\x01\x00\x02\x00\x03\x00\x00\x00\x10\x03"     \
    "\xff\xc4\x00\x14\x11\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00"     \
    "\xff\xda\x00\x08\x01\x03\x01\x01\x3f\x10\x7f\xff\xc4\x00\x14\x11\x01\x00\x00\x00\x00\x00"     \
    "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\xff\xda\x00\x08\x01\x02\x01\x01\x3f\x10\x7f"     \
    "\xff\xc4\x00\x1b\x10\x00\x02\x01\x05\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01"     \
    "\x21\x00\x11\x31\x51\x61\xa1\xff\xda\x00\x08\x01\x01\x00\x01\x3f\x10\x43\x4f\x14\xe8\xbc"     \
    "\xff\xd9"
#define BASELINE_GREY                                                                              \
    "\xff\xdb\x00\x43\x00\xa0\x6e\x78\x8c\x78\x64\xa0\x8c\x82\x8c\xb4\xaa\xa0\xbe\xf0\xff\xff"     \
    "\xf0\xdc\xdc\xf0\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff"     \
    "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff"     \
    "\xff\xff\xff\xff\xc0\x00\x0b\x08\x00\x08\x00\x08\x01\x01\x11\x00\xff\xc4\x00\x14\x00\x01"     \
    "\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\xff\xc4\x00\x1b\x10\x00"     \
    "\x02\x01\x05\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x01\x21\x00\x11\x31\x51\x61"     \
    "\xa1\xff\xda\x00\x08\x01\x01\x00\x00\x3f\x00\x21\xa7\x8a\x74\x5e\x7f\xff\xd9"

/* An entry of one number below 256, and a directory of eight entries and `more`. */
#define ONE(tag, value) tag "\x04\0\x01\0\0\0" value "\0\0\0"
#define PAGE(count, bits, compression, photometric, samples, more, next)                           \
    count "\0" ONE("\0\x01", "\x03") ONE("\x01\x01", "\x02") ONE("\x02\x01", bits)                 \
        ONE("\x03\x01", compression) ONE("\x06\x01", photometric) ONE("\x11\x01", "\x08")          \
            ONE("\x15\x01", samples) ONE("\x17\x01", "\x18") more next "\0\0\0"

/* The pixels are 24 bytes at 8, and the first directory is at 32. */
#define START(pixels) "II*\0\x20\0\0\0" pixels
#define PLAIN START("0123456789abcdefghijklmn")
#define EXIF                                                                                       \
    "\xff\xe1\0\x22"                                                                               \
    "Exif\0\0II*\0\x08\0\0\0\x01\0" ONE("\x12\x01", "\x06") "\0\0\0\0"
#define MPF                                                                                        \
    "\xff\xe2\0\x20"                                                                               \
    "MPF\0II*\0\x08\0\0\0\x01\0" ONE("\x01\xb0", "\x02") "\0\0\0\0"

const fuzz_seed fuzz_seeds[] = {
    SEED(PLAIN PAGE("\x08", "\x10", "\x01", "\0", "\x01", "", "\x86")
             PAGE("\x08", "\x0a", "\x01", "\x02", "\x03", "", "\0")),
    SEED(PLAIN PAGE("\x0a", "\x08", "\x01", "\x02", "\x04",
                    ONE("\x12\x01", "\x07") ONE("\x52\x01", "\x01"), "\x20")),
    SEED(PLAIN PAGE("\x09", "\x20", "\x01", "\x01", "\x01", ONE("\x53\x01", "\x03"), "\0")),
    SEED(PLAIN PAGE("\x09", "\x08", "\x01", "\x06", "\x03", "\x12\x02\x03\0\x02\0\0\0\x02\0\x02\0",
                    "\0")),
    SEED(PLAIN PAGE("\x09", "\x02", "\x01", "\x03", "\x01", "\x40\x01\x03\0\x0c\0\0\0\x08\0\0\0",
                    "\0")),
    SEED(START("\x81x\x81y\x81z\x81w89abcdefghijklmn")
             PAGE("\x0a", "\x08", "\x05", "\x01", "\x01",
                  ONE("\x42\x01", "\x10") ONE("\x43\x01", "\x10"), "\0")),
    SEED(PLAIN PAGE("\x0a", "\x01", "\x01", "\x01", "\x01",
                    ONE("\x42\x01", "\x10") ONE("\x43\x01", "\x08"), "\0")),
    SEED(START("ImageJ=1\nimages=3\n\0.....") PAGE(
        "\x09", "\x08", "\x01", "\x01", "\x01", "\x0e\x01\x02\0\x13\0\0\0\x08\0\0\0", "\0") "..."),
    SEED("\xff\xd8" EXIF PROGRESSIVE_COLOUR),
    SEED("\xff\xd8" MPF BASELINE_GREY "\0\0\xff\xd8" BASELINE_GREY),
    {0}};
const int fuzz_short_run = 2000;

enum { MOST_PIXELS = 4096 };

typedef struct reading {
    io_source *frames;
    size_t results, most_results;
    io_bytes pixels, page;
} reading;

static pyra_status take_frame(reading *self, pyra_error *error)
{
    const io_frame_info *peeked = NULL;
    IO_TRY(self->frames->peek(self->frames, &peeked, error));
    const io_frame_info info = *peeked;
    REQUIRE(info.shape.width > 0 && info.shape.height > 0 &&
            (int64_t)info.shape.width * info.shape.height <= MOST_PIXELS);
    pyra_image image;
    REQUIRE(bytes_hold_image(&self->pixels, &image, info.shape.width, info.shape.height,
                             info.shape.format));
    IO_TRY(self->frames->read(self->frames, &(const pyra_image *){&image}, error));
    REQUIRE(!tiff_holds(image.format) ||
            encode_tiff(&image, &info, &(io_bytes){0}, 0, &self->page, error) == PYRA_OK);
    return PYRA_OK;
}

static bool read_on(void *user)
{
    reading *self = user;
    for (;;) {
        pyra_error error = {""};
        const pyra_status status = take_frame(self, &error);
        if (status > PYRA_OK)
            return status == PYRA_END;
        REQUIRE(status == PYRA_OK || strstr(error.message, "stdin"));
        self->results++;
        REQUIRE(self->results <= self->most_results);
    }
}

static void ignore(const char *text)
{
    (void)text;
}

static void read_all(io_context *io, const char *path, size_t size)
{
    io_input files;
    reading all = {.most_results = size + 1};
    pyra_error error;
    static const input_settings settings;
    REQUIRE(input_resolve(&files, io, &path, 1, &settings, &error) == PYRA_OK);
    REQUIRE(playlist_open(&files, io, false, &all.frames, &error) == PYRA_OK);
    io_run(io, read_on, &all);
    REQUIRE(files.has_stream || all.results == files.known_frames);
    source_close(all.frames);
    input_free(&files);
    bytes_free(&all.pixels);
    bytes_free(&all.page);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    io_context io = {.limit.max_pixels = MOST_PIXELS, .codec_tasks = 2, .notice = ignore};
    const int file = memfd_create("fuzz", 0);
    REQUIRE(file >= 0 && pwrite(file, data, size, 0) == (ssize_t)size);
    REQUIRE(dup2(file, STDIN_FILENO) == STDIN_FILENO && io_open(&io, 0));
    close(file);
    read_all(&io, "/dev/stdin", size);
    read_all(&io, "-", size);
    io_close(&io);
    return 0;
}
