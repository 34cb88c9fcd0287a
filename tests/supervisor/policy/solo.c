#include "solo.h"

world scene;
fake_engine *const solo = scene.engines;
fate planned;
int64_t from_ns, until_ns;

void open_scene(bool is_paced, fate (*decide)(world *, int, const runner_request *))
{
    world_init(&scene, is_paced, decide);
    from_ns = until_ns = 0;
    assert_int_equal(world_open(&scene), PYRA_OK);
}

fate strikes_frame_10_once(world *self, int index, const runner_request *message)
{
    return index == 0 && message->frame_number == 10 ? planned : healthy(self, index, message);
}

fate has_no_card(world *self, int index, const runner_request *message)
{
    return index != COVER && self->now_ns < until_ns ? (fate){FAILS, 10 * MS}
                                                     : healthy(self, index, message);
}

fate stalls_the_card(world *self, int index, const runner_request *message)
{
    fate chosen = healthy(self, index, message);
    if (index != COVER && self->now_ns >= from_ns && self->now_ns < until_ns)
        chosen.after_ns += until_ns - self->now_ns;
    return chosen;
}
