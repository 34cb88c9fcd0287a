add_executable(bench-host host.c host_floors.c ../pipeline/frames.c ../supervisor/driver.c)
target_include_directories(bench-host PRIVATE ../pipeline ../supervisor ../../engine/base)
target_link_libraries(bench-host PRIVATE pyrapipe ${CMAKE_DL_LIBS} m)
add_dependencies(bench-host pyra_plugins)
