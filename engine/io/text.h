/* Messages, numbers and names. */
#ifndef ENGINE_IO_TEXT_H
#define ENGINE_IO_TEXT_H

#include <pyrapipe/image.h>

#include <stdbool.h>

#define LENGTH_OF(array) (sizeof(array) / sizeof((array)[0]))

/* snprintf that says whether the text fitted. */
__attribute__((format(printf, 3, 4))) bool text_format(char *text, size_t capacity,
                                                       const char *format, ...);

/* Keeps errno, so "%m" serves. The arguments may include error->message. */
__attribute__((format(printf, 2, 3))) void text_explain(pyra_error *error, const char *format, ...);

/* IO_FAIL is for data and the system, IO_REFUSE for what the user asked. */
#define IO_FAIL(error, ...) (text_explain(error, __VA_ARGS__), PYRA_ERROR_SYSTEM)
#define IO_REFUSE(error, ...) (text_explain(error, __VA_ARGS__), PYRA_ERROR_ARGUMENT)
#define IO_NO_MEMORY(error) (text_explain(error, "out of memory"), PYRA_ERROR_MEMORY)

/* Returns from the caller with anything but PYRA_OK. */
#define IO_TRY(call)                                                                               \
    do {                                                                                           \
        const pyra_status tried = (call);                                                          \
        if (tried != PYRA_OK)                                                                      \
            return tried;                                                                          \
    } while (0)

/* Reads decimal digits, with no sign or space, and moves past them. False for none or too many. */
bool text_take_number(const char **text, uint64_t *value);

/* Reads "WxH" and moves past it. */
bool text_take_size(const char **text, uint64_t *width, uint64_t *height);

/* Orders as people do: f2 before f10. Only equal strings compare equal. */
int text_compare_naturally(const char *a, const char *b);

const char *path_name(const char *path);
bool path_has_extension(const char *path, const char *extension); /* in any letter case */

/* The folder that holds `path`; "." for a bare name. */
void path_folder(const char *path, char *folder, size_t capacity);

#endif
