#include "table.h"

#include "sizes.h"

#include <limits.h>

#define HEADING(text)                                                                              \
    {                                                                                              \
        .help = (text)                                                                             \
    }
#define OPTION(name, letter, value, reader, field, min, max, help)                                 \
    {                                                                                              \
        name, letter, false, value, read_##reader, offsetof(options, field), min, max, help        \
    }
#define PATH(name, letter, value, reader, field, max, help)                                        \
    {                                                                                              \
        name, letter, true, value, read_##reader, offsetof(options, field), 0, max, help           \
    }
#define FLAG(name, letter, field, help) OPTION(name, letter, NULL, flag, field, 0, 0, help)
#define VALUE(name, value, reader, field, help) OPTION(name, 0, value, reader, field, 0, 0, help)
#define NUMBER(name, field, min, max, help) OPTION(name, 0, "N", int, field, min, max, help)
#define CHOICE(name, words, field, first, help)                                                    \
    OPTION(name, 0, words, choice, field, first, 0, help)

const option_row option_rows[] = {
    HEADING("Effects"),
    OPTION("effect", 'e', "NAME[:key=value]...", text_list, effects, 0, INT_MAX,
           "repeat to chain (default: detail)"),
    NUMBER("levels", engine.levels, 1, INT_MAX, "of the pyramid, full size included (default: 8)"),
    CHOICE("filter", "binomial5|binomial3", engine.filter, PYRA_FILTER_BINOMIAL5,
           "the pyramid's kernel"),
    PATH("plugin", 0, "PATH", text_list, plugins, MAX_PLUGINS,
         "load effects from a file or folder"),

    HEADING("Input"),
    PATH("with", 0, "INPUT", text_list, companions, PYRA_MAX_INPUTS - 1,
         "one more input for each frame"),
    NUMBER("group", group, 1, PYRA_MAX_INPUTS, "make each frame from N consecutive ones"),
    VALUE("size", "WxH", size, raw.shape, "of raw frames"),
    VALUE("format", "NAME", format, raw.shape.format,
          "of raw frames, by ffmpeg's or the camera's name"),
    VALUE("stride", "BYTES[,BYTES]...", strides, raw.stride_bytes,
          "of raw rows; negative for bottom-up"),
    NUMBER("bits", engine.bits, 1, 16, "significant low bits of 16-bit samples"),
    FLAG("alpha", 0, has_alpha, "a raw frame's fourth channel is alpha, not padding"),
    CHOICE("range", "limited|full", engine.range, PYRA_RANGE_LIMITED, "of YUV samples"),
    CHOICE("matrix", "bt601|bt709|bt2020", engine.matrix, PYRA_MATRIX_BT601, "between YUV and RGB"),
    VALUE("max-pixels", "N", count, max_pixels, "refuse larger frames (default: 268435456)"),

    HEADING("Sensor"),
    CHOICE("bayer", "rggb|bggr|grbg|gbrg", engine.bayer, PYRA_BAYER_RGGB,
           "grey frames are a mosaic"),
    VALUE("black-level", "N", level, engine.black_level, "the sample that becomes 0"),
    VALUE("white-balance", "R,G,B", gains, engine.white_balance, "gains for a mosaic, or only R,B"),
    PATH("dark", 0, "FILE", text, calibration[0], 0, "a frame without light, which is subtracted"),
    PATH("flat", 0, "FILE", text, calibration[1], 0,
         "a frame of even light, which levels the gains"),
    PATH("defects", 0, "FILE", text, calibration[2], 0, "not 0 where a pixel is to be filled in"),

    HEADING("Output"),
    PATH("output", 'o', "OUTPUT", text, output, 0, "see above"),
    FLAG("overwrite", 'y', overwrites, "replace existing files, but never an input"),
    CHOICE("container", "png|y4m|raw|tiff", container, CONTAINER_PNG,
           "of an output stream or a folder's files"),
    VALUE("output-format", "NAME", format, engine.output_format,
          "default: the input's, or the nearest that fits"),
    NUMBER("output-bits", engine.output_bits, 1, 16, "significant low bits of 16-bit output"),
    FLAG("legal-range", 0, keeps_legal_range, "clamp YUV to 16...235, and chroma to 16...240"),
    NUMBER("png-level", png_level, 0, 9, "0 stores, 1 is fast (default), 9 is smallest"),

    HEADING("How much to run"),
    VALUE("frames", "N", count, frames, "stop after N frames"),
    VALUE("duration", "TIME", duration, duration_ns, "stop after 90s, 15m, 24h, 7d ..."),
    FLAG("loop", 0, loops, "start again at the end of the input"),
    FLAG("watch", 0, watches, "keep taking the files that arrive in a folder"),
    VALUE("shard", "K/N", shard, shard, "run only the Kth of N contiguous parts"),

    HEADING("Pacing"),
    VALUE("fps", "RATE", rate, rate, "15, 29.97, 30000/1001 (default: as fast as possible)"),
    VALUE("deadline", "MS", milliseconds, engine.deadline_ns,
          "from tick to delivery (default: two periods)"),
    CHOICE("overrun", "block|drop-oldest|drop-newest", engine.overrun, PYRA_OVERRUN_BLOCK,
           "when the queue is full or stale (default: block)"),
    CHOICE("underrun", "skip|repeat", engine.underrun, PYRA_UNDERRUN_SKIP,
           "when a tick has no frame (default: skip)"),
    CHOICE("if-late", "exact|reduce", engine.if_late, PYRA_IF_LATE_EXACT,
           "exact (default), or cheaper to meet --fps or --deadline"),
    NUMBER("queue", engine.queue_frames, 1, PYRA_MAX_QUEUE_FRAMES,
           "frames that may wait on each side (default: 8)"),

    HEADING("Where it runs"),
    CHOICE("backend", "auto|cuda|cpu", engine.backend, PYRA_BACKEND_AUTO, "default: auto"),
    NUMBER("device", engine.device, 0, INT_MAX, "CUDA's index of the card"),
    NUMBER("threads", engine.threads, 1, 1024,
           "for the CPU back end, and for images (default: all cores)"),
    CHOICE("isolation", "process|none", engine.isolation, PYRA_ISOLATION_PROCESS,
           "default: process for CUDA, none for the CPU"),

    HEADING("Faults"),
    NUMBER("verify", engine.verify_every, 0, INT_MAX, "compute every Nth frame twice and compare"),
    FLAG("no-standby", 0, has_no_standby, "keep no second worker ready"),
    FLAG("no-checkpoints", 0, has_no_checkpoints, "do not copy effect state from the card"),
    VALUE("hang-timeout", "MS", milliseconds, engine.hang_timeout_ns,
          "until a silent worker is replaced (default: 500)"),
    NUMBER("restarts", engine.restarts_per_minute, 0, INT_MAX,
           "of workers, a minute (default: 60)"),
    VALUE("inject", "KIND@FRAME|KIND@every:N", drill, drills,
          "a drill: kill, hang, corrupt, trap, illegal-address"),

    HEADING("Information"),
    PATH("report", 0, "FILE", text_list, reports, MAX_REPORTS,
         "at exit: JSON, or a page for x.html; may be repeated"),
    PATH("metrics", 0, "FILE", text, metrics, 0, "Prometheus text, replaced every second"),
    FLAG("quiet", 'q', is_quiet, "only errors and warnings"),
    FLAG("verbose", 'v', is_verbose, "a line for each frame"),
    FLAG("list-effects", 0, lists_effects, "with their parameters, and what they measure"),
    FLAG("list-devices", 0, lists_devices, "with the code that each would run"),
    FLAG("list-formats", 0, lists_formats, "with the containers that hold each"),
    FLAG("help", 'h', shows_help, "this text"),
    FLAG("version", 0, shows_version, "of the library"),
};

const size_t option_row_count = COUNT_OF(option_rows);
_Static_assert(COUNT_OF(option_rows) < MAX_OPTION_ROWS, "getopt's table is too small");
