#include "versions.h"

#include "clock.h"
#include "sizes.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define HASH_START UINT64_C(0xcbf29ce484222325)

/* Files are numbered from 1, and the ring is a hash table too: a file's content key leads to a
 * place, whose `latest` begins a chain that ends at the first file that has dropped out. */
typedef struct taken_file {
    uint64_t content_key, name_key;
    int64_t changed_ns;
    uint64_t seen_in_search;
    uint64_t earlier, latest;
    bool has_left;
} taken_file;

/* FNV-1a */
static uint64_t hash_on(uint64_t hash, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

/* The time of birth tells a new file from a deleted one whose inode it has got. */
static uint64_t hash_facts(uint64_t hash, const struct statx *status)
{
    const uint64_t facts[] = {status->stx_ino,
                              status->stx_size,
                              (uint64_t)status->stx_mtime.tv_sec,
                              status->stx_mtime.tv_nsec,
                              (uint64_t)status->stx_btime.tv_sec,
                              status->stx_btime.tv_nsec};
    return hash_on(hash, facts, sizeof facts);
}

bool version_of(int folder, const char *name, int opened, file_version *version)
{
    const unsigned wanted = STATX_BASIC_STATS | STATX_BTIME;
    struct statx entry = {0};
    if (statx(folder, name, AT_SYMLINK_NOFOLLOW, wanted, &entry) != 0)
        return false;
    const bool is_link = S_ISLNK(entry.stx_mode);
    struct statx file = entry;
    if (opened >= 0 ? statx(opened, "", AT_EMPTY_PATH, wanted, &file) != 0
                    : is_link && statx(folder, name, 0, wanted, &file) != 0)
        return false;
    *version = (file_version){
        hash_facts(is_link ? hash_facts(HASH_START, &entry) : HASH_START, &file),
        entry.stx_ctime.tv_sec * NS_PER_S + entry.stx_ctime.tv_nsec, entry.stx_nlink > 1};
    return S_ISREG(file.stx_mode);
}

int64_t file_clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return now.tv_sec * NS_PER_S + now.tv_nsec;
}

bool versions_open(versions *self, size_t capacity)
{
    while (capacity & (capacity - 1))
        capacity += capacity & -capacity;
    *self = (versions){.ring = malloc(capacity * sizeof *self->ring), .capacity = capacity};
    /* Touched now, so that filling it over hours does not look like a leak. */
    if (self->ring)
        explicit_bzero(self->ring, capacity * sizeof *self->ring);
    return self->ring != NULL;
}

void versions_close(versions *self)
{
    free(self->ring);
    free(self->dropped.files);
}

static uint64_t key_of(const char *name)
{
    return hash_on(HASH_START, name, strlen(name));
}

static uint64_t joint_key(uint64_t content_key, uint64_t name_key)
{
    return hash_on(content_key, &name_key, sizeof name_key);
}

/* NULL for one that has dropped out. */
static taken_file *file_numbered(const versions *self, uint64_t number)
{
    return number > 0 && number + self->capacity > self->count
               ? &self->ring[number & (self->capacity - 1)]
               : NULL;
}

static taken_file *chain_of(const versions *self, const file_version *version)
{
    return file_numbered(self, self->ring[version->content_key & (self->capacity - 1)].latest);
}

static void see(const versions *self, taken_file *file, uint64_t name_key, int64_t changed_ns)
{
    file->name_key = name_key;
    file->changed_ns = LARGER(file->changed_ns, changed_ns);
    file->seen_in_search = self->search;
    file->has_left = false;
}

void versions_add(versions *self, const char *name, const file_version *version)
{
    taken_file *file = &self->ring[++self->count & (self->capacity - 1)];
    uint64_t *latest = &self->ring[version->content_key & (self->capacity - 1)].latest;
    self->forgotten_until_ns = LARGER(self->forgotten_until_ns, file->changed_ns);
    if (self->count > self->capacity)
        stragglers_offer(&self->dropped, joint_key(file->content_key, file->name_key),
                         file->changed_ns);
    *file = (taken_file){
        .content_key = version->content_key, .earlier = *latest, .latest = file->latest};
    see(self, file, key_of(name), version->changed_ns);
    *latest = self->count;
}

bool versions_have(versions *self, const char *name, const file_version *version)
{
    const uint64_t name_key = key_of(name);
    taken_file *file = chain_of(self, version);
    while (file && (file->content_key != version->content_key || file->name_key != name_key))
        file = file_numbered(self, file->earlier);
    if (file)
        see(self, file, name_key, version->changed_ns);
    return file != NULL;
}

bool versions_had(versions *self, const char *name, const file_version *version)
{
    return stragglers_have(&self->dropped, joint_key(version->content_key, key_of(name)));
}

bool versions_have_renamed(versions *self, const char *name, const file_version *version,
                           bool is_from_search)
{
    if (version->has_other_names && !is_from_search)
        return false;
    for (taken_file *file = chain_of(self, version); file;
         file = file_numbered(self, file->earlier)) {
        const bool has_lost_name = !version->has_other_names || file->seen_in_search < self->search;
        if (file->content_key == version->content_key && !file->has_left && has_lost_name) {
            see(self, file, key_of(name), version->changed_ns);
            return true;
        }
    }
    return false;
}

/* A plain search takes microseconds, and mostly ends among the latest. */
uint64_t versions_leave(versions *self, const char *name)
{
    const uint64_t name_key = key_of(name);
    taken_file *file = NULL;
    for (uint64_t number = self->count; (file = file_numbered(self, number)); number--) {
        if (file->name_key == name_key) {
            file->has_left = true;
            return number;
        }
    }
    return 0;
}

void versions_arrive(versions *self, uint64_t number, const char *name)
{
    taken_file *file = file_numbered(self, number);
    if (file)
        see(self, file, key_of(name), 0);
}
