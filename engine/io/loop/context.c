/* On a libuv loop, but not on libuv's thread pool, which aborts when it cannot start a thread. */
#include "context.h"

#include "clock.h"
#include "provisions.h"
#include "text.h"

#include <errno.h>
#include <stdlib.h>
#include <uv.h>

struct io_loop {
    uv_loop_t uv;
    uv_async_t bell; /* for the end of a request */
    io_threads *threads;
    bool is_woken;
};

struct io_alarm {
    union {
        uv_handle_t any;
        uv_poll_t poll;
        uv_timer_t timer;
    } handle; /* first, so that callbacks can cast it */
    bool has_rung;
    int64_t due_ns;
};

static bool succeeds(int uv_code)
{
    if (uv_code < 0)
        errno = -uv_code;
    return uv_code >= 0;
}

/* Only for callbacks. Stopped from outside, the next uv_run would not look at the descriptors. */
static void end_wait(uv_loop_t *uv)
{
    io_wake(uv->data);
    uv_stop(uv);
}

static void ring_bell(void *bell)
{
    uv_async_send(bell);
}

static void on_bell(uv_async_t *bell)
{
    io_context *io = bell->loop->data;
    io->requests_running -= threads_collect(io->loop->threads);
    end_wait(bell->loop);
}

bool io_open(io_context *io, int most_threads)
{
    io_loop *loop = calloc(1, sizeof *loop);
    if (!loop)
        return false;
    loop->threads = threads_open(most_threads, ring_bell, &loop->bell);
    if (!loop->threads || !provide_for_loop() || !succeeds(uv_loop_init(&loop->uv))) {
        threads_close(loop->threads);
        free(loop);
        return false;
    }
    uv_async_init(&loop->uv, &loop->bell, on_bell); /* cannot fail: the loop has its eventfd */
    loop->uv.data = io;
    io->loop = loop;
    return true;
}

void io_close(io_context *io)
{
    io_loop *loop = io->loop;
    threads_close(loop->threads);
    uv_close((uv_handle_t *)&loop->bell, NULL);
    uv_run(&loop->uv, UV_RUN_NOWAIT); /* frees the alarms that were closed */
    uv_loop_close(&loop->uv);
    free(loop);
}

void io_run(io_context *io, io_progress progress, void *user)
{
    io_loop *loop = io->loop;
    io_wake(io);
    do {
        uv_run(&loop->uv, loop->is_woken ? UV_RUN_NOWAIT : UV_RUN_DEFAULT);
        loop->is_woken = false;
    } while (!progress(user));
}

void io_wake(io_context *io)
{
    io->loop->is_woken = true;
}

void io_request_start(io_context *io, io_request *request, void (*call)(io_request *))
{
    request->call = call;
    if (threads_start(io->loop->threads, request)) {
        io->requests_running++;
        return;
    }
    call(request);
    io_wake(io);
}

static void ring(io_alarm *alarm)
{
    alarm->has_rung = true;
    end_wait(alarm->handle.any.loop);
}

/* An error needs no handling here: the call that is repeated meets it. */
static void on_ready(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    uv_poll_stop(poll);
    ring((io_alarm *)poll);
}

/* libuv counts whole milliseconds of a coarse clock, so it may call early. */
static void on_time(uv_timer_t *timer)
{
    io_alarm *alarm = (io_alarm *)timer;
    if (monotonic_ns() < alarm->due_ns)
        uv_timer_start(timer, on_time, 1, 0);
    else
        ring(alarm);
}

io_alarm *io_alarm_on_descriptor(io_context *io, int descriptor)
{
    io_alarm *alarm = calloc(1, sizeof *alarm);
    if (!alarm || !provide_for_polling(descriptor) ||
        !succeeds(uv_poll_init(&io->loop->uv, &alarm->handle.poll, descriptor))) {
        free(alarm);
        return NULL;
    }
    /* The first start enlarges libuv's table, for good. */
    uv_poll_start(&alarm->handle.poll, UV_READABLE, on_ready);
    uv_poll_stop(&alarm->handle.poll);
    return alarm;
}

io_alarm *io_alarm_on_time(io_context *io)
{
    io_alarm *alarm = calloc(1, sizeof *alarm);
    if (alarm)
        uv_timer_init(&io->loop->uv, &alarm->handle.timer);
    return alarm;
}

void io_alarm_await(io_alarm *alarm, unsigned events)
{
    alarm->has_rung = false;
    if (!uv_is_active(&alarm->handle.any))
        uv_poll_start(&alarm->handle.poll, events == POLLOUT ? UV_WRITABLE : UV_READABLE, on_ready);
}

void io_alarm_after(io_alarm *alarm, uint64_t delay_ms)
{
    const uint64_t century_ms = UINT64_C(100) * 365 * 86400 * 1000; /* keeps sums in range */
    delay_ms = SMALLER(delay_ms, century_ms);
    alarm->has_rung = false;
    alarm->due_ns = monotonic_ns() + (int64_t)delay_ms * NS_PER_MS;
    uv_update_time(alarm->handle.any.loop);
    uv_timer_start(&alarm->handle.timer, on_time, delay_ms, 0);
}

bool io_alarm_has_rung(const io_alarm *alarm)
{
    return alarm->has_rung;
}

static void free_alarm(uv_handle_t *handle)
{
    free(handle);
}

void io_alarm_close(io_alarm *alarm)
{
    if (alarm)
        uv_close(&alarm->handle.any, free_alarm);
}

void io_notice_once(io_context *io, const char *path, const char *caveat)
{
    for (size_t i = 0; i < COUNT_OF(io->caveats_noticed) && io->caveats_noticed[i] != caveat; i++) {
        if (io->caveats_noticed[i])
            continue;
        io->caveats_noticed[i] = caveat;
        pyra_error text;
        describe_failure(&text, "%s: %s", path, caveat);
        io->notice(text.message);
        return;
    }
}
