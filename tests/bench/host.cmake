# Those that use the public API alone.
add_executable(bench-host host.c host_floors.c)
add_executable(bench-calls calls.c)
foreach(bench bench-host bench-calls)
    target_sources(${bench} PRIVATE ../pipeline/frames.c ../supervisor/driver.c)
    target_include_directories(${bench} PRIVATE ../pipeline ../supervisor ../../engine/base)
    target_link_libraries(${bench} PRIVATE pyrapipe Threads::Threads ${CMAKE_DL_LIBS} m)
    add_dependencies(${bench} pyra_plugins)
endforeach()
