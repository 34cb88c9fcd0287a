/* A file's one image, and the TIFF writer on either side of 4 GB, in a file with a hole. */
#include "single_image.h"
#include "text.h"
#include "tiff_decode.h"
#include "tiff_encode.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

static struct {
    int file;
    char path[32];
    tiff_lists lists;
    single_image read;
    pyra_error error;
} rig;

static int begin(void **state)
{
    (void)state;
    memset(&rig, 0, sizeof rig);
    rig.file = memfd_create("image", MFD_CLOEXEC);
    return !text_format(rig.path, sizeof rig.path, "/dev/fd/%d", rig.file);
}

static int end(void **state)
{
    (void)state;
    bytes_free(&rig.read.pixels);
    return close(rig.file);
}

static pyra_status read_as(int width, int height, const io_raw_layout *raw)
{
    return single_image_read(&rig.read, rig.path, &(io_size_limit){100, width, height, NULL}, raw,
                             NULL, &rig.error);
}

/* Of 3x2 pixels. Returns its end. */
static uint64_t add_page(uint64_t offset, const char *pixels)
{
    pyra_image image;
    io_bytes page = {0};
    pyra_image_wrap(&image, sizeof image, 3, 2, PYRA_FORMAT_GRAY, (void *)pixels);
    static const io_frame_info info;
    assert_int_equal(encode_tiff(&image, &info, &(io_bytes){0}, offset, &page, NULL), PYRA_OK);
    assert_int_equal(pwrite(rig.file, page.data, page.size, (off_t)offset), page.size);
    assert_true(tiff_link_page(&rig.lists, rig.file, &page, offset));
    offset += page.size;
    bytes_free(&page);
    return offset;
}

static void expect_refusal_without_pixels(int width, int height, const io_raw_layout *raw)
{
    assert_int_equal(read_as(width, height, raw), PYRA_ERROR_SYSTEM);
    assert_non_null(strstr(rig.error.message, rig.path));
    assert_non_null(strstr(rig.error.message, "it is 3x2, and must be"));
    assert_null(rig.read.pixels.data);
}

static void expect_pixels(int width, int height, const io_raw_layout *raw)
{
    assert_int_equal(read_as(width, height, raw), PYRA_OK);
    assert_int_equal(rig.read.image.format, PYRA_FORMAT_GRAY);
    assert_memory_equal(rig.read.image.data[0], "abcdef", 6);
}

static void a_picture_must_have_the_size_and_be_alone(void **state)
{
    (void)state;
    const uint64_t offset = add_page(0, "abcdef");
    expect_refusal_without_pixels(2, 3, NULL);
    expect_pixels(3, 2, NULL);
    expect_pixels(0, 0, NULL);
    add_page(offset, "ghijkl");
    assert_int_equal(read_as(3, 2, NULL), PYRA_ERROR_SYSTEM);
    assert_non_null(strstr(rig.error.message, "more than one image"));
}

static void so_must_a_frame_of_a_stream(void **state)
{
    (void)state;
    static const char stream[] = "YUV4MPEG2 W3 H2 Cmono\nFRAME\nabcdef";
    assert_int_equal(read_as(3, 2, NULL), PYRA_ERROR_SYSTEM);
    assert_non_null(strstr(rig.error.message, "no image"));
    assert_int_equal(write(rig.file, stream, strlen(stream)), strlen(stream));
    expect_refusal_without_pixels(3, 3, NULL);
    expect_pixels(3, 2, NULL);
}

static void and_a_raw_frame(void **state)
{
    (void)state;
    const io_raw_layout raw = {.shape = {.width = 3, .height = 2, .format = PYRA_FORMAT_GRAY}};
    assert_int_equal(write(rig.file, "abcdef", 6), 6);
    expect_refusal_without_pixels(6, 1, &raw);
    expect_pixels(3, 2, &raw);
}

static void expect_pages(bool is_big, const char *const *pages, size_t count)
{
    tiff_stack stack;
    tiff_stack_open(&stack, rig.file);
    assert_int_equal(stack.file.is_big, is_big);
    assert_int_equal(stack.frames, count);
    for (size_t i = 0; i < count; i++) {
        tiff_page page;
        io_frame_info info;
        io_picture picture = {&rig.read.pixels, &(io_bytes){0}, &rig.read.image, &info, NULL};
        assert_int_equal(tiff_stack_next(&stack, &page, NULL), PYRA_OK);
        assert_int_equal(
            decode_tiff(rig.file, page, &(io_size_limit){6, 3, 2, NULL}, &picture, NULL), PYRA_OK);
        assert_memory_equal(rig.read.image.data[0], pages[i], 6);
    }
}

static void a_stack_turns_into_bigtiff_when_it_must(void **state)
{
    (void)state;
    static const char *const pages[] = {"first.", "second", "third.", "fourth"};
    const uint64_t page_bytes = add_page(0, pages[0]);
    uint64_t offset = add_page(UINT32_MAX - 1 - page_bytes, pages[1]);
    expect_pages(false, pages, 2);
    for (size_t count = 3; count <= COUNT_OF(pages); count++) {
        offset = add_page(offset, pages[count - 1]);
        expect_pages(true, pages, count);
    }
}

#define WITH_FILE(test) cmocka_unit_test_setup_teardown(test, begin, end)

int main(void)
{
    const struct CMUnitTest tests[] = {WITH_FILE(a_picture_must_have_the_size_and_be_alone),
                                       WITH_FILE(so_must_a_frame_of_a_stream),
                                       WITH_FILE(and_a_raw_frame),
                                       WITH_FILE(a_stack_turns_into_bigtiff_when_it_must)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
