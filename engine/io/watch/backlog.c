#include "backlog.h"

#include "text.h"

#include <stdlib.h>
#include <string.h>

enum { ENTRIES_PER_WAKE = 1024, LATEST_NAMES = 64, CLOCK_LAG_NS = 100000000 };

bool backlog_open(backlog *self, const backlog_scope *scope)
{
    *self = (backlog){.scope = *scope};
    self->found = calloc(2 * scope->batch_files, sizeof *self->found);
    self->folder = self->found ? opendir(selection_folder(scope->files)) : NULL;
    self->descriptor = self->folder ? dirfd(self->folder) : -1;
    return self->folder != NULL;
}

static void keep_first(backlog *self, size_t count)
{
    while (self->count > count)
        free(self->found[--self->count].name);
}

void backlog_close(backlog *self)
{
    keep_first(self, 0);
    free(self->found);
    if (self->folder)
        closedir(self->folder);
}

bool backlog_add(backlog *self, const char *name, int64_t changed_ns, bool may_be_open)
{
    char *copy = strdup(name);
    if (copy)
        self->found[self->count++] = (dated_name){changed_ns, copy, may_be_open};
    return copy != NULL;
}

bool backlog_take(backlog *self, char name[NAME_MAX + 1])
{
    if (self->count == 0)
        return false;
    text_format(name, NAME_MAX + 1, "%s", self->found[self->taken++].name);
    if (self->taken == self->count)
        keep_first(self, self->taken = 0);
    return true;
}

void backlog_withdraw(backlog *self, const char *name)
{
    for (size_t later = 0; later < SMALLER(self->count, LATEST_NAMES); later++) {
        dated_name *file = &self->found[self->count - 1 - later];
        if (file->may_be_open && strcmp(file->name, name) == 0) {
            free(file->name);
            memmove(file, file + 1, later * sizeof *file);
            self->count--;
            return;
        }
    }
}

static void go_on_after(backlog *self, int64_t changed_ns, const char *name)
{
    self->after_ns = changed_ns;
    text_format(self->after_name, sizeof self->after_name, "%s", name);
}

void backlog_begin(backlog *self, int64_t from_ns)
{
    if (!self->has_more)
        go_on_after(self, from_ns, "");
    self->scope.taken->search++;
    rewinddir(self->folder);
    self->has_more = false;
    self->started_ns = file_clock_ns();
}

static int compare_names(const void *a, const void *b)
{
    return path_compare_naturally(((const dated_name *)a)->name, ((const dated_name *)b)->name);
}

static int compare_ages(const void *a, const void *b)
{
    const dated_name *left = a, *right = b;
    if (left->changed_ns != right->changed_ns)
        return left->changed_ns < right->changed_ns ? -1 : 1;
    return compare_names(a, b);
}

static void keep_oldest(backlog *self)
{
    self->has_more |= self->count > self->scope.batch_files;
    qsort(self->found, self->count, sizeof *self->found, compare_ages);
    keep_first(self, self->scope.batch_files);
}

static void consider(backlog *self, char *name)
{
    int64_t number = 0;
    file_version version;
    if (!selection_match(self->scope.files, name, &number) ||
        !version_of(self->descriptor, name, -1, &version))
        return;
    /* A file that is known has been seen now, however old it is. */
    if (versions_have(self->scope.taken, name, &version) ||
        versions_had(self->scope.taken, name, &version))
        return;
    const dated_name file = {.changed_ns = version.changed_ns, .name = name};
    if (compare_ages(&file,
                     &(dated_name){.changed_ns = self->after_ns, .name = self->after_name}) <= 0 ||
        self->scope.is_done(self->scope.user, name, &version))
        return;
    backlog_add(self, name, file.changed_ns, false);
    if (self->count == 2 * self->scope.batch_files)
        keep_oldest(self);
}

static void end_search(backlog *self)
{
    keep_oldest(self);
    const dated_name *last = &self->found[self->has_more ? self->count - 1 : 0];
    /* Files that came during the search may have been passed by, so their time is searched again;
     * but not a time to come, from a clock that was set back. */
    const bool is_recent =
        last->changed_ns >= self->started_ns && last->changed_ns < file_clock_ns() + CLOCK_LAG_NS;
    if (self->has_more)
        go_on_after(self, is_recent ? self->started_ns : last->changed_ns,
                    is_recent ? "" : last->name);
    qsort(self->found, self->count, sizeof *self->found, compare_names);
}

bool backlog_search(backlog *self)
{
    for (int i = 0; i < ENTRIES_PER_WAKE; i++) {
        struct dirent *entry = readdir(self->folder);
        if (!entry) {
            end_search(self);
            return true;
        }
        consider(self, entry->d_name);
    }
    return false;
}
