set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/plugins)
set(PYRAPIPE_HAS_CUDA OFF) # the probe needs no kernels, which are slow to build
pyra_add_plugin(probe probe.c)

add_executable(test-cpu-pairs pairs.c)
target_link_libraries(test-cpu-pairs PRIVATE pyra_effect_rig PkgConfig::CMOCKA)
target_compile_definitions(test-cpu-pairs PRIVATE
    "PROBE_FOLDER=\"$<TARGET_FILE_DIR:pyra-plugin-probe>\"")
add_dependencies(test-cpu-pairs pyra-plugin-probe)

set(tiers baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
    list(APPEND tiers avx2 avx512)
endif()
foreach(tier IN LISTS tiers)
    add_test(NAME cpu-pairs-${tier} COMMAND test-cpu-pairs ${tier})
    set_tests_properties(cpu-pairs-${tier} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600)
endforeach()
