#include "config.h"

#include <nanobind/stl/vector.h>

#include <type_traits>

namespace
{

template <class Field>
void convert(const char *name, nb::handle value, Field &field)
{
    std::conditional_t<std::is_enum_v<Field>, int, Field> number{};
    if (nb::try_cast(value, number))
        field = static_cast<Field>(number);
    else if (PyIndex_Check(value.ptr()))
        fail(PYRA_ERROR_ARGUMENT, std::string(name) + " is out of range");
    else
        nb::raise_type_error("%s takes %s, not %s", name,
                             std::is_floating_point_v<Field> ? "a number" : "an integer",
                             nb::repr(value).c_str());
}

template <class Field, size_t Length>
void convert(const char *name, nb::handle values, Field (&field)[Length])
{
    const auto list = nb::cast<std::vector<nb::object>>(values);
    if (list.size() > Length)
        fail(PYRA_ERROR_LIMIT, std::string(name) + " has too many values");
    for (size_t i = 0; i < list.size(); i++)
        convert(name, list[i], field[i]);
}

#define TAKE(field)                                                                                \
    if (fields.contains(#field))                                                                   \
        convert(#field, fields[#field], config.field);

template <class Config>
Config with_device_fields(const nb::dict &fields)
{
    Config config{};
    config.size = sizeof config;
    /* clang-format off */
    TAKE(backend) TAKE(device) TAKE(isolation) TAKE(no_standby) TAKE(hang_timeout_ns)
    TAKE(restarts_per_minute)
        /* clang-format on */
        return config;
}

} // namespace

pyra_config config_of(const nb::dict &fields)
{
    auto config = with_device_fields<pyra_config>(fields);
    /* clang-format off */
    TAKE(width) TAKE(height) TAKE(format) TAKE(bits) TAKE(output_format) TAKE(output_bits)
    TAKE(range) TAKE(matrix) TAKE(input_count) TAKE(input_formats) TAKE(levels) TAKE(filter)
    TAKE(has_alpha) TAKE(legal_range) TAKE(bayer) TAKE(calibrates) TAKE(black_level)
    TAKE(white_balance) TAKE(rate_num) TAKE(rate_den) TAKE(deadline_ns) TAKE(timing) TAKE(overrun)
    TAKE(if_late) TAKE(queue_frames) TAKE(threads) TAKE(verify_every) TAKE(no_checkpoints)
        /* clang-format on */
        return config;
}

pyra_device_config device_config_of(const nb::dict &fields)
{
    return with_device_fields<pyra_device_config>(fields);
}
