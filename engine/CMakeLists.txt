add_subdirectory(base)
add_subdirectory(effect)

include(${PROJECT_SOURCE_DIR}/cmake/Library.cmake)
