/* Tick arithmetic and the statistics of durations. */
#include "rig.h"
#include "statistics.h"
#include "ticks.h"

#include <stdlib.h>

static void a_year_at_ntsc_rate_has_no_drift(void **state)
{
    (void)state;
    const tick_grid grid = {.origin_ns = 12345, .rate_num = 30000, .rate_den = 1001};
    /* Every 30000 ticks are exactly 1001 seconds, for a year and for a century. */
    for (uint64_t blocks = 0; blocks < 3200000; blocks += blocks < 32000 ? 1 : 997) {
        const int64_t time_ns = 12345 + (int64_t)blocks * 1001 * NS_PER_S;
        assert_int_equal(tick_time_ns(&grid, blocks * 30000), time_ns);
        assert_int_equal(tick_time_ns(&grid, blocks * 30000 + 1), time_ns + 33366666);
        assert_int_equal(first_tick_from(&grid, time_ns), blocks * 30000);
    }
}

static void ticks_and_times_are_inverse_at_any_rate(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int round = 0; round < 100000; round++) {
        const uint32_t num = (uint32_t)next_random(&seed) | 1U << 31;
        const uint32_t den = (uint32_t)next_random(&seed) >> round % 16 | 1U << 16;
        const tick_grid grid = {.origin_ns = 1000, .rate_num = num, .rate_den = den};
        const uint64_t tick = next_random(&seed) >> 34;
        const int64_t time_ns = tick_time_ns(&grid, tick);
        assert_int_equal(first_tick_from(&grid, time_ns), tick);
        assert_int_equal(first_tick_from(&grid, time_ns + 1), tick + 1);
    }
    const tick_grid slowest = {.rate_num = 1, .rate_den = 86400};
    assert_int_equal(tick_time_ns(&slowest, UINT64_MAX / 4), INT64_MAX / 2);
}

static void percentiles_are_within_half_a_percent(void **state)
{
    (void)state;
    histogram *times = test_malloc(sizeof *times);
    for (int64_t unit_ns = 1; unit_ns < 100 * NS_PER_S; unit_ns = unit_ns * 7 / 2) {
        memset(times, 0, sizeof *times);
        assert_int_equal(histogram_percentile(times, 50), 0);
        for (int i = 1000; i > 0; i--)
            histogram_add(times, i * unit_ns);
        assert_true(labs(histogram_percentile(times, 50) - 500 * unit_ns) <= 500 * unit_ns / 200);
        assert_true(labs(histogram_percentile(times, 99) - 990 * unit_ns) <= 990 * unit_ns / 200);
        assert_int_equal(times->max_ns, 1000 * unit_ns);
    }
    histogram_add(times, -1);
    histogram_add(times, INT64_MAX);
    assert_int_equal(histogram_percentile(times, 100), INT64_MAX);
    test_free(times);
}

static int deliver_many(statistics *all, uint32_t flags, int count)
{
    int spells = 0;
    for (int i = 0; i < count; i++)
        spells += statistics_deliver(all, flags, 1, 1, 0);
    return spells;
}

static void falling_behind_is_told_once_for_each_spell(void **state)
{
    (void)state;
    statistics *all = test_calloc(1, sizeof *all);
    assert_int_equal(deliver_many(all, PYRA_FRAME_LATE, 2) + deliver_many(all, 0, 1), 0);
    assert_int_equal(deliver_many(all, PYRA_FRAME_LATE, 500), 1);
    assert_int_equal(deliver_many(all, 0, 10) + deliver_many(all, PYRA_FRAME_LATE, 10), 0);
    assert_int_equal(deliver_many(all, 0, 100) + deliver_many(all, PYRA_FRAME_LATE, 10), 1);
    assert_int_equal(all->counts.late, 522);
    test_free(all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_year_at_ntsc_rate_has_no_drift),
        cmocka_unit_test(ticks_and_times_are_inverse_at_any_rate),
        cmocka_unit_test(percentiles_are_within_half_a_percent),
        cmocka_unit_test(falling_behind_is_told_once_for_each_spell),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
