#include "config.h"

#include "clock.h"
#include "failure.h"
#include "sizes.h"

#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

#define LEAST_CONFIG_SIZE offsetof(pyra_config, bits) /* what follows has defaults */
#define MOST_CONFIG_SIZE 4096                         /* so that garbage is not read as a size */
#define MAX_RATE 1000000
#define DAY_S INT64_C(86400)
#define MAX_WAIT_NS (2 * DAY_S * NS_PER_S)
#define MAX_THREADS 1024
#define DEFAULT_HANG_TIMEOUT_NS (500 * NS_PER_MS)
#define DEFAULT_RESTARTS_PER_MINUTE 60

/* clang-format off */
/* Those that pyra_reconfigure takes, and those that it ignores. */
#define WORK_FIELDS(X) \
    X(width) X(height) X(format) X(bits) X(output_format) X(output_bits) X(range) X(matrix) \
    X(input_count) X(input_formats) X(effects) X(plugins) X(levels) X(filter) X(has_alpha) \
    X(legal_range) X(keep_state) X(bayer) X(calibrates) X(black_level) X(white_balance)
#define ENGINE_FIELDS(X) \
    X(size) X(rate_num) X(rate_den) X(deadline_ns) X(timing) X(overrun) X(underrun) \
    X(queue_frames) X(backend) X(device) X(threads) X(isolation) X(no_standby) X(verify_every) \
    X(restarts_per_minute) X(hang_timeout_ns) X(on_event) X(user) X(reserved) \
    X(shared_device) X(if_late) X(no_checkpoints)
/* clang-format on */

/* A caller's padding may hold anything, so it can never become a field, and an older library would
 * take it for one that it lacks. There is some before hang_timeout_ns, and must be no more. */
#define BYTES_OF(field) char field[sizeof(__typeof__(((pyra_config *)0)->field))];
_Static_assert(sizeof(struct {WORK_FIELDS(BYTES_OF) ENGINE_FIELDS(BYTES_OF)}) + 4 ==
                   sizeof(pyra_config),
               "put each field of pyra_config in a list above, and leave no padding");

static bool is_zero(const void *bytes, size_t begin, size_t end)
{
    while (begin < end && ((const uint8_t *)bytes)[begin] == 0)
        begin++;
    return begin >= end;
}

/* Of a struct that starts with its size. */
typedef struct struct_shape {
    const char *name;
    size_t least_bytes, bytes;
    size_t reserved_offset; /* of an int */
} struct_shape;

static pyra_status import(void *full, const void *given, struct_shape shape, pyra_error *error)
{
    size_t size = 0;
    if (given)
        memcpy(&size, given, sizeof size);
    if (size < shape.least_bytes || size > MOST_CONFIG_SIZE)
        return FAIL(error, PYRA_ERROR_ARGUMENT, "the config is NULL or its .size is not sizeof(%s)",
                    shape.name);
    memset(full, 0, shape.bytes);
    memcpy(full, given, SMALLER(size, shape.bytes));
    memcpy(full, &shape.bytes, sizeof shape.bytes);
    if (!is_zero(full, shape.reserved_offset, shape.reserved_offset + sizeof(int)) ||
        !is_zero(given, shape.bytes, size))
        return FAIL(error, PYRA_ERROR_ARGUMENT,
                    "the config sets a field that pyrapipe %s does not have", pyra_version());
    return PYRA_OK;
}

#define SHAPE_OF(type, least_bytes)                                                                \
    (struct_shape)                                                                                 \
    {                                                                                              \
#type, least_bytes, sizeof(type), offsetof(type, reserved)                                 \
    }

pyra_status config_import(pyra_config *config, const pyra_config *given, pyra_error *error)
{
    return import(config, given, SHAPE_OF(pyra_config, LEAST_CONFIG_SIZE), error);
}

/* Those of pyra_device_config. */
#define DEVICE_FIELDS(X)                                                                           \
    X(backend) X(device) X(isolation) X(no_standby) X(restarts_per_minute) X(hang_timeout_ns)

pyra_status config_import_device(pyra_config *config, const pyra_device_config *given,
                                 pyra_error *error)
{
    pyra_device_config full;
    RETURN_IF_FAILED(import(&full, given, SHAPE_OF(pyra_device_config, sizeof full.size), error));
    *config = (pyra_config){0};
#define COPY(field) config->field = full.field;
    DEVICE_FIELDS(COPY)
    config->no_standby = full.no_standby != 0;
    if (full.isolation == PYRA_ISOLATION_NONE)
        return FAIL(error, PYRA_ERROR_ARGUMENT,
                    "engines share worker processes, so a device cannot be without isolation");
    return config_complete(config, error);
}

static pyra_status check_agreement(const char *name, int64_t own, int64_t shared, pyra_error *error)
{
    if (own == 0 || own == shared)
        return PYRA_OK;
    return FAIL(error, PYRA_ERROR_ARGUMENT,
                "%s is %" PRId64 " for the engine and %" PRId64
                " for its shared device; leave it 0 in pyra_config",
                name, own, shared);
}

pyra_status config_take_device(pyra_config *config, const pyra_config *from, pyra_error *error)
{
    config->no_standby = config->no_standby != 0;
#define AGREE(field)                                                                               \
    RETURN_IF_FAILED(check_agreement(#field, config->field, from->field, error));                  \
    config->field = from->field;
    DEVICE_FIELDS(AGREE)
    return PYRA_OK;
}

static pyra_status check_ranges(const pyra_config *config, pyra_error *error)
{
    const struct {
        const char *name;
        int64_t value, most;
    } fields[] = {
#define FIELD(name, most) {#name, config->name, most}
        FIELD(deadline_ns, MAX_WAIT_NS),
        FIELD(timing, PYRA_TIMING_RECORDED),
        FIELD(overrun, PYRA_OVERRUN_DROP_NEWEST),
        FIELD(underrun, PYRA_UNDERRUN_REPEAT),
        FIELD(if_late, PYRA_IF_LATE_REDUCE),
        FIELD(queue_frames, PYRA_MAX_QUEUE_FRAMES),
        FIELD(backend, PYRA_BACKEND_CPU),
        FIELD(device, INT32_MAX),
        FIELD(threads, MAX_THREADS),
        FIELD(isolation, PYRA_ISOLATION_NONE),
        FIELD(verify_every, INT32_MAX),
        FIELD(hang_timeout_ns, MAX_WAIT_NS),
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (fields[i].value < 0 || fields[i].value > fields[i].most)
            return FAIL(error, PYRA_ERROR_ARGUMENT,
                        "%s is %" PRId64 " and must be from 0 to %" PRId64, fields[i].name,
                        fields[i].value, fields[i].most);
    return PYRA_OK;
}

pyra_status config_complete(pyra_config *config, pyra_error *error)
{
    RETURN_IF_FAILED(check_ranges(config, error));
    if (config->rate_den == 0)
        config->rate_den = 1;
    const int64_t num = config->rate_num, den = config->rate_den;
    if (num > 0 && (num > den * MAX_RATE || num * DAY_S < den))
        return FAIL(error, PYRA_ERROR_ARGUMENT,
                    "the rate is %" PRId64 "/%" PRId64
                    " and must be from one frame a day to %d a second",
                    num, den, MAX_RATE);
    if (num > 0 && config->deadline_ns == 0)
        config->deadline_ns = 2 * NS_PER_S * den / num;
    if (config->hang_timeout_ns == 0)
        config->hang_timeout_ns = DEFAULT_HANG_TIMEOUT_NS;
    if (config->restarts_per_minute == 0)
        config->restarts_per_minute = DEFAULT_RESTARTS_PER_MINUTE;
    return PYRA_OK;
}

void config_take_work(pyra_config *config, const pyra_config *from)
{
#define TAKE(field)                                                                                \
    memcpy((void *)&config->field, (const void *)&from->field, sizeof config->field);
    WORK_FIELDS(TAKE)
}

#define TEXT_OF(number) #number
#define VERSION_TEXT(major, minor, patch) TEXT_OF(major) "." TEXT_OF(minor) "." TEXT_OF(patch)

const char *pyra_version(void)
{
    return VERSION_TEXT(PYRA_VERSION_MAJOR, PYRA_VERSION_MINOR, PYRA_VERSION_PATCH);
}
