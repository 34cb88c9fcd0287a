add_library(engine-rig STATIC frames.c rig.c)
target_include_directories(engine-rig PUBLIC . ../base)
target_link_libraries(engine-rig PUBLIC pyra_internal PkgConfig::CMOCKA m)
add_dependencies(engine-rig pyra_plugins pyrapipe-worker)

# The library looks for its plugins and its worker along the rpath.
target_link_options(engine-rig INTERFACE LINKER:-rpath,${CMAKE_LIBRARY_OUTPUT_DIRECTORY})

# A worker that a sanitizer stops is replaced like any other, so only its report shows it.
function(pyra_fail_on_sanitizer_reports)
    get_directory_property(suite TESTS)
    set_tests_properties(${suite} PROPERTIES FAIL_REGULAR_EXPRESSION "Sanitizer:|runtime error:")
endfunction()

foreach(subject allocation api buffers copies delay flow fork limits reconfigure stream time)
    pyra_add_test(pipeline-${subject} SOURCES ${subject}.c USES engine-rig)
endforeach()
pyra_add_test(pipeline-in-place SOURCES in_place.c USES engine-rig)
target_link_options(test-pipeline-fork PRIVATE LINKER:--wrap=posix_spawn)

pyra_add_test(pipeline-sensor SOURCES sensor.c sensor_reference.c ../supervisor/driver.c
              USES engine-rig)
target_include_directories(test-pipeline-sensor PRIVATE ../supervisor)

foreach(subject device-queue loose-frames)
    string(REPLACE - _ stem ${subject})
    add_executable(test-pipeline-${subject} ${stem}.c ../supervisor/driver.c)
    target_include_directories(test-pipeline-${subject} PRIVATE ../supervisor)
    target_link_libraries(test-pipeline-${subject} PRIVATE engine-rig)
endforeach()
foreach(subject buffers copies device-queue loose-frames reconfigure sensor)
    add_test(NAME pipeline-${subject}-gpu COMMAND test-pipeline-${subject} gpu)
    set_tests_properties(pipeline-${subject}-gpu PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL ON)
endforeach()

pyra_fail_on_sanitizer_reports()
