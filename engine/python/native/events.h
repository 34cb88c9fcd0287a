/* Events wait here for Python, since the engine must not wait for the GIL. */
#ifndef ENGINE_PYTHON_NATIVE_EVENTS_H
#define ENGINE_PYTHON_NATIVE_EVENTS_H

#include "calls.h"

#include <deque>
#include <mutex>

class event_box
{
  public:
    static void put(void *box, const pyra_event *event) noexcept
    {
        auto *self = static_cast<event_box *>(box);
        const std::lock_guard<std::mutex> guard(self->lock);
        if (self->events.size() == MOST)
            self->events.pop_front();
        self->events.push_back({*event, event->message});
    }

    bool is_empty()
    {
        const std::lock_guard<std::mutex> guard(lock);
        return events.empty();
    }

    nb::list take()
    {
        nb::list taken;
        for (kept_event kept; take_oldest(kept);)
            taken.append(nb::make_tuple(static_cast<int>(kept.event.kind), text_of(kept.message),
                                        kept.event.tag, pyra_health_name(kept.event.health)));
        return taken;
    }

  private:
    /* More than a full queue can cause, so only an idle caller loses any. */
    static constexpr size_t MOST = 4 * size_t{PYRA_MAX_QUEUE_FRAMES};

    struct kept_event {
        pyra_event event;
        std::string message;
    };

    /* Python does not run under the lock: a finalizer could call the engine. */
    bool take_oldest(kept_event &kept)
    {
        const std::lock_guard<std::mutex> guard(lock);
        if (events.empty())
            return false;
        kept = std::move(events.front());
        events.pop_front();
        return true;
    }

    std::mutex lock;
    std::deque<kept_event> events;
};

#endif
