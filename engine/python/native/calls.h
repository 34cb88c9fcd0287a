/* How the library is called from Python: without the GIL, and with exceptions for errors. */
#ifndef ENGINE_PYTHON_NATIVE_CALLS_H
#define ENGINE_PYTHON_NATIVE_CALLS_H

#include <nanobind/nanobind.h>
#include <pyrapipe/pyrapipe.h>

#include <cstring>
#include <string>
#include <unistd.h>
#include <vector>

namespace nb = nanobind;

/* `work` does not throw. */
template <class Work>
void without_gil(Work work)
{
    PyThreadState *thread = PyEval_SaveThread();
    work();
    try {
        PyEval_RestoreThread(thread);
    } catch (...) { /* Python ends daemon threads so at its exit, and unwinding would abort */
        for (;;)
            pause();
    }
}

/* The library's text may hold a path, or be cut inside a character. */
inline nb::str text_of(const std::string &text)
{
    return nb::steal<nb::str>(
        PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), "replace"));
}

[[noreturn]] inline void fail(pyra_status status, const std::string &message)
{
    const bool is_callers =
        status == PYRA_ERROR_ARGUMENT || status == PYRA_ERROR_LIMIT || status == PYRA_ERROR_PLUGIN;
    const nb::object ours = nb::module_::import_("pyrapipe._native").attr("Error");
    PyErr_SetObject(is_callers                    ? PyExc_ValueError
                    : status == PYRA_ERROR_MEMORY ? PyExc_MemoryError
                                                  : ours.ptr(),
                    text_of(message.substr(0, message.find("; see pyra_"))).ptr());
    throw nb::python_error();
}

/* `work` takes a pyra_error. Returns PYRA_OK, PYRA_AGAIN or PYRA_END. */
template <class Work>
pyra_status call(Work work)
{
    pyra_error error;
    pyra_status status = PYRA_OK;
    without_gil([&] { status = work(&error); });
    if (status < PYRA_OK)
        fail(status, error.message);
    return status;
}

/* Of a std::string or nb::bytes, which the library would otherwise take only a part of. */
template <class Text>
const char *c_text(const Text &text)
{
    if (std::strlen(text.c_str()) != text.size())
        throw nb::value_error("embedded null character");
    return text.c_str();
}

/* As the library takes plugins. It lives as long as `paths`. */
inline std::vector<const char *> path_list(const std::vector<nb::bytes> &paths)
{
    std::vector<const char *> list(paths.size() + 1);
    for (size_t i = 0; i < paths.size(); i++)
        list[i] = c_text(paths[i]);
    return list;
}

#endif
