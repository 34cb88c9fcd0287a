# GLib synchronises in code that ThreadSanitizer cannot see.
if(PYRAPIPE_SANITIZE MATCHES thread)
    return()
elseif(NOT TARGET gstpyrapipe)
    pyra_skip_test(gstreamer "GStreamer's development files are missing")
    return()
endif()

pkg_check_modules(GSTREAMER_CHECK REQUIRED IMPORTED_TARGET gstreamer-check-1.0 gstreamer-video-1.0)
add_library(gstreamer-rig STATIC rig.c)
target_include_directories(gstreamer-rig PUBLIC ../base)
target_link_libraries(gstreamer-rig PUBLIC pyrapipe PkgConfig::GSTREAMER_CHECK PkgConfig::CMOCKA)

set(tests)
foreach(subject element latency negotiation pool sensor sharing)
    pyra_add_test(gstreamer-${subject} SOURCES ${subject}.c USES gstreamer-rig)
    add_dependencies(test-gstreamer-${subject} gstpyrapipe)
    list(APPEND tests gstreamer-${subject})
endforeach()
target_sources(test-gstreamer-latency PRIVATE ${PROJECT_SOURCE_DIR}/engine/gstreamer/latency.c)
target_include_directories(test-gstreamer-latency PRIVATE ${PROJECT_SOURCE_DIR}/engine/gstreamer)

# gst-launch-1.0 cannot load a sanitized element.
if(NOT PYRAPIPE_SANITIZE AND TARGET pipe-run)
    foreach(script conversions launch)
        add_test(NAME gstreamer-${script} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${script}.sh
                 $<TARGET_FILE:pipe-run>)
        list(APPEND tests gstreamer-${script})
    endforeach()
else()
    set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT GST_PLUGIN_SYSTEM_PATH=
                 GST_REGISTRY_FORK=no LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.txt)
endif()

set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT
    GST_PLUGIN_PATH=$<TARGET_FILE_DIR:gstpyrapipe> GST_REGISTRY=${CMAKE_CURRENT_BINARY_DIR}/registry
    G_DEBUG=fatal-criticals)
