#include "stragglers.h"

#include <stdlib.h>

typedef struct straggler {
    uint64_t key;
    int64_t changed_ns;
} straggler;

void stragglers_keep_from(stragglers *self, int64_t from_ns)
{
    if (from_ns == self->from_ns)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < self->count; i++)
        if (self->files[i].changed_ns >= from_ns)
            self->files[kept++] = self->files[i];
    self->count = kept;
    self->from_ns = from_ns;
}

/* Without memory the file may come twice, which is better than ending the watch. */
void stragglers_offer(stragglers *self, uint64_t key, int64_t changed_ns)
{
    if (changed_ns < self->from_ns)
        return;
    if (self->count == self->room) {
        const size_t room = 2 * self->room + 1;
        straggler *files = realloc(self->files, room * sizeof *files);
        if (!files)
            return;
        self->files = files;
        self->room = room;
    }
    self->files[self->count++] = (straggler){key, changed_ns};
    self->is_sorted = false;
}

static int compare_keys(const void *a, const void *b)
{
    const straggler *left = a, *right = b;
    return (left->key > right->key) - (left->key < right->key);
}

bool stragglers_have(stragglers *self, uint64_t key)
{
    if (self->count == 0)
        return false;
    if (!self->is_sorted)
        qsort(self->files, self->count, sizeof *self->files, compare_keys);
    self->is_sorted = true;
    return bsearch(&(straggler){.key = key}, self->files, self->count, sizeof *self->files,
                   compare_keys) != NULL;
}
