#include "arena.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

/* Enough for a queue with its default limits, and a frame on each side of it. A card pins all of
 * it, so it is no larger. */
#define USUAL_BYTES ((gsize)32 << 20)
#define FEWEST_FRAMES 6
#define MOST_FRAMES 64

typedef struct place {
    arena *owner;
    gint is_taken;
} place;

struct arena {
    guint8 *data;
    int file;
    gsize frame_bytes, step_bytes, count;
    place places[MOST_FRAMES];
};

static int create_file(gsize bytes)
{
    struct rlimit limit;
    /* Past this limit, ftruncate would raise SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < bytes)
        return -1;
    const int first = memfd_create("pyrapipe-pool", MFD_CLOEXEC);
    if (first < 0)
        return -1;
    /* A daemon's closed standard streams must not come to mean these frames. */
    const int file =
        ftruncate(first, (off_t)bytes) == 0 ? fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1) : -1;
    close(first);
    return file;
}

arena *arena_new(gsize frame_bytes)
{
    const gsize step_bytes = GST_ROUND_UP_N(frame_bytes, (gsize)ARENA_ALIGN_BYTES);
    const gsize count = CLAMP(USUAL_BYTES / step_bytes, FEWEST_FRAMES, MOST_FRAMES);
    const int file = create_file(count * step_bytes);
    if (file < 0)
        return NULL;
    void *data = mmap(NULL, count * step_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (data == MAP_FAILED) {
        close(file);
        return NULL;
    }
    arena *self = g_atomic_rc_box_new(arena);
    *self = (arena){data, file, frame_bytes, step_bytes, .count = count};
    for (gsize i = 0; i < count; i++)
        self->places[i].owner = self;
    return self;
}

arena *arena_ref(arena *self)
{
    return g_atomic_rc_box_acquire(self);
}

static void unmap(gpointer last)
{
    const arena *self = last;
    munmap(self->data, self->count * self->step_bytes);
    close(self->file);
}

void arena_unref(arena *self)
{
    g_atomic_rc_box_release_full(self, unmap);
}

gsize arena_frame_bytes(const arena *self)
{
    return self->frame_bytes;
}

static void give_back(gpointer taken)
{
    place *spot = taken;
    g_atomic_int_set(&spot->is_taken, FALSE);
    arena_unref(spot->owner);
}

/* The first that is free, so that pages which are never needed are never touched. */
GstMemory *arena_take(arena *self, gsize bytes)
{
    for (gsize i = 0; bytes <= self->step_bytes && i < self->count; i++) {
        if (!g_atomic_int_compare_and_exchange(&self->places[i].is_taken, FALSE, TRUE))
            continue;
        arena_ref(self);
        return gst_memory_new_wrapped(0, self->data + i * self->step_bytes, self->step_bytes, 0,
                                      bytes, &self->places[i], give_back);
    }
    return NULL;
}

pyra_buffer arena_buffer(const arena *self)
{
    return (pyra_buffer){
        .data = self->data, .bytes = self->count * self->step_bytes, .descriptor = self->file};
}
