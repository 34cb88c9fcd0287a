cmake_minimum_required(VERSION 3.22)
project(pyrapipe VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Real-time Laplacian-pyramid image pipeline")

option(PYRAPIPE_CUDA "Build the CUDA back end where nvcc is found" ON)
option(PYRAPIPE_TESTS "Build the tests and benchmarks" OFF)
option(PYRAPIPE_WERROR "Treat warnings as errors" OFF)
set(PYRAPIPE_SANITIZE "" CACHE STRING "A value for -fsanitize=")

include(GNUInstallDirs)
include(cmake/Toolchain.cmake)
include(cmake/Cuda.cmake)
include(cmake/PyraPlugin.cmake)

add_subdirectory(kernels)
add_subdirectory(engine)
add_subdirectory(plugins)

if(PYRAPIPE_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
