#include "path.h"

#include "text.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Compares the numbers that both start with, however long, and moves past them if equal. */
static int compare_numbers(const char **a, const char **b)
{
    *a += strspn(*a, "0");
    *b += strspn(*b, "0");
    const size_t length = strspn(*a, DECIMAL_DIGITS), other_length = strspn(*b, DECIMAL_DIGITS);
    if (length != other_length)
        return length < other_length ? -1 : 1;
    const int order = memcmp(*a, *b, length);
    *a += length;
    *b += length;
    return order;
}

int path_compare_naturally(const char *a, const char *b)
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

/* Of the number that starts at `start`. False if there is none, or it is more like a version. */
static bool read_decimal(const char *path, size_t start, double *value)
{
    const char *text = path + start, *digits = text + (*text == '-' || *text == '+');
    size_t length = strspn(digits, DECIMAL_DIGITS);
    if (length == 0 || (digits > text && start > 0 && isalnum((unsigned char)text[-1])))
        return false;
    for (int points = 0; digits[length] == '.' && isdigit((unsigned char)digits[length + 1]);
         points++) {
        if (points > 0)
            return false;
        length += 1 + strspn(digits + length + 1, DECIMAL_DIGITS);
    }
    char number[NAME_MAX + 1];
    text_format(number, sizeof number, "%.*s", (int)(digits + length - text), text);
    *value = strtod(number, NULL);
    return true;
}

bool path_doubt_order(const char *a, const char *b, pyra_error *doubt)
{
    size_t start = 0;
    while (a[start] && a[start] == b[start])
        start++;
    while (start > 0 && strchr(DECIMAL_DIGITS ".", a[start - 1]))
        start--;
    if (a[start] == '.' && b[start] == '.')
        start++;
    else if (start > 0 && a[start - 1] == '-' &&
             (start == 1 || !isalnum((unsigned char)a[start - 2])))
        start--;
    double first = 0, second = 0;
    if (!read_decimal(a, start, &first) || !read_decimal(b, start, &second) || first <= second)
        return false;
    describe_failure(doubt,
                     "%s comes before %s: the order of names knows no signs or decimal points; for "
                     "another order, list the files in it",
                     a, b);
    return true;
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_extension(const char *path)
{
    const char *dot = strrchr(path_name(path), '.');
    return dot ? dot : path + strlen(path);
}

bool path_has_extension(const char *path, const char *extension)
{
    const char *dot = path_extension(path);
    return *dot && strcasecmp(dot + 1, extension) == 0;
}

io_container path_container(const char *path)
{
    if (path_has_extension(path, "png"))
        return CONTAINER_PNG;
    if (path_has_extension(path, "y4m"))
        return CONTAINER_Y4M;
    if (path_has_extension(path, "raw") || path_has_extension(path, "yuv"))
        return CONTAINER_RAW;
    return CONTAINER_NONE;
}

static bool has_any_extension(const char *path, const char *const *extensions)
{
    while (*extensions && !path_has_extension(path, *extensions))
        extensions++;
    return *extensions != NULL;
}

bool path_is_tiff(const char *path)
{
    return has_any_extension(path, (const char *const[]){"tif", "tiff", "btf", "tf8", NULL});
}

bool path_is_picture(const char *path)
{
    return path_is_tiff(path) ||
           has_any_extension(path,
                             (const char *const[]){"png", "jpg", "jpeg", "jpe", "jfif", NULL});
}
