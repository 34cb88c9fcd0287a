/* A watch with room for very few names, so that it falls behind and forgets all the time. */
#include "check.h"

#include "png_codec.h"
#include "staged_file.h"
#include "text.h"
#include "watch.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { BATCH_FILES = 8, MANY = 100, FILES = 1500, GIVE_UP_MS = 60000, QUIET_MS = 300 };

static struct {
    char folder[64];
    io_bytes png;
    io_context io;
    io_alarm *limit;
    io_source *frames;
    int seen[FILES], taken, wanted, failures;
    pyra_error error;
    time_t now_s, changed_s[FILES]; /* the clock of change times, unless now_s is 0 */
} rig;

int real_clock(clockid_t clock, struct timespec *now) __asm__("__real_clock_gettime");
/* Visible, since the linker points a sanitizer's library at it too. */
__attribute__((visibility("default"))) int
rig_clock(clockid_t clock, struct timespec *now) __asm__("__wrap_clock_gettime");
int real_statx(int folder, const char *name, int flags, unsigned mask,
               struct statx *status) __asm__("__real_statx");
int rig_statx(int folder, const char *name, int flags, unsigned mask,
              struct statx *status) __asm__("__wrap_statx");

int rig_clock(clockid_t clock, struct timespec *now)
{
    if (clock != CLOCK_REALTIME_COARSE || !rig.now_s)
        return real_clock(clock, now);
    *now = (struct timespec){.tv_sec = rig.now_s};
    return 0;
}

int rig_statx(int folder, const char *name, int flags, unsigned mask, struct statx *status)
{
    const int result = real_statx(folder, name, flags, mask, status);
    if (rig.now_s && (flags & AT_SYMLINK_NOFOLLOW))
        status->stx_ctime = (struct statx_timestamp){.tv_sec = rig.changed_s[name_number(name)]};
    return result;
}

static void drop_file(int number, size_t missing_bytes)
{
    char path[128];
    text_format(path, sizeof path, "%s/%d.png", rig.folder, number);
    assert_int_equal(staged_save(path, rig.png.data, rig.png.size - missing_bytes, &rig.error),
                     PYRA_OK);
}

static bool take_some(void *unused)
{
    (void)unused;
    while (rig.taken < rig.wanted) {
        const io_frame_info *info = NULL;
        const pyra_status status = rig.frames->peek(rig.frames, &info, &rig.error);
        if (status > PYRA_OK)
            return io_alarm_has_rung(rig.limit);
        rig.taken++;
        rig.failures += status < 0;
        if (status == PYRA_OK) {
            rig.seen[name_number(path_name(info->origin))]++;
            assert_int_equal(rig.frames->read(rig.frames, NULL, &rig.error), PYRA_OK);
        }
    }
    return true;
}

static int take_until(int total, uint64_t limit_ms)
{
    rig.wanted = total;
    io_alarm_after(rig.limit, limit_ms);
    io_run(&rig.io, take_some, NULL);
    return rig.taken;
}

static void start_watching(void)
{
    watch_settings settings = {.batch_files = BATCH_FILES, .patience_ms = 50};
    assert_int_equal(selection_parse(&settings.files, rig.folder, &rig.error), PYRA_OK);
    assert_int_equal(watch_source_open(&rig.io, &settings, &rig.frames, &rig.error), PYRA_OK);
}

static void expect_once_each(int files)
{
    assert_int_equal(take_until(files, GIVE_UP_MS), files);
    assert_int_equal(take_until(files + 1, QUIET_MS), files);
    for (int i = 0; i < files; i++)
        assert_int_equal(rig.seen[i], 1);
}

static void drop_link(int number)
{
    char path[128];
    text_format(path, sizeof path, "%s/.target", rig.folder);
    if (access(path, F_OK) != 0)
        assert_int_equal(staged_save(path, rig.png.data, rig.png.size, &rig.error), PYRA_OK);
    text_format(path, sizeof path, "%s/%d.png", rig.folder, number);
    assert_int_equal(symlink(".target", path), 0);
    rig.changed_s[number] = rig.now_s;
}

static void bursts_beyond_its_memory_come_once_each(void **state)
{
    (void)state;
    unsigned short dice[3] = {4, 5, 6};
    int dropped = 0;
    while (dropped < 100)
        drop_file(dropped++, 0);
    start_watching();
    while (dropped < FILES) {
        for (long burst = nrand48(dice) % (8L * BATCH_FILES); burst > 0 && dropped < FILES; burst--)
            drop_file(dropped++, 0);
        const int goal = nrand48(dice) % 2 ? dropped : (rig.taken + dropped) / 2;
        assert_int_equal(take_until(goal, GIVE_UP_MS), goal);
    }
    expect_once_each(FILES);
}

static void symbolic_links_beyond_its_memory_come_once_each(void **state)
{
    (void)state;
    start_watching();
    for (int number = 0; number < FILES; number++) {
        drop_link(number);
        if (number % (10 * BATCH_FILES) == 0)
            assert_int_equal(take_until(number + 1, GIVE_UP_MS), number + 1);
    }
    expect_once_each(FILES);
}

/* The first half come as events, and the rest from searches. */
static void more_than_it_remembers_come_in_one_tick(void **state)
{
    (void)state;
    rig.now_s = 1000;
    start_watching();
    for (int number = 0; number < 2 * MANY; number++) {
        drop_link(number);
        if (number < MANY)
            assert_int_equal(take_until(number + 1, GIVE_UP_MS), number + 1);
    }
    expect_once_each(2 * MANY);
}

static void files_from_a_time_to_come_are_not_found_again(void **state)
{
    (void)state;
    rig.now_s = 5000;
    for (int number = 0; number < MANY; number++, rig.now_s++)
        drop_link(number);
    rig.now_s = 1000;
    start_watching();
    expect_once_each(MANY);
    for (int number = MANY; number < 2 * MANY; number++, rig.now_s++)
        drop_link(number);
    expect_once_each(2 * MANY);
}

/* As by chmod or a rename, which put it at the end of the backlog. */
static void a_file_that_is_touched_behind_a_backlog_is_not_found_again(void **state)
{
    (void)state;
    rig.now_s = 1000;
    drop_link(0);
    start_watching();
    expect_once_each(1);
    for (int number = 1; number < MANY; number++, rig.now_s++)
        drop_link(number);
    rig.changed_s[0] = rig.now_s++;
    expect_once_each(MANY);
}

static void a_file_that_stays_cut_fails_and_may_still_come(void **state)
{
    (void)state;
    start_watching();
    drop_file(7, 5);
    assert_int_equal(take_until(1, GIVE_UP_MS), 1);
    assert_int_equal(rig.failures, 1);
    assert_mentions(rig.error.message, "7.png: the PNG image is cut short");
    assert_int_equal(take_until(2, QUIET_MS), 1);
    drop_file(7, 0);
    assert_int_equal(take_until(2, GIVE_UP_MS), 2);
    assert_int_equal(rig.seen[7], 1);
}

static int set_up(void **state)
{
    (void)state;
    memset(&rig, 0, sizeof rig);
    rig.io = (io_context){.limit.max_pixels = 1, .codec_tasks = 3};
    assert_true(io_open(&rig.io, 3));
    rig.limit = io_alarm_on_time(&rig.io);
    text_format(rig.folder, sizeof rig.folder, "watched-XXXXXX");
    assert_non_null(mkdtemp(rig.folder));
    uint8_t pixel = 0;
    pyra_image image;
    pyra_image_wrap(&image, sizeof image, 1, 1, PYRA_FORMAT_GRAY, &pixel);
    return encode_png(&image, &(io_frame_info){.shape.format = PYRA_FORMAT_GRAY}, 1, &rig.png,
                      &rig.error);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static bool is_idle(void *unused)
{
    (void)unused;
    return rig.io.requests_running == 0;
}

static int tear_down(void **state)
{
    (void)state;
    io_run(&rig.io, is_idle, NULL);
    source_close(rig.frames);
    io_alarm_close(rig.limit);
    io_close(&rig.io);
    bytes_free(&rig.png);
    return nftw(rig.folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(bursts_beyond_its_memory_come_once_each, set_up, tear_down),
        cmocka_unit_test_setup_teardown(symbolic_links_beyond_its_memory_come_once_each, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(more_than_it_remembers_come_in_one_tick, set_up, tear_down),
        cmocka_unit_test_setup_teardown(files_from_a_time_to_come_are_not_found_again, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(a_file_that_is_touched_behind_a_backlog_is_not_found_again,
                                        set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_file_that_stays_cut_fails_and_may_still_come, set_up,
                                        tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
