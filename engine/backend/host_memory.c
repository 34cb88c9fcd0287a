#include "host_memory.h"

#include "sizes.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t read_figure(const char *path, const char *label, size_t unit_bytes)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return SIZE_MAX;
    size_t bytes = SIZE_MAX;
    char line[128];
    while (bytes == SIZE_MAX && fgets(line, sizeof line, file)) {
        if (strncmp(line, label, strlen(label)) != 0)
            continue;
        char *digits = line + strlen(label), *end = NULL;
        const size_t figure = strtoull(digits, &end, 10);
        if (end != digits)
            bytes = figure * unit_bytes;
    }
    (void)fclose(file);
    return bytes;
}

size_t free_host_bytes(void)
{
    const size_t machine = read_figure("/proc/meminfo", "MemAvailable:", 1024);
    const size_t container = read_figure("/sys/fs/cgroup/memory.max", "", 1);
    return SMALLER(machine, container);
}
