foreach(subject policy simulation)
    pyra_add_test(supervisor-${subject} SOURCES ${subject}.c world.c USES engine-rig)
endforeach()
foreach(subject endurance guest known_answer lanes messages upgrade workers)
    pyra_add_test(supervisor-${subject} SOURCES ${subject}.c USES engine-rig)
endforeach()
target_compile_definitions(test-supervisor-upgrade PRIVATE
                           DETAIL_PLUGIN="$<TARGET_FILE:pyra-plugin-detail>")

pyra_add_test(supervisor-open SOURCES open.c USES engine-rig)
file(STRINGS open.c wrapped REGEX "^FALLIBLE")
list(TRANSFORM wrapped REPLACE "^FALLIBLE.([a-z_0-9]+),.*" "LINKER:--wrap=\\1")
target_link_options(test-supervisor-open PRIVATE ${wrapped})

# The same program runs on a CPU worker, so that its logic is tested where there is no card.
pyra_add_test(supervisor-gpu SOURCES gpu.c gpu_drills.c driver.c USES engine-rig)
add_test(NAME supervisor-rehearsal COMMAND test-supervisor-gpu rehearse)
pyra_add_test(supervisor-gpu-frames SOURCES gpu_frames.c driver.c USES engine-rig)
set_tests_properties(supervisor-gpu supervisor-gpu-frames PROPERTIES RUN_SERIAL ON)

# A worker that a sanitizer stops is replaced like any other, so only its report shows it.
get_directory_property(suite TESTS)
set_tests_properties(${suite} PROPERTIES FAIL_REGULAR_EXPRESSION "Sanitizer:|runtime error:")
