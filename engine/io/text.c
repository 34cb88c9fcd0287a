#include "text.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static const char digits[] = "0123456789";

bool text_format(char *text, size_t capacity, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const int length = vsnprintf(text, capacity, format, arguments);
    va_end(arguments);
    return length >= 0 && (size_t)length < capacity;
}

void text_explain(pyra_error *error, const char *format, ...)
{
    const int saved_errno = errno;
    pyra_error text;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text.message, sizeof text.message, format, arguments);
    va_end(arguments);
    *error = text;
    errno = saved_errno;
}

bool text_take_number(const char **text, uint64_t *value)
{
    const size_t length = strspn(*text, digits);
    *value = 0;
    for (size_t i = 0; i < length; i++) {
        const uint64_t digit = (uint64_t)((*text)[i] - '0');
        if (*value > (INT64_MAX - digit) / 10)
            return false;
        *value = *value * 10 + digit;
    }
    *text += length;
    return length > 0;
}

bool text_take_size(const char **text, uint64_t *width, uint64_t *height)
{
    if (!text_take_number(text, width) || tolower((unsigned char)**text) != 'x')
        return false;
    ++*text;
    return text_take_number(text, height);
}

/* Compares the numbers that both start with, however long, and moves past them if equal. */
static int compare_numbers(const char **a, const char **b)
{
    *a += strspn(*a, "0");
    *b += strspn(*b, "0");
    const size_t length = strspn(*a, digits), other_length = strspn(*b, digits);
    if (length != other_length)
        return length < other_length ? -1 : 1;
    const int order = memcmp(*a, *b, length);
    *a += length;
    *b += length;
    return order;
}

int text_compare_naturally(const char *a, const char *b)
{
    const char *left = a, *right = b;
    int order = 0;
    while (order == 0 && *left && *right) {
        if (isdigit((unsigned char)*left) && isdigit((unsigned char)*right))
            order = compare_numbers(&left, &right);
        else
            order = tolower((unsigned char)*left++) - tolower((unsigned char)*right++);
    }
    if (order == 0)
        order = (unsigned char)*left - (unsigned char)*right;
    return order != 0 ? order : strcmp(a, b);
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool path_has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path_name(path), '.');
    return dot && strcasecmp(dot + 1, extension) == 0;
}

void path_folder(const char *path, char *folder, size_t capacity)
{
    const int length = (int)(path_name(path) - path);
    if (length == 0)
        text_format(folder, capacity, ".");
    else
        text_format(folder, capacity, "%.*s", length > 1 ? length - 1 : 1, path);
}
