add_subdirectory(base)
add_subdirectory(effect)
add_subdirectory(backend)

include(${PROJECT_SOURCE_DIR}/cmake/Library.cmake)
