foreach(subject known_answer ladder lanes upgrade)
    pyra_add_test(runner-${subject} SOURCES ${subject}.c USES engine-rig)
endforeach()
target_compile_definitions(test-runner-upgrade PRIVATE
                           DETAIL_PLUGIN="$<TARGET_FILE:pyra-plugin-detail>")

pyra_fail_on_sanitizer_reports()
