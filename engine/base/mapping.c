#include "mapping.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct file_byte {
    char file[48]; /* its device and inode; empty for memory that is not shared */
    uint64_t offset_bytes;
} file_byte;

/* A line is "BEGIN-END rw-s OFFSET DEVICE INODE NAME". */
static void note_if_inside(char *line, uintptr_t address, file_byte *found)
{
    const uintptr_t begin = strtoull(line, &line, 16), end = strtoull(line + 1, &line, 16);
    if (address < begin || address >= end || line[4] != 's')
        return;
    found->offset_bytes = strtoull(line + 5, &line, 16) + (address - begin);
    const size_t device_length = 1 + strcspn(line + 1, " ") + 1;
    (void)snprintf(found->file, sizeof found->file, "%.*s",
                   (int)(device_length + strcspn(line + device_length, " \n")), line);
}

bool mappings_differ(const void *one, const void *other)
{
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return false;
    file_byte first = {0}, second = {0};
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, maps) > 0;) {
        note_if_inside(line, (uintptr_t)one, &first);
        note_if_inside(line, (uintptr_t)other, &second);
    }
    free(line);
    (void)fclose(maps);
    return strcmp(first.file, second.file) != 0 || first.offset_bytes != second.offset_bytes;
}
