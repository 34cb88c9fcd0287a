# The examples are for programs as a reader has them: on this machine, and with no sanitizer.
if(PYRAPIPE_SANITIZE OR CMAKE_CROSSCOMPILING OR NOT TARGET pipe-run)
    return()
elseif(NOT PYRAPIPE_HAS_TIFF)
    pyra_skip_test(docs "it needs libtiff")
    return()
endif()

# The tutorial compiles this itself. Here it meets the project's warnings and clang-tidy.
add_executable(tutorial-sensor ${PROJECT_SOURCE_DIR}/docs/tutorial/sensor.c)
target_link_libraries(tutorial-sensor PRIVATE m)

set(built --pipe-run $<TARGET_FILE:pipe-run> --library $<TARGET_FILE:pyrapipe>
          --plugin $<TARGET_FILE:pyra-plugin-flatten> --cc ${CMAKE_C_COMPILER})
if(TARGET gstpyrapipe)
    list(APPEND built --element $<TARGET_FILE:gstpyrapipe>)
endif()

add_test(NAME docs COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/follow.py ${built})
add_test(NAME docs-checker COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/test_follow.py ${built})
set_tests_properties(docs docs-checker PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
