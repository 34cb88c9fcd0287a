/* pyrapipe._native: the C API, call for call. What Python makes of it is in ../pyrapipe. */
#include "catalog.h"
#include "engine.h"
#include "image.h"

NB_MODULE(_native, module) // NOLINT: what the macro declares is nanobind's
{
    nb::set_leak_warnings(false); /* a daemon thread keeps its engine past the exit */
    module.attr("VERSION") = pyra_version();
    module.attr("Error") = nb::steal(PyErr_NewExceptionWithDoc(
        "pyrapipe.Error", "The engine could not start, lost a frame or was called out of order.",
        PyExc_RuntimeError, nullptr));
    bind_images(module);
    bind_catalog(module);
    bind_engine(module);
}
