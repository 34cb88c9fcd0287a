set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/plugins)
pyra_add_plugin(census plugins/census.c)
pyra_add_plugin(recall plugins/recall.c)

add_executable(test-sdk bed.c main.c motion.c readings.c sample.c statistics.c
                        ../supervisor/driver.c)
target_include_directories(test-sdk PRIVATE ../supervisor)
target_link_libraries(test-sdk PRIVATE engine-rig)
target_compile_definitions(test-sdk PRIVATE
    "TEST_PLUGINS=\"$<TARGET_FILE_DIR:pyra-plugin-census>\""
    "SAMPLE_PLUGIN=\"$<TARGET_FILE:pyra-plugin-expose>\"")
add_dependencies(test-sdk pyra-plugin-census pyra-plugin-recall pyra-plugin-expose)

foreach(backend cpu gpu)
    add_test(NAME sdk-${backend} COMMAND test-sdk ${backend})
    set_tests_properties(sdk-${backend} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()
set_tests_properties(sdk-gpu PROPERTIES RUN_SERIAL ON)
pyra_fail_on_sanitizer_reports()

if(TARGET pipe-run)
    pyra_add_pipe_run_tests(PYRAPIPE_PLUGIN_PATH=$<TARGET_FILE_DIR:pyra-plugin-census>)
endif()
