/* A piece of a user's text, which is never copied or changed. */
#ifndef ENGINE_EFFECT_WORD_H
#define ENGINE_EFFECT_WORD_H

#include "sizes.h"

#include <stdbool.h>
#include <string.h>

typedef struct word {
    const char *start; /* NULL once word_take has used it up */
    size_t length;
} word;

/* The arguments for "%.*s", cut so that the rest of a message has room. */
#define WORD_SHOWN(text) (int)SMALLER((text).length, 64), (text).start

static inline word word_of(const char *text)
{
    return (word){text, strlen(text)};
}

/* Removes what precedes the first `separator` from `rest`, or all of it, and returns that. */
static inline word word_take(word *rest, char separator)
{
    word taken = *rest;
    const char *end = memchr(rest->start, separator, rest->length);
    if (end)
        taken.length = (size_t)(end - taken.start);
    *rest = end ? (word){end + 1, rest->length - taken.length - 1} : (word){NULL, 0};
    return taken;
}

static inline int ascii_lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

/* Orders without regard to letter case. strcasecmp would follow the host's locale. */
static inline int word_compare(word text, const char *name)
{
    for (size_t i = 0; i < text.length; i++)
        if (ascii_lower(text.start[i]) != ascii_lower(name[i]))
            return ascii_lower(text.start[i]) - ascii_lower(name[i]);
    return name[text.length] ? -1 : 0;
}

static inline bool word_is(word text, const char *name)
{
    return word_compare(text, name) == 0;
}

#endif
