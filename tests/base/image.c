#include "check.h"
#include "sizes.h"

#include <pyrapipe/image.h>

/* The length of a 7x5 frame from ffmpeg 5.1's rawvideo encoder. */
static const struct {
    const char *name;
    size_t bytes;
} frames[] = {
    {"gray", 35},         {"gray10le", 70}, {"gray12le", 70},     {"gray16le", 70},
    {"grayf32le", 140},   {"ya8", 70},      {"ya16le", 140},      {"rgb24", 105},
    {"bgr24", 105},       {"rgba", 140},    {"bgra", 140},        {"rgb48le", 210},
    {"rgba64le", 280},    {"nv12", 59},     {"p010le", 118},      {"yuyv422", 80},
    {"uyvy422", 80},      {"yuv420p", 59},  {"yuv420p10le", 118}, {"yuv420p12le", 118},
    {"yuv420p16le", 118}, {"yuv422p", 75},  {"yuv422p10le", 150}, {"yuv422p12le", 150},
    {"yuv422p16le", 150}, {"yuv444p", 105}, {"yuv444p10le", 210}, {"yuv444p12le", 210},
    {"yuv444p16le", 210}, {"gray14le", 70},
};

static void every_format_has_the_size_that_ffmpeg_gives(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(frames); i++) {
        pyra_image image;
        const pyra_format format = pyra_format_from_name(frames[i].name);
        assert_int_equal(pyra_image_wrap(&image, sizeof image, 7, 5, format, NULL),
                         frames[i].bytes);
    }
    for (size_t format = 1; format <= COUNT_OF(frames); format++)
        assert_int_equal(pyra_format_from_name(pyra_format_describe((pyra_format)format)->name),
                         format);
    assert_null(pyra_format_describe((pyra_format)(COUNT_OF(frames) + 1)));
    assert_null(pyra_format_describe(PYRA_FORMAT_NONE));
}

static void format_names_are_read_as_users_write_them(void **state)
{
    (void)state;
    assert_int_equal(pyra_format_from_name("GRAY16LE"), PYRA_FORMAT_GRAY16);
    assert_int_equal(pyra_format_from_name("Gray8"), PYRA_FORMAT_GRAY);
    assert_int_equal(pyra_format_from_name("gray16be"), PYRA_FORMAT_NONE);
    assert_int_equal(pyra_format_from_name("gray1"), PYRA_FORMAT_NONE);
    assert_int_equal(pyra_format_from_name(""), PYRA_FORMAT_NONE);
    assert_int_equal(pyra_format_from_name(NULL), PYRA_FORMAT_NONE);
}

static void sides_are_limited_and_sizes_do_not_overflow(void **state)
{
    (void)state;
    pyra_image image;
    const pyra_format format = PYRA_FORMAT_RGBA64;
    assert_int_equal(pyra_image_wrap(&image, sizeof image, 32768, 32768, format, NULL), UINT64_C(1)
                                                                                            << 33);
    assert_int_equal(pyra_image_wrap(&image, sizeof image, 32769, 1, format, NULL), 0);
    assert_int_equal(pyra_image_wrap(&image, sizeof image, 1, 0, format, NULL), 0);
    assert_int_equal(pyra_image_wrap(&image, sizeof image, -1, 1, format, NULL), 0);
    assert_int_equal(pyra_image_wrap(&image, 8, 1, 1, format, NULL), 0);
}

static void a_copy_follows_strides_and_spares_padding(void **state)
{
    (void)state;
    char packed[] = "abcdefUVuv", padded[] = "................";
    pyra_image from, to;
    pyra_image_wrap(&from, sizeof from, 3, 2, PYRA_FORMAT_NV12, packed);
    to = from;
    to.data[0] = padded + 6;
    to.stride_bytes[0] = -5;
    to.data[1] = padded + 11;
    assert_int_equal(pyra_image_copy(&to, &from, NULL), PYRA_OK);
    assert_string_equal(padded, ".def..abc..UVuv.");
}

static void expect_refusal(const pyra_image *to, const pyra_image *from, const char *cause)
{
    pyra_error error;
    assert_int_equal(pyra_image_copy(to, from, &error), PYRA_ERROR_ARGUMENT);
    assert_mentions(error.message, cause);
}

static void a_copy_names_what_is_wrong(void **state)
{
    (void)state;
    char pixels[64] = "";
    pyra_image good, bad;
    pyra_image_wrap(&good, sizeof good, 4, 4, PYRA_FORMAT_YUV420P, pixels);
    expect_refusal(NULL, &good, "the destination image is NULL");
    bad = good;
    bad.size = 0;
    expect_refusal(&good, &bad, "the source image is NULL or its .size is not set");
    bad = good;
    bad.width = 0;
    expect_refusal(&good, &bad, "no valid size and format");
    bad = good;
    bad.data[2] = NULL;
    expect_refusal(&good, &bad, "plane 2 of the source image is NULL");
    bad = good;
    bad.stride_bytes[0] = -3;
    expect_refusal(&good, &bad, "a stride of -3 bytes and rows of 4");
    bad = good;
    bad.height = 2;
    expect_refusal(&good, &bad, "a 4x2 yuv420p image does not fit a 4x4 yuv420p one");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_has_the_size_that_ffmpeg_gives),
        cmocka_unit_test(format_names_are_read_as_users_write_them),
        cmocka_unit_test(sides_are_limited_and_sizes_do_not_overflow),
        cmocka_unit_test(a_copy_follows_strides_and_spares_padding),
        cmocka_unit_test(a_copy_names_what_is_wrong),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
