/* What sources and sinks share: the loop that drives them, limits, and a way to speak.
 *
 * No call on a source or a sink waits. One that cannot go on answers PYRA_AGAIN, and wakes the
 * context when it is worth repeating. Everything runs on the loop's thread unless it says
 * otherwise.
 */
#ifndef ENGINE_IO_LOOP_CONTEXT_H
#define ENGINE_IO_LOOP_CONTEXT_H

#include "frame_info.h"
#include "threads.h"

#include <poll.h>
#include <stdint.h>

#define DEFAULT_MAX_PIXELS UINT64_C(268435456)

/* Does what can be done now, and returns true when all is done. */
typedef bool (*io_progress)(void *user);

/* Wakes the context once, when a descriptor is ready or a time has passed. */
typedef struct io_alarm io_alarm;

typedef struct io_loop io_loop;

typedef struct io_context {
    io_size_limit limit;
    int codec_tasks;                  /* images at work at once, in each direction */
    void (*notice)(const char *text); /* for what is worth saying but is no failure */
    bool has_noticed_animation;
    const char *caveats_noticed[8];

    int requests_running; /* on other threads; close no source or sink until this is 0 */
    uint64_t bytes_written;

    io_loop *loop;
} io_context;

/* Gives notice of each constant text once, with the first file that it holds for. */
void io_notice_once(io_context *io, const char *path, const char *caveat);

/* `most_threads` is for requests. False with errno set: to EBADF if a standard stream is closed. */
bool io_open(io_context *io, int most_threads);
void io_close(io_context *io); /* after its alarms */

/* Runs the loop, and calls `progress` at first and after each wake, until it returns true. */
void io_run(io_context *io, io_progress progress, void *user);
void io_wake(io_context *io);

/* Makes a call that may wait on another thread; its end wakes the context. Where no thread can be
 * had, the call is made at once. */
void io_request_start(io_context *io, io_request *request, void (*call)(io_request *));

/* NULL, with errno set: to EPERM where `descriptor` cannot be polled. Makes it non-blocking. */
io_alarm *io_alarm_on_descriptor(io_context *io, int descriptor);
io_alarm *io_alarm_on_time(io_context *io);
void io_alarm_await(io_alarm *alarm, unsigned events); /* POLLIN or POLLOUT */
void io_alarm_after(io_alarm *alarm, uint64_t delay_ms);
bool io_alarm_has_rung(const io_alarm *alarm); /* since it was last set */
void io_alarm_close(io_alarm *alarm);

#endif
