set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PYRAPIPE_HOME})
add_custom_target(pyra_plugins)

file(GLOB effects CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS effects)
    cmake_path(GET source STEM effect)
    pyra_add_plugin(${effect} ${source})
    add_dependencies(pyra_plugins pyra-plugin-${effect})
endforeach()
