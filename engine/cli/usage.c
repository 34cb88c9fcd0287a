#include "usage.h"

#include "text.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

typedef struct process_usage {
    uint64_t bytes, descriptors, threads;
} process_usage;

static uint64_t field_value(const char *line, const char *name)
{
    return strncmp(line, name, strlen(name)) == 0 ? strtoull(line + strlen(name), NULL, 10) : 0;
}

/* Pages of files come and go with the cache, so they are left out; swapped pages still leak. */
static process_usage read_process(const char *process)
{
    process_usage usage = {0};
    char path[64], line[256];
    text_format(path, sizeof path, "/proc/%s/status", process);
    FILE *status = fopen(path, "re");
    if (!status)
        return usage;
    while (fgets(line, sizeof line, status)) {
        usage.bytes += 1024 * (field_value(line, "RssAnon:") + field_value(line, "RssShmem:") +
                               field_value(line, "VmSwap:"));
        usage.threads += field_value(line, "Threads:");
    }
    (void)fclose(status);
    text_format(path, sizeof path, "/proc/%s/fd", process);
    DIR *descriptors = opendir(path);
    if (!descriptors)
        return usage;
    for (const struct dirent *entry = NULL; (entry = readdir(descriptors));)
        usage.descriptors += entry->d_name[0] != '.';
    closedir(descriptors);
    return usage;
}

gauges usage_read(const pyra_stats *engine)
{
    const process_usage host = read_process("self");
    gauges readings = {{[GAUGE_HOST_BYTES] = host.bytes,
                        [GAUGE_HOST_DESCRIPTORS] =
                            host.descriptors - (host.descriptors > 0), /* the listing's own */
                        [GAUGE_HOST_THREADS] = host.threads,
                        [GAUGE_DEVICE_BYTES] = engine->device_used_bytes}};
    uint64_t *of = readings.of;
    for (int i = 0; i < engine->worker_count; i++) {
        char process[16];
        text_format(process, sizeof process, "%d", engine->worker_pids[i]);
        const process_usage worker = read_process(process);
        of[GAUGE_WORKER_BYTES] = MAX(of[GAUGE_WORKER_BYTES], worker.bytes);
        of[GAUGE_WORKER_DESCRIPTORS] = MAX(of[GAUGE_WORKER_DESCRIPTORS], worker.descriptors);
        of[GAUGE_WORKER_THREADS] = MAX(of[GAUGE_WORKER_THREADS], worker.threads);
    }
    return readings;
}
