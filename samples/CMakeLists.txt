# Against an installed pyrapipe: cmake -S samples -B build-samples -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.22)
project(pyrapipe-samples LANGUAGES C)

if(NOT TARGET pyrapipe::pyrapipe)
    find_package(pyrapipe 0.1 REQUIRED)
endif()

add_executable(sample-embed embed.c)
target_link_libraries(sample-embed PRIVATE pyrapipe::pyrapipe)

add_subdirectory(plugin)

add_executable(sample-camera camera.c)
target_link_libraries(sample-camera PRIVATE pyrapipe::pyrapipe)

find_package(Threads REQUIRED)
add_executable(sample-cameras cameras.c)
target_link_libraries(sample-cameras PRIVATE pyrapipe::pyrapipe Threads::Threads)

add_executable(sample-thermal-scene thermal_scene.c)
target_link_libraries(sample-thermal-scene PRIVATE m)

# Debian ships OpenCV's CMake package only with all its modules, and this needs just the core.
find_path(OPENCV_INCLUDE opencv2/core.hpp PATH_SUFFIXES opencv4)
find_library(OPENCV_CORE opencv_core)
if(OPENCV_INCLUDE AND OPENCV_CORE)
    enable_language(CXX)
    add_executable(sample-opencv opencv.cpp)
    set_target_properties(sample-opencv PROPERTIES CXX_STANDARD 17)
    target_include_directories(sample-opencv SYSTEM PRIVATE ${OPENCV_INCLUDE})
    target_link_libraries(sample-opencv PRIVATE pyrapipe::pyrapipe ${OPENCV_CORE})
else()
    message(STATUS "pyrapipe: no OpenCV sample, because OpenCV was not found")
endif()

# The library's own build has no use for the CUDA language, which is slow to set up.
if(PROJECT_IS_TOP_LEVEL)
    include(CheckLanguage)
    check_language(CUDA)
endif()
if(PROJECT_IS_TOP_LEVEL AND CMAKE_CUDA_COMPILER)
    enable_language(CUDA)
    add_executable(sample-cuda cuda.cu)
    target_link_libraries(sample-cuda PRIVATE pyrapipe::pyrapipe)
endif()
