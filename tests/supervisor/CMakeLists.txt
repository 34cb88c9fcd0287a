add_library(policy-world STATIC policy/fake_cells.c policy/fake_workers.c policy/solo.c
            policy/world.c)
target_link_libraries(policy-world PUBLIC engine-rig)
foreach(subject haste policy reconfigure sharing simulation)
    pyra_add_test(supervisor-${subject} SOURCES policy/${subject}.c USES policy-world)
endforeach()
add_test(NAME supervisor-pure COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/policy/pure.sh
         $<TARGET_OBJECTS:pyra_policy> COMMAND_EXPAND_LISTS)

foreach(subject guest spawn)
    pyra_add_test(supervisor-${subject} SOURCES launch/${subject}.c USES engine-rig)
endforeach()
target_link_options(test-supervisor-spawn PRIVATE LINKER:--wrap=posix_spawn)
if(CMAKE_CROSSCOMPILING)
    set_property(TARGET test-supervisor-guest PROPERTY CROSSCOMPILING_EMULATOR
                 python3 ${CMAKE_CURRENT_SOURCE_DIR}/launch/subreaper.py)
endif()

foreach(subject endurance messages state workers)
    pyra_add_test(supervisor-${subject} SOURCES ${subject}.c USES engine-rig)
endforeach()

if(PYRAPIPE_HAS_CUDA)
    target_compile_definitions(test-supervisor-state PRIVATE HAS_CUDA)
endif()
add_test(NAME supervisor-state-gpu COMMAND test-supervisor-state gpu)
set_tests_properties(supervisor-state-gpu PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL ON)

pyra_add_test(supervisor-open SOURCES open.c USES shared-rig)
file(STRINGS open.c wrapped REGEX "^FALLIBLE")
list(TRANSFORM wrapped REPLACE "^FALLIBLE.([a-z_0-9]+),.*" "LINKER:--wrap=\\1")
target_link_options(test-supervisor-open PRIVATE ${wrapped})

# The same program runs on a CPU worker, so that its logic is tested where there is no card.
pyra_add_test(supervisor-gpu SOURCES gpu.c gpu_drills.c driver.c USES engine-rig)
add_test(NAME supervisor-rehearsal COMMAND test-supervisor-gpu rehearse)
pyra_add_test(supervisor-gpu-frames SOURCES gpu_frames.c driver.c USES engine-rig)
set_tests_properties(supervisor-gpu supervisor-gpu-frames PROPERTIES RUN_SERIAL ON)

add_library(shared-rig STATIC shared_rig.c)
target_link_libraries(shared-rig PUBLIC engine-rig)
pyra_add_test(supervisor-shared SOURCES shared.c USES shared-rig)
add_subdirectory(crash)
add_dependencies(test-supervisor-shared pyra-plugin-crash)
target_compile_definitions(test-supervisor-shared PRIVATE
                           CRASH_PLUGIN="$<TARGET_FILE:pyra-plugin-crash>")
if(TARGET card-rig)
    pyra_add_test(supervisor-shared-card SOURCES shared_card.c USES shared-rig card-rig)
    target_include_directories(test-supervisor-shared-card PRIVATE ../backend/cuda)
    set_tests_properties(supervisor-shared-card PROPERTIES
                         ENVIRONMENT LD_LIBRARY_PATH=$<TARGET_FILE_DIR:stand-in>)
else()
    pyra_skip_test(supervisor-shared-card "this build has no CUDA")
endif()
pyra_add_test(supervisor-shared-gpu SOURCES shared_gpu.c USES shared-rig)
add_test(NAME supervisor-shared-rehearsal COMMAND test-supervisor-shared-gpu rehearse)
set_tests_properties(supervisor-shared-gpu PROPERTIES RUN_SERIAL ON)

pyra_fail_on_sanitizer_reports()
