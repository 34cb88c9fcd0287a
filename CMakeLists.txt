cmake_minimum_required(VERSION 3.22)
project(pyrapipe VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Real-time Laplacian-pyramid image pipeline")

set(PYRAPIPE_CUDA ON CACHE STRING "The CUDA back end: ON (where nvcc is found), OFF or REQUIRED")
option(PYRAPIPE_CLI "Build pipe-run, which needs libuv, libpng and jansson" ON)
set(PYRAPIPE_TIFF ON CACHE STRING "TIFF input: ON (where libtiff is found), OFF or REQUIRED")
set(PYRAPIPE_JPEG ON CACHE STRING "JPEG input: ON (where libjpeg-turbo is found), OFF or REQUIRED")
option(PYRAPIPE_GSTREAMER "Build the GStreamer element where GStreamer is found" ON)
option(PYRAPIPE_PYTHON "Build the Python package, which needs nanobind in Python_EXECUTABLE" OFF)
option(PYRAPIPE_TESTS "Build the tests, benchmarks and samples" OFF)
option(PYRAPIPE_WERROR "Treat warnings as errors" OFF)
set(PYRAPIPE_SANITIZE "" CACHE STRING "A value for -fsanitize=")

include(GNUInstallDirs)
include(cmake/Toolchain.cmake)
include(cmake/Cuda.cmake)
include(cmake/PyraPlugin.cmake)

if(PYRAPIPE_CUDA STREQUAL "REQUIRED" AND NOT PYRAPIPE_HAS_CUDA)
    message(FATAL_ERROR "PYRAPIPE_CUDA is REQUIRED, but no usable nvcc was found")
endif()

add_subdirectory(kernels)
add_subdirectory(engine)
if(PYRAPIPE_GSTREAMER)
    add_subdirectory(engine/gstreamer)
endif()
add_subdirectory(plugins)
if(PYRAPIPE_PYTHON)
    add_subdirectory(engine/python)
endif()
if(NOT SKBUILD) # a wheel has a layout of its own
    include(cmake/Install.cmake)
endif()

if(NOT PROJECT_IS_TOP_LEVEL) # a host that builds only its own target still needs the effects
    add_dependencies(pyrapipe pyra_plugins)
    add_dependencies(pyrapipe_static pyra_plugins)
endif()

if(PYRAPIPE_TESTS)
    enable_testing()
    add_subdirectory(samples)
    add_subdirectory(tests)
endif()
