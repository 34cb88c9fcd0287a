/* The names of the files that arrive in a folder, without a list of them all.
 *
 * Names come from inotify. When they come faster than they are taken, the events are let go, and
 * the folder is searched by change time from the last moment at which none had been lost. A name
 * can so come more than once; `versions` remembers every file that a search can find again.
 */
#ifndef ENGINE_IO_WATCH_ARRIVALS_H
#define ENGINE_IO_WATCH_ARRIVALS_H

#include "backlog.h"
#include "context.h"

typedef struct arrivals {
    io_context *io;
    int events;
    io_alarm *ready;
    backlog backlog;
    enum { FOLLOWING, BEHIND, SEARCHING } state;
    int64_t complete_until_ns; /* no event from before this was lost */
    bool folder_is_gone, names_are_from_search, has_doubted_order;
    uint32_t move_cookie;
    uint64_t moved_file; /* from versions_leave */
} arrivals;

/* What the scope points to must outlive it. Close it even after an error. */
pyra_status arrivals_open(arrivals *self, io_context *io, const backlog_scope *scope,
                          pyra_error *error);
void arrivals_close(arrivals *self);

/* PYRA_AGAIN while there is none; an error once the folder is gone. */
pyra_status arrivals_next(arrivals *self, char name[NAME_MAX + 1], pyra_error *error);

#endif
