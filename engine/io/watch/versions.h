/* Remembers the latest files that were taken from a folder, each as it was then. */
#ifndef ENGINE_IO_WATCH_VERSIONS_H
#define ENGINE_IO_WATCH_VERSIONS_H

#include "stragglers.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct file_version {
    uint64_t content_key; /* survives a rename, but not a write; each symbolic link has its own */
    int64_t changed_ns;   /* ctime, which nobody can set back; of a symbolic link, its own */
    bool has_other_names; /* hard links, which have the same key */
} file_version;

/* False unless the name leads to a regular file. `opened` is a descriptor of that file, or -1. */
bool version_of(int folder, const char *name, int opened, file_version *version);

/* The clock of change times. */
int64_t file_clock_ns(void);

typedef struct versions {
    struct taken_file *ring;
    size_t capacity;            /* a power of two */
    uint64_t count;             /* of all that were ever added */
    uint64_t search;            /* the caller counts its searches of the folder here */
    int64_t forgotten_until_ns; /* the latest change time that has dropped out */
    stragglers dropped;         /* the caller tells it how far back its next search may reach */
} versions;

bool versions_open(versions *self, size_t capacity); /* at least */
void versions_close(versions *self);
void versions_add(versions *self, const char *name, const file_version *version);

/* Whether it is known under that name. If so, the present search has seen it. */
bool versions_have(versions *self, const char *name, const file_version *version);

/* For a search: whether it was taken under that name, and has dropped out since. */
bool versions_had(versions *self, const char *name, const file_version *version);

/* Whether it is known under a name that it has lost, which this one then replaces. Of a file with
 * other names, only a whole search can tell that. */
bool versions_have_renamed(versions *self, const char *name, const file_version *version,
                           bool is_from_search);

/* The name was deleted or moved. Returns a number for versions_arrive, if the move ends here. */
uint64_t versions_leave(versions *self, const char *name);
void versions_arrive(versions *self, uint64_t number, const char *name);

#endif
