/* Decides which of the names that arrive stand for a complete file that is new. */
#include "watch.h"

#include "arrivals.h"
#include "clock.h"
#include "picture_source.h"
#include "survey.h"
#include "text.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <unistd.h>

enum {
    DEFAULT_BATCH_FILES = 16384,
    DEFAULT_PATIENCE_MS = 10000,
    REVIEW_MS = 250,
    MAX_UNFINISHED = 64,
    NAMES_PER_WAKE = 256
};

typedef struct unfinished_file {
    char name[NAME_MAX + 1]; /* empty: a free entry */
    uint64_t content_key;
    int64_t since_ns;
} unfinished_file;

typedef struct watch {
    io_context *io;
    watch_settings settings;
    versions taken;
    arrivals arrivals;
    io_alarm *review;
    int64_t started_ns;
    bool has_ended;
    sieve sieve;
    unfinished_file unfinished[MAX_UNFINISHED];
} watch;

static unfinished_file *find_unfinished(watch *self, const char *name)
{
    for (size_t i = 0; i < MAX_UNFINISHED; i++)
        if (strcmp(self->unfinished[i].name, name) == 0)
            return &self->unfinished[i];
    return NULL;
}

static bool is_overdue(const watch *self, const unfinished_file *file)
{
    return (uint64_t)((monotonic_ns() - file->since_ns) / NS_PER_MS) >= self->settings.patience_ms;
}

/* A file that we stop waiting for fails in the decoder. If it is finished after all, it is new. */
static bool keeps_waiting(watch *self, const char *name, const file_version *version,
                          const unfinished_file *before)
{
    unfinished_file *file = find_unfinished(self, "");
    const bool is_unchanged = *before->name && before->content_key == version->content_key;
    if (!file || (is_unchanged && is_overdue(self, before)))
        return false;
    text_format(file->name, sizeof file->name, "%s", name);
    file->content_key = version->content_key;
    file->since_ns = is_unchanged ? before->since_ns : monotonic_ns();
    return true;
}

static void describe(const watch *self, const char *name, char path[PATH_MAX], io_frame_info *info)
{
    text_format(path, PATH_MAX, "%s%s", self->settings.files.folder, name);
    *info = (io_frame_info){.origin = path, .is_named = true, .is_live = true};
    selection_match(&self->settings.files, name, &info->number);
}

static void add_version(const watch *self, const file_version *version, io_frame_info *info)
{
    /* A file from before the start arrives with the start. */
    const int64_t age_ns = file_clock_ns() - LARGER(version->changed_ns, self->started_ns);
    info->arrived_ns = monotonic_ns() - LARGER(age_ns, 0);
    info->file_keys[0] = version->content_key;
    info->file_key_count = self->settings.gives_file_keys;
}

static bool is_from_before(const watch *self, const file_version *version)
{
    return version->changed_ns <= self->started_ns && self->settings.is_done;
}

static bool was_done_earlier(void *user, const char *name, const file_version *version)
{
    watch *self = user;
    if (!is_from_before(self, version))
        return false;
    char path[PATH_MAX];
    io_frame_info info;
    describe(self, name, path, &info);
    add_version(self, version, &info);
    if (!self->settings.is_done(self->settings.user, &info))
        return false;
    /* So that it may be renamed; but not at the cost of a file that was taken. */
    if (self->taken.count < self->taken.capacity)
        versions_add(&self->taken, name, version);
    return true;
}

static bool is_page_done(void *user, const io_frame_info *page)
{
    const watch *self = user;
    return self->settings.is_done(self->settings.user, page);
}

static bool drops(void *user, const codec_task *task)
{
    watch *self = user;
    const bool is_about_folder = strcmp(task->path, self->settings.files.text) == 0;
    return !is_about_folder && sieve_drops_task(&self->sieve, task);
}

/* A stack is a whole TIFF file after each page, so only its writer tells that more will come. The
 * kernel refuses a lease while there is one, and says nothing of other users' files. */
static bool is_open_for_writing(int descriptor)
{
    /* NFS and SMB refuse it too, unless their server happens to have lent the file. */
    static const uint32_t remote[] = {NFS_SUPER_MAGIC, 0xff534d42, 0xfe534d42};
    struct statfs system = {0};
    fstatfs(descriptor, &system);
    for (size_t i = 0; i < COUNT_OF(remote); i++)
        if ((uint32_t)system.f_type == remote[i])
            return false;
    fcntl(descriptor, F_SETSIG, SIGURG); /* should a writer come meanwhile; it is ignored */
    if (fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0)
        return errno == EAGAIN;
    fcntl(descriptor, F_SETLEASE, F_UNLCK);
    return false;
}

/* The task gets the open file, which a rename cannot take away. */
static pyra_status examine(watch *self, const char *name, codec_task *task)
{
    unfinished_file *entry = find_unfinished(self, name);
    const unfinished_file before = entry ? *entry : (unfinished_file){0};
    if (entry)
        *entry->name = '\0'; /* until it proves to be unfinished still */
    describe(self, name, task->path, &task->info);
    const int descriptor =
        openat(self->arrivals.backlog.descriptor, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return errno == ENOENT ? PYRA_AGAIN : IO_FAIL(&task->error, "%m");
    /* In this order, a file that is seen complete has its final version. */
    const bool is_growing =
        kind_of_file(descriptor) == KIND_TIFF && is_open_for_writing(descriptor);
    const file_survey found = survey_file(descriptor);
    file_version version;
    const bool is_new = version_of(self->arrivals.backlog.descriptor, name, descriptor, &version) &&
                        !versions_have(&self->taken, name, &version) &&
                        !versions_have_renamed(&self->taken, name, &version,
                                               self->arrivals.names_are_from_search) &&
                        !was_done_earlier(self, name, &version);
    const bool waits = is_new && (is_growing || found.is_unfinished) &&
                       keeps_waiting(self, name, &version, &before);
    if (!is_new || waits || is_growing) { /* closing it announces it again */
        close(descriptor);
        return PYRA_AGAIN;
    }
    versions_add(&self->taken, name, &version);
    add_version(self, &version, &task->info);
    task->descriptor = descriptor;
    task->is_stack = found.pages > 1;
    task->is_old = is_from_before(self, &version);
    return PYRA_OK;
}

static pyra_status next_name(watch *self, char name[NAME_MAX + 1], pyra_error *error)
{
    for (size_t i = 0; i < MAX_UNFINISHED; i++) {
        const unfinished_file *file = &self->unfinished[i];
        if (*file->name && is_overdue(self, file)) {
            memcpy(name, file->name, sizeof file->name);
            return PYRA_OK;
        }
    }
    return arrivals_next(&self->arrivals, name, error);
}

static pyra_status next(void *user, codec_task *task)
{
    watch *self = user;
    if (self->has_ended)
        return PYRA_END;
    io_alarm_after(self->review, REVIEW_MS);
    for (int i = 0; i < NAMES_PER_WAKE; i++) {
        char name[NAME_MAX + 1];
        pyra_status status = next_name(self, name, &task->error);
        if (status < 0) {
            self->has_ended = true;
            text_format(task->path, sizeof task->path, "%s", self->settings.files.text);
        }
        IO_TRY(status);
        status = examine(self, name, task);
        if (status != PYRA_AGAIN)
            return status;
    }
    io_wake(self->io);
    return PYRA_AGAIN;
}

static void close_feed(void *user)
{
    watch *self = user;
    io_alarm_close(self->review);
    arrivals_close(&self->arrivals);
    versions_close(&self->taken);
    free(self);
}

pyra_status watch_source_open(io_context *io, const watch_settings *settings, io_source **opened,
                              pyra_error *error)
{
    watch *self = calloc(1, sizeof *self);
    if (!self)
        return IO_NO_MEMORY(error);
    self->io = io;
    self->settings = *settings;
    if (settings->patience_ms == 0)
        self->settings.patience_ms = DEFAULT_PATIENCE_MS;
    self->started_ns = file_clock_ns();
    self->sieve = (sieve){.io = io, .files = &self->settings.files, .rule = settings->rule};
    self->review = io_alarm_on_time(io);
    const size_t batch_files = settings->batch_files ? settings->batch_files : DEFAULT_BATCH_FILES;
    const backlog_scope scope = {&self->settings.files, &self->taken, batch_files, was_done_earlier,
                                 self};
    pyra_status status = arrivals_open(&self->arrivals, io, &scope, error);
    /* A name can come again from a search or from events, each up to a batch later. */
    if (status == PYRA_OK)
        status = self->review && versions_open(&self->taken, 3 * batch_files)
                     ? picture_source_open(
                           io, (picture_feed){next, close_feed, is_page_done, drops, self}, opened,
                           error)
                     : IO_NO_MEMORY(error);
    if (status != PYRA_OK)
        close_feed(self);
    return status;
}
