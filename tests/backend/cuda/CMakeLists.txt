set(subjects card checkpoints code cold-start late-card memory readings regulars)
if(NOT PYRAPIPE_HAS_CUDA)
    foreach(subject IN LISTS subjects)
        pyra_skip_test(cuda-${subject} "this build has no CUDA")
    endforeach()
    return()
endif()

add_subdirectory(stand_in)

list(GET PYRAPIPE_CHOSEN_ARCHITECTURES -1 newest)
add_library(card-rig STATIC card_rig.c)
target_include_directories(card-rig PUBLIC .)
target_link_libraries(card-rig PUBLIC engine-rig stand-in)
add_dependencies(card-rig stand-in-11.4 denying)
target_compile_definitions(card-rig PUBLIC NEWEST_ARCHITECTURE=${newest}
                           STAND_IN_FOLDER="$<TARGET_FILE_DIR:stand-in>")
foreach(subject IN LISTS subjects)
    string(REPLACE - _ stem ${subject})
    pyra_add_test(cuda-${subject} SOURCES ${stem}.c USES card-rig)
    # It goes before the rpath, and may name the folder of a real driver.
    set_tests_properties(cuda-${subject} PROPERTIES
                         ENVIRONMENT LD_LIBRARY_PATH=$<TARGET_FILE_DIR:stand-in>)
endforeach()

foreach(subject buffers copies device-queue loose-frames)
    add_test(NAME cuda-${subject}-rehearsal COMMAND test-pipeline-${subject} stand-in)
    set_tests_properties(cuda-${subject}-rehearsal PROPERTIES TIMEOUT 120 ENVIRONMENT
        "LD_LIBRARY_PATH=$<TARGET_FILE_DIR:stand-in>;STAND_IN_ARCHITECTURE=${newest}")
endforeach()

set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/plugins)
pyra_add_plugin(idle idle.c)

# Tests of a real card again, without what other machines lack.
function(pyra_add_denied_test name calls)
    add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/stand_in/deny $<TARGET_FILE:denying>
             ${calls} ${ARGN})
    set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600 RUN_SERIAL ON)
endfunction()

set(pinning cuMemHostAlloc,cuMemHostRegister)
set(frames $<TARGET_FILE:test-supervisor-gpu-frames>)
pyra_add_denied_test(cuda-gpu-without-pinning ${pinning} $<TARGET_FILE:test-supervisor-gpu>)
pyra_add_denied_test(cuda-gpu-frames-without-pinning ${pinning} ${frames})
pyra_add_denied_test(cuda-gpu-frames-without-export cuIpcGetMemHandle ${frames})
pyra_add_denied_test(cuda-gpu-frames-without-import cuIpcOpenMemHandle ${frames})

# The stand-in as the real driver, so that the passing through is tested where there is no card.
if(TARGET pipe-run)
    pyra_add_denied_test(cuda-denial-rehearsal cuMemHostRegister $<TARGET_FILE:pipe-run> test:64x48
                         --frames 3 --levels 1 --backend cuda -o null)
    set_tests_properties(cuda-denial-rehearsal PROPERTIES ENVIRONMENT
        "LD_LIBRARY_PATH=$<TARGET_FILE_DIR:stand-in>;STAND_IN_ARCHITECTURE=${newest}")
endif()
