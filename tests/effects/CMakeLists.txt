add_library(pyra_effect_rig STATIC
    reference_clean.c reference_counts.c reference_display.c reference_effects.c reference_motion.c
    reference_picture.c reference_pyramid.c rig.c)
target_include_directories(pyra_effect_rig PUBLIC . ../base)
target_link_libraries(pyra_effect_rig PUBLIC pyra_internal m)
add_dependencies(pyra_effect_rig pyra_plugins pyrapipe)

add_executable(test-effects
    against_reference.c footage.c levels.c main.c measuring.c measuring_properties.c pixels.c
    properties.c through_api.c)
target_link_libraries(test-effects PRIVATE pyra_effect_rig PkgConfig::CMOCKA)
set(cases 120)
if(PYRAPIPE_SANITIZE MATCHES thread)
    set(cases 12)
elseif(PYRAPIPE_SANITIZE OR CMAKE_CROSSCOMPILING)
    set(cases 30)
endif()
target_compile_definitions(test-effects PRIVATE CASES_FOR_EACH_EFFECT=${cases})

set(backends baseline gpu)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND backends avx2 avx512)
endif()
foreach(backend IN LISTS backends)
    add_test(NAME effects-${backend} COMMAND test-effects ${backend})
    set_tests_properties(effects-${backend} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()

# The first Python that has OpenCV. Debian's package serves only /usr/bin/python3.
foreach(python /usr/bin/python3 python3)
    execute_process(COMMAND ${python} -c "import cv2" RESULT_VARIABLE lacks_opencv ERROR_QUIET)
    if(NOT lacks_opencv)
        set(opencv_python ${python})
        break()
    endif()
endforeach()
foreach(part drawn photos clean display)
    foreach(backend cpu cuda)
        string(REPLACE cuda gpu name quality-${part}-${backend})
        if(NOT opencv_python OR NOT TARGET pipe-run)
            pyra_skip_test(${name} "it needs pipe-run and OpenCV for Python")
            continue()
        endif()
        add_test(NAME ${name} COMMAND ${opencv_python} ${CMAKE_CURRENT_SOURCE_DIR}/quality.py
                 $<TARGET_FILE:pipe-run> --backend ${backend} --only ${part})
        set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
    endforeach()
endforeach()

add_test(NAME effects-gpu-sanitized
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/sanitize-gpu $<TARGET_FILE:test-effects>)
set_tests_properties(effects-gpu-sanitized PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 900)
