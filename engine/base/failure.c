#include "failure.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void describe_failure(pyra_error *error, const char *format, ...)
{
    if (!error)
        return;
    const int saved_errno = errno;
    pyra_error text;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text.message, sizeof text.message, format, arguments);
    va_end(arguments);
    memcpy(error->message, text.message, strlen(text.message) + 1);
    errno = saved_errno;
}

void append_errno(pyra_error *error, int code)
{
    errno = code;
    if (error)
        describe_failure(error, "%s: %m", error->message);
}

const char *pyra_status_name(pyra_status status)
{
    switch (status) {
#define NAME_CASE(name, value, text)                                                               \
    case name:                                                                                     \
        return #name;
        PYRA_STATUS_LIST(NAME_CASE)
    }
    return "PYRA_UNKNOWN";
}

const char *pyra_status_text(pyra_status status)
{
    switch (status) {
#define TEXT_CASE(name, value, text)                                                               \
    case name:                                                                                     \
        return text;
        PYRA_STATUS_LIST(TEXT_CASE)
    }
    return "unknown status";
}
