#include "catalog.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <memory>

namespace
{

using owned_catalog = std::unique_ptr<pyra_catalog, decltype(&pyra_catalog_close)>;

owned_catalog open_catalog(const std::vector<nb::bytes> &plugins)
{
    const auto paths = path_list(plugins);
    pyra_catalog *catalog = nullptr;
    call([&](pyra_error *error) { return pyra_catalog_open(paths.data(), &catalog, error); });
    return {catalog, pyra_catalog_close};
}

nb::str help_of(const char *help)
{
    return text_of(help ? help : "");
}

nb::tuple describe_effect(const pyra_catalog *catalog, int index)
{
    const pyra_effect_info *effect = pyra_catalog_effect(catalog, index);
    nb::list parameters;
    for (int i = 0; i < effect->parameter_count; i++) {
        const pyra_parameter *one = effect->parameters[i];
        const auto has = [&](uint32_t flag) { return (one->flags & flag) != 0; };
        parameters.append(nb::make_tuple(one->name, help_of(one->help), one->min, one->max,
                                         one->default_value, has(PYRA_PARAMETER_INTEGER),
                                         has(PYRA_PARAMETER_LIST), has(PYRA_PARAMETER_FIXED)));
    }
    nb::dict readings;
    for (int i = 0; const pyra_reading *reading = pyra_catalog_reading(catalog, index, i); i++)
        readings[reading->name] = help_of(reading->help);
    return nb::make_tuple(effect->name, help_of(effect->help), parameters, readings,
                          effect->min_inputs, effect->max_inputs, effect->history_frames);
}

nb::list list_effects(const std::vector<nb::bytes> &plugins)
{
    const owned_catalog catalog = open_catalog(plugins);
    nb::list effects;
    for (int index = 0; pyra_catalog_effect(catalog.get(), index); index++)
        effects.append(describe_effect(catalog.get(), index));
    return effects;
}

/* Returns whether it takes a sheet of levels. */
bool check_chain(const std::string &effects, const std::vector<nb::bytes> &plugins)
{
    const owned_catalog catalog = open_catalog(plugins);
    pyra_chain_info info{};
    info.size = sizeof info;
    const char *text = c_text(effects);
    call([&](pyra_error *error) { return pyra_catalog_check(catalog.get(), text, &info, error); });
    return info.takes_sheet;
}

nb::object query_device(int index)
{
    pyra_device_info info{};
    info.size = sizeof info;
    if (call([&](pyra_error *error) { return pyra_device_query(index, &info, error); }) != PYRA_OK)
        return nb::none();
    return nb::make_tuple(text_of(info.name), nb::make_tuple(info.major, info.minor),
                          info.memory_bytes, info.usable != 0, text_of(info.code));
}

} // namespace

void bind_catalog(nb::module_ &module)
{
    module.def("list_effects", list_effects);
    module.def("check_chain", check_chain);
    module.def("query_device", query_device);
}
