/* Finds the pages of a TIFF file that are frames, in memory of a fixed size. libtiff's own walk
 * remembers each directory, and in version 4.3 takes quadratic time and ends at 65,535. */
#ifndef ENGINE_IO_FORMATS_TIFF_STACK_H
#define ENGINE_IO_FORMATS_TIFF_STACK_H

#include "tiff_directory.h"

#include <pyrapipe/image.h>

typedef struct tiff_page {
    uint64_t directory;   /* its offset */
    uint64_t shift_bytes; /* from the pixels of that directory to the page's */
} tiff_page;

typedef struct tiff_stack {
    tiff_file file;
    uint64_t frames, taken; /* the pages, and one more for a flaw */
    const char *flaw;       /* what is wrong after the last page, or NULL */
    uint64_t flaw_offset;
    bool is_unfinished; /* it points past its end */
    bool has_channels;  /* a hyperstack, whose pages take turns among them */
    bool keeps_thumbnail;
    uint64_t next_directory;
    uint64_t step_bytes; /* between pages that share the first directory; else 0 */
} tiff_stack;

/* Walks the whole file, which has at least one frame then. The descriptor stays the caller's. */
void tiff_stack_open(tiff_stack *self, int descriptor);

/* An error stands for one frame. */
pyra_status tiff_stack_next(tiff_stack *self, tiff_page *page, pyra_error *error);

#endif
