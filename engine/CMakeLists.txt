add_subdirectory(base)
add_subdirectory(effect)
add_subdirectory(backend)
add_subdirectory(runner)
add_subdirectory(supervisor)
add_subdirectory(pipeline)

include(${PROJECT_SOURCE_DIR}/cmake/Library.cmake)

add_subdirectory(worker)

if(PYRAPIPE_CLI)
    add_subdirectory(io)
    add_subdirectory(cli)
endif()
