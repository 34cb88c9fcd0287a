add_subdirectory(base)
add_subdirectory(effect)

get_property(parts GLOBAL PROPERTY PYRA_PARTS)

add_library(pyrapipe SHARED)
target_link_libraries(pyrapipe PRIVATE ${parts} PUBLIC pyra_headers)

# Every part with its headers, for the unit tests.
add_library(pyra_internal STATIC)
target_link_libraries(pyra_internal PUBLIC ${parts})
