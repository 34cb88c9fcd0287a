#ifndef ENGINE_BASE_FAILURE_H
#define ENGINE_BASE_FAILURE_H

#include <pyrapipe/image.h>

/* Writes the message where `error` is not NULL. The arguments may include error->message. */
__attribute__((format(printf, 2, 3))) void describe_failure(pyra_error *error, const char *format,
                                                            ...);

/* Appends ": " and the text for errno value `code` to the message. */
void append_errno(pyra_error *error, int code);

/* Macros, so that the compiler and the linter see which status comes back. */
#define FAIL(error, status, ...) (describe_failure(error, __VA_ARGS__), (status))
#define FAIL_ERRNO(error, code, ...)                                                               \
    (describe_failure(error, __VA_ARGS__), append_errno(error, code), PYRA_ERROR_SYSTEM)
#define FAIL_MEMORY(error, bytes, purpose)                                                         \
    FAIL(error, PYRA_ERROR_MEMORY, "cannot allocate %zu bytes for %s", (size_t)(bytes), purpose)

#define RETURN_IF_FAILED(call)                                                                     \
    do {                                                                                           \
        const pyra_status call_status = (call);                                                    \
        if (call_status < 0)                                                                       \
            return call_status;                                                                    \
    } while (0)

#endif
