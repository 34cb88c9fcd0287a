#include "rig.h"

#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

void note_event(void *notes, const pyra_event *event)
{
    event_notes *self = notes;
    pthread_mutex_lock(&self->lock);
    self->counts[event->kind]++;
    self->last[event->kind] = *event;
    (void)snprintf(self->messages[event->kind], sizeof self->messages[0], "%s", event->message);
    pthread_mutex_unlock(&self->lock);
}

int events_seen(event_notes *notes, pyra_event_kind kind)
{
    pthread_mutex_lock(&notes->lock);
    const int count = notes->counts[kind];
    pthread_mutex_unlock(&notes->lock);
    return count;
}

pyra_config small_config(pyra_isolation isolation, event_notes *notes)
{
    if (notes) {
        memset(notes, 0, sizeof *notes);
        pthread_mutex_init(&notes->lock, NULL);
    }
    return (pyra_config){.size = sizeof(pyra_config),
                         .width = 37,
                         .height = 23,
                         .format = PYRA_FORMAT_GRAY16,
                         .backend = PYRA_BACKEND_CPU,
                         .threads = 1,
                         .isolation = isolation,
                         .on_event = notes ? note_event : NULL,
                         .user = notes};
}

pyra_engine *open_engine(const pyra_config *config)
{
    pyra_engine *engine = NULL;
    pyra_error error;
    require(pyra_open(config, &engine, &error), &error);
    return engine;
}

bool choose_hardware(int argc, char **argv, pyra_config *config)
{
    *config = small_config(PYRA_ISOLATION_DEFAULT, NULL);
    if (argc < 2)
        return true;
    config->backend = PYRA_BACKEND_CUDA;
    config->levels = strcmp(argv[1], "stand-in") == 0;
    pyra_device_info card = {.size = sizeof card};
    return pyra_device_query(0, &card, NULL) == PYRA_OK && card.usable;
}

void submit_frame(pyra_engine *engine, uint64_t tag)
{
    pyra_frame *frame = NULL;
    pyra_error error;
    require(pyra_acquire(engine, 60 * NS_PER_S, &frame, &error), &error);
    fill_frame(frame->image, tag);
    frame->tag = tag;
    require(pyra_submit(engine, frame, &error), &error);
}

pyra_frame *receive_frame(pyra_engine *engine)
{
    pyra_frame *frame = NULL;
    pyra_error error;
    require(pyra_receive(engine, 60 * NS_PER_S, &frame, &error), &error);
    return frame;
}

void fill_numbered(void *user, const pyra_image *image, uint64_t index)
{
    (void)user;
    fill_frame(image, index);
}

static void keep_hash(void *hashes, const pyra_frame *frame)
{
    ((uint64_t *)hashes)[frame->tag] = hash_image(frame->image);
}

void hash_stream(pyra_engine *engine, uint64_t count, uint64_t *hashes)
{
    stream_frames(engine, count, &(frame_handlers){fill_numbered, keep_hash, hashes});
}

void sleep_ms(int milliseconds)
{
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * NS_PER_MS}, NULL);
}

int count_entries(pid_t pid, const char *folder)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/%s", pid, folder);
    DIR *listing = opendir(path);
    if (!listing)
        return -1;
    int count = 0;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing))
        count += entry->d_name[0] != '.';
    closedir(listing);
    return count;
}

/* Counts the lines of /proc/PID/FILE that hold `text`, and gives the number after the last. */
static int scan_lines(pid_t pid, const char *file, const char *text, long *number)
{
    char line[4096];
    (void)snprintf(line, sizeof line, "/proc/%d/%s", pid, file);
    FILE *lines = fopen(line, "re");
    int count = 0;
    while (lines && fgets(line, sizeof line, lines)) {
        const char *found = strstr(line, text);
        count += found != NULL;
        if (found)
            *number = strtol(found + strlen(text), NULL, 10);
    }
    if (lines)
        (void)fclose(lines);
    return count;
}

long status_kib(pid_t pid, const char *label)
{
    long kib = 0;
    scan_lines(pid, "status", label, &kib);
    return kib;
}

int count_frame_mappings(pid_t pid)
{
    long unused = 0;
    return scan_lines(pid, "maps", "pyrapipe-frames", &unused);
}

census take_census(void)
{
    /* ThreadSanitizer makes a thread that lasts as long as the process. */
    static bool is_warm;
    if (!is_warm) {
        const pyra_config config = small_config(PYRA_ISOLATION_NONE, NULL);
        pyra_close(open_engine(&config));
        sleep_ms(50);
        is_warm = true;
    }
    siginfo_t child;
    return (census){.descriptors = count_entries(getpid(), "fd"),
                    .threads = count_entries(getpid(), "task"),
                    .frame_mappings = count_frame_mappings(getpid()),
                    .has_children = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0};
}

void assert_nothing_leaked(const census *before)
{
    /* A thread stays listed for a moment after it has been joined. */
    assert_eventually(take_census().threads <= before->threads);
    const census after = take_census();
    assert_int_equal(after.descriptors, before->descriptors);
    assert_int_equal(after.frame_mappings, before->frame_mappings);
    assert_false(after.has_children);
}

void signal_worker(pid_t worker, int signal)
{
    assert_int_equal(kill(worker, signal), 0);
    if (signal == SIGSTOP)
        assert_int_equal(waitid(P_PID, (id_t)worker, &(siginfo_t){0}, WSTOPPED | WNOWAIT), 0);
}
