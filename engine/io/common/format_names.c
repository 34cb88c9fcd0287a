#include "format_names.h"

#include "text.h"

#include <fnmatch.h>

/* The names of GenICam, GStreamer and V4L2, and some of ffmpeg's. They are not simply accepted,
 * because they may imply more than the order of samples: GStreamer pads its rows. */
static const struct {
    const char *names, *advice;
} foreign_names[] = {
    {"Mono8|GREY|Y8|Y800", "write gray"},
    {"Mono10|Y10|GRAY10_LE16", "write gray10"},
    {"Mono12|Y12", "write gray12"},
    {"Mono14|Y14", "write gray14"},
    {"Mono16|Y16|GRAY16_LE", "write gray16"},
    {"RGB|RGB8?(Packed)|RGB3", "write rgb24"},
    {"BGR|BGR8?(Packed)|BGR3", "write bgr24"},
    {"RGBa8?(Packed)|RGBx|rgb0", "write rgba"},
    {"BGRa8?(Packed)|BGRx|bgr0", "write bgra"},
    {"RGBA64_LE", "write rgba64"},
    {"P010_10LE", "write p010"},
    {"YUY2|YUYV|YUV422_8|YCbCr422_8", "write yuyv422"},
    {"UYVY|YUV422_8_UYVY|YUV422Packed|YCbCr422_8_CbYCrY", "write uyvy422"},
    {"I420|IYUV|YU12", "write yuv420p"},
    {"I420_10LE", "write yuv420p10"},
    {"I420_12LE", "write yuv420p12"},
    {"Y42B|422P", "write yuv422p"},
    {"I422_10LE", "write yuv422p10"},
    {"I422_12LE", "write yuv422p12"},
    {"Y444", "write yuv444p"},
    {"Y444_10LE", "write yuv444p10"},
    {"Y444_12LE", "write yuv444p12"},
    {"Y444_16LE", "write yuv444p16"},
    {"yuvj4[24][024]p", "leave out the j, and give --range full"},
    {"Mono10Packed|Mono14p?(acked)|Y14P|Y10B?(PACK)", "unpack its samples to 16 bits first"},
    {"Bayer*|S[RGB][RGB][RGB][RGB][0-9]*",
     "--list-formats shows the mosaics, and --bayer makes one of any grey format"},
};

pyra_status format_parse(const char *name, pyra_format *format, pyra_error *error)
{
    *format = pyra_format_from_name(name);
    if (*format)
        return PYRA_OK;
    for (size_t i = 0; i < COUNT_OF(foreign_names); i++) {
        char any[80];
        text_format(any, sizeof any, "@(%s)", foreign_names[i].names);
        if (fnmatch(any, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0)
            return IO_REFUSE(error, "unknown pixel format; %s", foreign_names[i].advice);
    }
    return IO_REFUSE(error, "unknown pixel format; --list-formats shows them");
}
