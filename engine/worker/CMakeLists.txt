add_executable(pyrapipe-worker main.c tenants.c)
target_link_libraries(pyrapipe-worker PRIVATE pyra_internal)
set_target_properties(pyrapipe-worker PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PYRAPIPE_HOME})

# Whoever links the library needs the worker at run time.
add_dependencies(pyrapipe pyrapipe-worker)
add_dependencies(pyrapipe_static pyrapipe-worker)
