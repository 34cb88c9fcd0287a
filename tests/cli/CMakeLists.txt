if(NOT TARGET pipe-run)
    return()
endif()

add_library(planted-leak MODULE planted_leak.c)
target_link_libraries(planted-leak PRIVATE Threads::Threads)
set_target_properties(planted-leak PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

include_directories(../base)
pyra_add_test(cli-endurance SOURCES endurance.c USES pyra_cli)
pyra_add_test(cli-options SOURCES options.c USES pyra_cli)

file(GLOB modules CONFIGURE_DEPENDS test_*.py)
foreach(module IN LISTS modules)
    cmake_path(GET module STEM stem)
    string(REPLACE test_ pipe-run- name ${stem})
    add_test(NAME ${name} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/harness.py ${stem})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 ENVIRONMENT
        "PIPE_RUN=$<TARGET_FILE:pipe-run>;PLANTED_LEAK=$<TARGET_FILE:planted-leak>;SANITIZE=${PYRAPIPE_SANITIZE}")
endforeach()
