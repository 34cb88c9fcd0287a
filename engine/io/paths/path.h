/* What the name of a file says. */
#ifndef ENGINE_IO_PATHS_PATH_H
#define ENGINE_IO_PATHS_PATH_H

#include "frame_info.h"

const char *path_name(const char *path);
const char *path_extension(const char *path);                     /* with its dot; or empty */
bool path_has_extension(const char *path, const char *extension); /* in any letter case */
io_container path_container(const char *path);                    /* by the extension */

/* TIFF and JPEG stay out of that, since their names may stand for any stream. */
bool path_is_tiff(const char *path);
bool path_is_picture(const char *path); /* PNG, TIFF or JPEG */

/* Orders as people do: f2 before f10. Only equal strings compare equal. */
int path_compare_naturally(const char *a, const char *b);

/* For two that are in that order: whether a sign or a decimal point would reverse it, as for 1.5
 * and 1.25. They may as well be separators, so this only writes a warning. */
bool path_doubt_order(const char *a, const char *b, pyra_error *doubt);

#endif
