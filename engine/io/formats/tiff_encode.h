/* Uncompressed TIFF, on any thread.
 *
 * libtiff has to be told at the start whether a file will pass 4 GB, which a stream cannot say.
 * Here each page has its directory twice, in a classic list and in a BigTIFF one, and the header
 * alone says which counts. A page joins them once it is written, so the file is valid at all times.
 */
#ifndef ENGINE_IO_FORMATS_TIFF_ENCODE_H
#define ENGINE_IO_FORMATS_TIFF_ENCODE_H

#include "bytes.h"
#include "frame_info.h"

bool tiff_holds(pyra_format format);

/* Of the page that holds `image` and an ICC profile, which may be empty. */
size_t tiff_page_bytes(const pyra_image *image, const io_bytes *profile);

/* Makes the page that is to lie at `offset`. At 0 it is a whole file. */
pyra_status encode_tiff(const pyra_image *image, const io_frame_info *info, const io_bytes *profile,
                        uint64_t offset, io_bytes *encoded, pyra_error *error);

/* Zero it to begin a file. */
typedef struct tiff_lists {
    uint64_t last_links[2]; /* where the classic list and the big one end */
} tiff_lists;

/* After `page` was written at `offset`. False with errno set. */
bool tiff_link_page(tiff_lists *self, int descriptor, const io_bytes *page, uint64_t offset);

#endif
