# GLib synchronises in code that ThreadSanitizer cannot see.
if(PYRAPIPE_SANITIZE MATCHES thread)
    return()
elseif(NOT TARGET gstpyrapipe)
    pyra_skip_test(gstreamer "GStreamer's development files are missing")
    return()
endif()

pkg_check_modules(GSTREAMER_CHECK REQUIRED IMPORTED_TARGET gstreamer-check-1.0 gstreamer-video-1.0)
set(tests)
foreach(subject element sharing)
    pyra_add_test(gstreamer-${subject} SOURCES ${subject}.c USES pyrapipe PkgConfig::GSTREAMER_CHECK)
    target_include_directories(test-gstreamer-${subject} PRIVATE ../base)
    add_dependencies(test-gstreamer-${subject} gstpyrapipe)
    list(APPEND tests gstreamer-${subject})
endforeach()

# gst-launch-1.0 cannot load a sanitized element.
if(NOT PYRAPIPE_SANITIZE AND TARGET pipe-run)
    add_test(NAME gstreamer-launch COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/launch.sh
             $<TARGET_FILE:pipe-run>)
    list(APPEND tests gstreamer-launch)
else()
    set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT GST_PLUGIN_SYSTEM_PATH=
                 GST_REGISTRY_FORK=no LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/leaks.txt)
endif()

set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT
    GST_PLUGIN_PATH=$<TARGET_FILE_DIR:gstpyrapipe> GST_REGISTRY=${CMAKE_CURRENT_BINARY_DIR}/registry
    G_DEBUG=fatal-criticals)
