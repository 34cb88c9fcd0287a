/* Which unregistered frames are copied, as the stand-in driver counts it. */
#include "card_rig.h"

#include "sizes.h"

#define SETTLING_FRAMES 5

static pyra_engine *open_with_width(pyra_isolation isolation, int width)
{
    play("h100");
    pyra_config config = identity_config(isolation, NULL);
    config.width = width;
    config.height = 32;
    return open_engine(&config);
}

static int copies_after(pyra_engine *engine, const device_pair *pair, int frames)
{
    for (int i = 0; i < frames; i++)
        check_device_frame(engine, pair);
    const int before = stand_in_counted.device_copies;
    check_device_frame(engine, pair);
    return stand_in_counted.device_copies - before;
}

static void frames_that_return_are_not_copied_and_nothing_piles_up(void **state)
{
    (void)state;
    const int held_before = stand_in_counted.held;
    pyra_engine *engine = open_with_width(PYRA_ISOLATION_NONE, 64);
    int held_when_full = 0;
    for (int round = 0; round < 300; round++) { /* an address may come back, but as a stranger */
        const device_pair pair = pair_open(engine, false);
        assert_int_equal(copies_after(engine, &pair, 0), 2);
        assert_int_equal(copies_after(engine, &pair, SETTLING_FRAMES), 0);
        const int launches = stand_in_counted.graph_launches;
        check_device_frame(engine, &pair);
        assert_int_equal(stand_in_counted.graph_launches, launches + 1);
        pair_close(&pair);
        if (round == 100)
            held_when_full = stand_in_counted.held;
    }
    assert_int_equal(stand_in_counted.held, held_when_full);
    pyra_close(engine);
    assert_int_equal(stand_in_counted.held, held_before);
}

static void with_more_pairs_than_graphs_each_frame_still_replays_one(void **state)
{
    (void)state;
    pyra_engine *engine = open_with_width(PYRA_ISOLATION_NONE, 64);
    device_pair pairs[20];
    const int count = (int)COUNT_OF(pairs), frames = 2 * count * count;
    for (int i = 0; i < count; i++)
        pairs[i] = pair_open(engine, false);
    check_device_frame(engine, pairs);
    const int launches = stand_in_counted.graph_launches;
    for (int i = 0; i < frames; i++)
        check_device_frame(engine, &(device_pair){.input = pairs[i % count].input,
                                                  .output = pairs[i / count % count].output});
    assert_int_equal(stand_in_counted.graph_launches, launches + frames);
    for (int i = 0; i < count; i++)
        pair_close(&pairs[i]);
    pyra_close(engine);
}

static void padded_frames_and_those_for_a_worker_are_always_copied(void **state)
{
    (void)state;
    for (int is_padded = 0; is_padded < 2; is_padded++) {
        pyra_engine *engine = is_padded ? open_with_width(PYRA_ISOLATION_NONE, 60)
                                        : open_with_width(PYRA_ISOLATION_PROCESS, 64);
        const device_pair pair = pair_open(engine, false);
        assert_int_equal(copies_after(engine, &pair, SETTLING_FRAMES), 2);
        pair_close(&pair);
        pyra_close(engine);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(frames_that_return_are_not_copied_and_nothing_piles_up),
        cmocka_unit_test(with_more_pairs_than_graphs_each_frame_still_replays_one),
        cmocka_unit_test(padded_frames_and_those_for_a_worker_are_always_copied),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
