# find_package(pyrapipe) gives pyrapipe::pyrapipe, pyrapipe::static and pyra_add_plugin().

cmake_policy(VERSION 3.22)
include(${CMAKE_CURRENT_LIST_DIR}/pyrapipeTargets.cmake)
if(NOT DEFINED PYRAPIPE_CUDA)
    set(PYRAPIPE_CUDA ON)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/Cuda.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/PyraPlugin.cmake)
