set(PYRAPIPE_HAS_CUDA OFF) # it is for workers on the CPU
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
pyra_add_plugin(crash crash.c)
