/* Y4M and concatenated PNG, from the first byte to the pixels, through a pipe. */
#include "fuzz.h"

#include "bytes.h"
#include "stream_source.h"
#include "text.h"
#include "y4m.h"

#include <unistd.h>

/* 2x2 grey, with an sRGB chunk. */
#define TINY_PNG                                                                                   \
    "\x89\x50\x4e\x47\x0d\x0a\x1a\x0a\x00\x00\x00\x0d\x49\x48\x44\x52\x00\x00\x00\x02"             \
    "\x00\x00\x00\x02\x08\x00\x00\x00\x00\x57\xdd\x52\xf8\x00\x00\x00\x01\x73\x52\x47"             \
    "\x42\x00\xae\xce\x1c\xe9\x00\x00\x00\x0e\x49\x44\x41\x54\x78\x9c\x63\x70\x51\x60"             \
    "\x68\xb2\x01\x00\x03\x1a\x01\x23\xb4\x52\xeb\x04\x00\x00\x00\x00\x49\x45\x4e\x44"             \
    "\xae\x42\x60\x82"

const fuzz_seed fuzz_seeds[] = {
    SEED("YUV4MPEG2 W2 H2\nFRAME\n123456FRAME Ip\n123456"),
    SEED("YUV4MPEG2 H1 W3 F30000:1001 It A1:1 C420mpeg2 XCOLORRANGE=FULL\nFRAME\n1234567"),
    SEED("YUV4MPEG2 W1 H1 Cmono12\nFRAME\n12YUV4MPEG2 W1 H1 XYSCSS=444P14\nFRAME\n123456"),
    SEED(TINY_PNG TINY_PNG),
    {0}};
const int fuzz_short_run = 4000;

enum { MOST_PIXELS = 4096, PIPE_ROOM_BYTES = 4096 };

typedef struct reading {
    io_source *frames;
    size_t results, most_results;
    io_bytes pixels;
} reading;

static void check_header_round_trip(const io_frame_info *info)
{
    char header[Y4M_MAX_HEADER_BYTES + 1];
    header[y4m_format_header(header, &info->shape, &info->video) - 1] = '\0';
    io_shape shape;
    io_video_tags video;
    pyra_error error;
    REQUIRE(y4m_parse_header(header + strlen(Y4M_SIGNATURE), MOST_PIXELS, &shape, &video, &error) ==
            PYRA_OK);
    REQUIRE(shapes_equal(&shape, &info->shape) && video.siting == info->video.siting);
    REQUIRE(!info->video.rate.num ||
            (video.rate.num == info->video.rate.num && video.rate.den == info->video.rate.den));
}

static pyra_status take_frame(reading *self, pyra_error *error)
{
    const io_frame_info *info = NULL;
    IO_TRY(self->frames->peek(self->frames, &info, error));
    REQUIRE(info->shape.width > 0 && info->shape.height > 0 &&
            (int64_t)info->shape.width * info->shape.height <= MOST_PIXELS);
    if (info->container == CONTAINER_Y4M)
        check_header_round_trip(info);
    pyra_image image;
    REQUIRE(bytes_hold_image(&self->pixels, &image, info->shape.width, info->shape.height,
                             info->shape.format));
    return self->results % 3 == 2
               ? self->frames->read(self->frames, NULL, error)
               : self->frames->read(self->frames, &(const pyra_image *){&image}, error);
}

static bool read_on(void *user)
{
    reading *self = user;
    for (;;) {
        pyra_error error = {""};
        const pyra_status status = take_frame(self, &error);
        if (status > PYRA_OK)
            return status == PYRA_END;
        REQUIRE(status == PYRA_OK || strncmp(error.message, "stdin", strlen("stdin")) == 0);
        self->results++;
        REQUIRE(self->results <= self->most_results);
    }
}

static void ignore(const char *text)
{
    (void)text;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static io_context io = {.limit.max_pixels = MOST_PIXELS, .codec_tasks = 2, .notice = ignore};
    int ends[2];
    if (size > PIPE_ROOM_BYTES)
        return 0;
    REQUIRE(io_open(&io, 2) && pipe(ends) == 0 && write(ends[1], data, size) == (ssize_t)size);
    REQUIRE(dup2(ends[0], STDIN_FILENO) == STDIN_FILENO);
    close(ends[0]);
    close(ends[1]);
    reading all = {.most_results = size};
    pyra_error error;
    REQUIRE(stream_source_open(&io, "-", NULL, &all.frames, &error) == PYRA_OK);
    io_run(&io, read_on, &all);
    source_close(all.frames);
    bytes_free(&all.pixels);
    io_close(&io);
    return 0;
}
