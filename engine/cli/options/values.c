#include "values.h"

#include "clock.h"
#include "format_names.h"
#include "text.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <strings.h>

/* Exact, and the same in every locale. */
static bool take_decimal(const char **text, uint64_t *num, uint64_t *den)
{
    *num = 0;
    *den = 1;
    if (**text != '.' && !text_take_number(text, num))
        return false;
    if (**text != '.')
        return true;
    for (++*text; isdigit((unsigned char)**text) && *num < INT64_MAX / 10 && *den < INT64_MAX / 10;
         ++*text) {
        *num = *num * 10 + (uint64_t)(**text - '0');
        *den *= 10;
    }
    return *den > 1;
}

OPTION_READER(read_flag)
{
    (void)text, (void)error;
    *(bool *)field = true;
    return PYRA_OK;
}

OPTION_READER(read_text)
{
    const char **stored = (const char **)field;
    if (*stored)
        return IO_REFUSE(error, "this option can be given only once");
    *stored = text;
    return *text ? PYRA_OK : IO_REFUSE(error, "expected a name");
}

OPTION_READER(read_text_list)
{
    text_list *list = field;
    if (list->count == row->max)
        return IO_REFUSE(error, "this option can be given at most %d times", row->max);
    list->items[list->count++] = text;
    return *text ? PYRA_OK : IO_REFUSE(error, "expected a name");
}

OPTION_READER(read_int)
{
    uint64_t value = 0;
    if (text_read_number(text, &value) && value >= (uint64_t)row->min &&
        value <= (uint64_t)row->max) {
        *(int *)field = (int)value;
        return PYRA_OK;
    }
    return row->max == INT_MAX
               ? IO_REFUSE(error, "expected a whole number from %d", row->min)
               : IO_REFUSE(error, "expected a whole number from %d to %d", row->min, row->max);
}

OPTION_READER(read_count)
{
    uint64_t *value = field;
    return text_read_number(text, value) && *value > 0
               ? PYRA_OK
               : IO_REFUSE(error, "expected a whole number from 1");
}

OPTION_READER(read_choice)
{
    unsigned value = (unsigned)row->min;
    for (const char *word = row->value; *word; value++) {
        const size_t length = strcspn(word, "|");
        if (strlen(text) == length && strncasecmp(text, word, length) == 0) {
            *(unsigned *)field = value; /* the type that these enums are compatible with */
            return PYRA_OK;
        }
        word += length + (word[length] == '|');
    }
    return IO_REFUSE(error, "expected %s", row->value);
}

OPTION_READER(read_format)
{
    return format_parse(text, field, error);
}

OPTION_READER(read_size)
{
    uint64_t width = 0, height = 0;
    if (!text_take_size(&text, &width, &height) || *text)
        return IO_REFUSE(error, "expected WxH, such as 1920x1080");
    return shape_set_size(field, width, height, UINT64_MAX, error);
}

OPTION_READER(read_strides)
{
    int64_t *strides = memset(field, 0, PYRA_MAX_PLANES * sizeof *strides);
    for (int plane = 0; plane < PYRA_MAX_PLANES; plane++) {
        const bool is_negative = *text == '-';
        text += is_negative;
        uint64_t bytes = 0;
        if (!text_take_number(&text, &bytes) || bytes == 0)
            break;
        strides[plane] = is_negative ? -(int64_t)bytes : (int64_t)bytes;
        if (*text == '\0')
            return PYRA_OK;
        if (*text++ != ',')
            break;
    }
    return IO_REFUSE(error,
                     "expected the bytes from one row to the next, or such a list for the planes");
}

static bool take_float(const char **text, float *value)
{
    uint64_t num = 0, den = 1;
    const bool is_number = take_decimal(text, &num, &den);
    *value = (float)((double)num / (double)den);
    return is_number;
}

OPTION_READER(read_level)
{
    return take_float(&text, field) && !*text
               ? PYRA_OK
               : IO_REFUSE(error, "expected a sample's value, such as 64");
}

OPTION_READER(read_gains)
{
    float *gains = field;
    for (int c = 0; c < 3 && take_float(&text, &gains[c]) && gains[c] > 0; c++) {
        if (*text == '\0' && c == 1) {
            gains[2] = gains[1];
            gains[1] = 1;
        }
        if (*text == '\0' && c > 0)
            return PYRA_OK;
        if (*text++ != ',')
            break;
    }
    return IO_REFUSE(error, "expected gains above 0 for red, green and blue, such as 1.9,1,1.6");
}

static uint64_t greatest_common_divisor(uint64_t a, uint64_t b)
{
    while (b != 0) {
        const uint64_t remainder = a % b;
        a = b;
        b = remainder;
    }
    return a;
}

OPTION_READER(read_rate)
{
    uint64_t num = 0, den = 1;
    if (!take_decimal(&text, &num, &den) ||
        (*text && (den != 1 || !strchr("/:", *text) || !text_read_number(text + 1, &den))) ||
        !num || !den)
        return IO_REFUSE(error, "expected a rate above 0, such as 15, 29.97 or 30000/1001");
    const uint64_t divisor = greatest_common_divisor(num, den);
    if (num / divisor > INT32_MAX || den / divisor > INT32_MAX)
        return IO_REFUSE(error, "too many digits; a fraction such as 30000/1001 is exact");
    *(io_ratio *)field = (io_ratio){(uint32_t)(num / divisor), (uint32_t)(den / divisor)};
    return PYRA_OK;
}

/* A sum such as 1h30m. A number alone counts `bare_unit_ns`. */
static bool parse_time(const char *text, int64_t bare_unit_ns, int64_t *time_ns)
{
    static const struct {
        const char *name;
        int64_t ns;
    } units[] = {{"ms", NS_PER_MS}, {"min", 60 * NS_PER_S}, {"m", 60 * NS_PER_S},
                 {"s", NS_PER_S},   {"h", 3600 * NS_PER_S}, {"d", 86400 * NS_PER_S}};
    double total_ns = 0;
    for (bool is_first = true; *text; is_first = false) {
        uint64_t num = 0, den = 1;
        if (!take_decimal(&text, &num, &den))
            return false;
        int64_t unit_ns = is_first && *text == '\0' ? bare_unit_ns : 0;
        for (size_t i = 0; i < COUNT_OF(units) && unit_ns == 0; i++) {
            if (strncasecmp(text, units[i].name, strlen(units[i].name)) == 0) {
                unit_ns = units[i].ns;
                text += strlen(units[i].name);
            }
        }
        if (unit_ns == 0)
            return false;
        total_ns += (double)num * (double)unit_ns / (double)den;
    }
    *time_ns = total_ns < 4e18 ? llround(total_ns) : 0;
    return *time_ns > 0;
}

OPTION_READER(read_milliseconds)
{
    return parse_time(text, NS_PER_MS, field)
               ? PYRA_OK
               : IO_REFUSE(error, "expected milliseconds above 0, such as 33.3");
}

OPTION_READER(read_duration)
{
    return parse_time(text, NS_PER_S, field)
               ? PYRA_OK
               : IO_REFUSE(error, "expected a time such as 90s, 15m, 1h30m or 7d");
}

OPTION_READER(read_shard)
{
    shard *part = field;
    if (!text_take_number(&text, &part->index) || *text != '/' ||
        !text_read_number(text + 1, &part->count) || part->index < 1 || part->index > part->count ||
        part->count > INT32_MAX)
        return IO_REFUSE(error, "expected K/N with K from 1 to N, such as 2/8");
    return PYRA_OK;
}

static pyra_drill drill_named(const char *name, size_t length)
{
    for (pyra_drill kind = PYRA_DRILL_KILL; pyra_drill_name(kind); kind++)
        if (strlen(pyra_drill_name(kind)) == length &&
            strncasecmp(name, pyra_drill_name(kind), length) == 0)
            return kind;
    return PYRA_DRILL_NONE;
}

OPTION_READER(read_drill)
{
    static const char every[] = "@every:";
    drill_list *drills = field;
    if (drills->count == PYRA_MAX_DRILLS)
        return IO_REFUSE(error, "this option can be given at most %d times", PYRA_MAX_DRILLS);
    const char *when = strchrnul(text, '@');
    const bool repeats = strncmp(when, every, strlen(every)) == 0;
    timed_drill drill = {.kind = drill_named(text, (size_t)(when - text))};
    if (!drill.kind)
        return IO_REFUSE(error, "the kinds are kill, hang, corrupt, trap and illegal-address");
    if (!*when || !text_read_number(when + (repeats ? strlen(every) : 1), &drill.frame) ||
        drill.frame == 0)
        return IO_REFUSE(error, "expected %s, counting from 1", row->value);
    drill.every = repeats ? drill.frame : 0;
    drills->items[drills->count++] = drill;
    return PYRA_OK;
}
