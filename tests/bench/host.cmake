# Those that use the public API alone.
add_executable(bench-host host.c host_floors.c)
add_executable(bench-calls calls.c)
add_executable(bench-faults faults.c)
foreach(bench bench-host bench-calls bench-faults)
    target_sources(${bench} PRIVATE ../pipeline/frames.c ../supervisor/driver.c)
    target_include_directories(${bench} PRIVATE ../pipeline ../supervisor ../../engine/base)
    target_link_libraries(${bench} PRIVATE pyrapipe Threads::Threads ${CMAKE_DL_LIBS} m)
    add_dependencies(${bench} pyra_plugins)
endforeach()

add_library(bench-from-c MODULE from_c.c)
target_include_directories(bench-from-c PRIVATE ../../engine/base)
target_link_libraries(bench-from-c PRIVATE pyrapipe)
set_target_properties(bench-from-c PROPERTIES PREFIX ""
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
