#include "arrivals.h"

#include "text.h"

#include <fcntl.h>
#include <stdalign.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#define ARRIVING (IN_CLOSE_WRITE | IN_CREATE | IN_MOVED_TO)

/* A file may be closed some time after its last write. */
#define LOOK_BACK_NS INT64_C(60000000000)

static void follow_name(arrivals *self, const struct inotify_event *event)
{
    versions *taken = self->backlog.scope.taken;
    if (event->mask & (IN_MOVED_FROM | IN_DELETE)) {
        self->move_cookie = event->cookie;
        self->moved_file = versions_leave(taken, event->name);
    } else if ((event->mask & IN_MOVED_TO) && event->cookie == self->move_cookie) {
        versions_arrive(taken, self->moved_file, event->name);
    }
}

/* A file that is being written is announced again when it is closed, but a link never is. One whose
 * other name has gone already looks like any file, except that it has bytes and no IN_MODIFY. */
static bool queue_name(arrivals *self, const struct inotify_event *event)
{
    backlog *names = &self->backlog;
    struct stat status;
    bool may_be_open = false;
    if (event->mask & IN_CREATE) {
        if (fstatat(names->descriptor, event->name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            return true;
        may_be_open = !S_ISLNK(status.st_mode) && status.st_nlink == 1;
        if (may_be_open && status.st_size == 0)
            return true;
    }
    return names->count < names->scope.batch_files &&
           backlog_add(names, event->name, 0, may_be_open);
}

static void handle(arrivals *self, const struct inotify_event *event)
{
    int64_t number = 0;
    if (event->mask & IN_Q_OVERFLOW)
        self->state = BEHIND;
    if (event->mask & (IN_IGNORED | IN_MOVE_SELF))
        self->folder_is_gone = true;
    if (event->len == 0 || (event->mask & IN_ISDIR))
        return;
    follow_name(self, event);
    if (event->mask & IN_MODIFY)
        backlog_withdraw(&self->backlog, event->name);
    if ((event->mask & ARRIVING) && self->state == FOLLOWING &&
        selection_match(self->backlog.scope.files, event->name, &number) &&
        !queue_name(self, event))
        self->state = BEHIND;
}

static void drain_events(arrivals *self)
{
    const int64_t now_ns = file_clock_ns();
    self->names_are_from_search = false;
    alignas(struct inotify_event) char events[1 << 14];
    ssize_t size = 0;
    while ((size = read(self->events, events, sizeof events)) > 0) {
        for (const char *next = events; next < events + size;) {
            const struct inotify_event *event = (const struct inotify_event *)next;
            handle(self, event);
            next += sizeof *event + event->len;
        }
    }
    if (self->state == FOLLOWING)
        self->complete_until_ns = now_ns;
}

/* We hold the folder open, so its deletion sends no event. */
static bool is_deleted(const arrivals *self)
{
    struct stat status;
    return fstat(self->backlog.descriptor, &status) != 0 || status.st_nlink == 0;
}

static void doubt_order(arrivals *self)
{
    const dated_name *found = self->backlog.found;
    pyra_error doubt;
    for (size_t i = 1; i < self->backlog.count && !self->has_doubted_order; i++)
        if ((self->has_doubted_order = path_doubt_order(found[i - 1].name, found[i].name, &doubt)))
            self->io->notice(doubt.message);
}

/* A search goes on from the one before, or covers all since complete_until_ns. It looks further
 * back only as far as nothing has been forgotten. */
static void mark_reach(arrivals *self)
{
    const backlog *names = &self->backlog;
    const bool goes_on = names->has_more || self->state == SEARCHING;
    stragglers_keep_from(&names->scope.taken->dropped,
                         goes_on ? SMALLER(names->after_ns, self->complete_until_ns)
                                 : self->complete_until_ns);
}

pyra_status arrivals_next(arrivals *self, char name[NAME_MAX + 1], pyra_error *error)
{
    backlog *names = &self->backlog;
    /* Events are left to the kernel while there are names, which makes both queues count. */
    if (names->count == 0 && self->state != SEARCHING)
        drain_events(self);
    /* Events that come during a search wait in the kernel. If the search finds all that there is,
     * they take over from it. */
    if (names->count == 0 && self->state == BEHIND) {
        const int64_t known_from_ns = LARGER(self->complete_until_ns - LOOK_BACK_NS,
                                             names->scope.taken->forgotten_until_ns + 1);
        backlog_begin(names, SMALLER(self->complete_until_ns, known_from_ns));
        self->state = SEARCHING;
        mark_reach(self);
    }
    if (self->state == SEARCHING) {
        io_wake(self->io);
        if (!backlog_search(names))
            return PYRA_AGAIN;
        self->state = names->has_more ? BEHIND : FOLLOWING;
        self->complete_until_ns = names->started_ns;
        self->names_are_from_search = true;
        doubt_order(self);
    }
    mark_reach(self);
    if (backlog_take(names, name))
        return PYRA_OK;
    if (self->folder_is_gone || is_deleted(self))
        return IO_FAIL(error, "the watched folder is gone");
    io_alarm_await(self->ready, POLLIN);
    return PYRA_AGAIN;
}

pyra_status arrivals_open(arrivals *self, io_context *io, const backlog_scope *scope,
                          pyra_error *error)
{
    const uint32_t mask =
        ARRIVING | IN_MODIFY | IN_MOVED_FROM | IN_DELETE | IN_MOVE_SELF | IN_ONLYDIR;
    const char *folder = selection_folder(scope->files);
    *self = (arrivals){.io = io, .state = BEHIND};
    self->events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    if (self->events >= 0 && inotify_add_watch(self->events, folder, mask) >= 0 &&
        backlog_open(&self->backlog, scope))
        self->ready = io_alarm_on_descriptor(io, self->events);
    return self->ready ? PYRA_OK : IO_FAIL(error, "cannot watch %s: %m", folder);
}

void arrivals_close(arrivals *self)
{
    backlog_close(&self->backlog);
    io_alarm_close(self->ready);
    if (self->events >= 0)
        close(self->events);
}
