pkg_check_modules(GSTREAMER QUIET IMPORTED_TARGET gstreamer-video-1.0>=1.20)
if(NOT GSTREAMER_FOUND)
    message(STATUS "pyrapipe: no GStreamer element, because gstreamer-video-1.0 was not found")
    return()
endif()

add_library(gstpyrapipe MODULE
            arena.c chain.c choices.c color.c devices.c element.c formats.c latency.c lending.c
            mapping.c messages.c negotiation.c pool.c properties.c sensor.c)
target_link_libraries(gstpyrapipe PRIVATE pyrapipe PkgConfig::GSTREAMER)
target_compile_definitions(gstpyrapipe PRIVATE PACKAGE="pyrapipe" VERSION="${PROJECT_VERSION}")
set_target_properties(gstpyrapipe PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/gstreamer-1.0)
